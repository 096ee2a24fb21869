package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/verb"
)

// inputFlags are a command's reading flags: those for every input and, if it is sided, those for the first and for the others.
type inputFlags struct {
	all   *verb.Reading
	sides [2]*verb.Reading
}

func addInputFlags(flags *pflag.FlagSet, sided bool) *inputFlags {
	f := &inputFlags{all: verb.NewReading()}
	flags.AddFlagSet(f.all.Flags)
	for side, prefix := range []string{"left-", "right-"} {
		if !sided {
			break
		}
		f.sides[side] = verb.NewReading()
		f.sides[side].Flags.VisitAll(func(flag *pflag.Flag) {
			flags.AddFlag(&pflag.Flag{
				Name: prefix + flag.Name, Usage: flag.Usage, Value: sideValue{flag}, DefValue: flag.DefValue, NoOptDefVal: flag.NoOptDefVal, Hidden: true,
			})
		})
	}
	return f
}

// sideValue sets a flag that has another name.
type sideValue struct{ flag *pflag.Flag }

func (v sideValue) String() string { return v.flag.Value.String() }
func (v sideValue) Type() string   { return v.flag.Value.Type() }

// Repeats serves verb.Repeats.
func (v sideValue) Repeats() bool { return verb.Repeats(v.flag) }

func (v sideValue) Set(value string) error {
	v.flag.Changed = true
	return v.flag.Value.Set(value)
}

// of returns how to read the input at a position, with its side's flags laid over the others.
func (f *inputFlags) of(position int) (*verb.Reading, error) {
	side := f.sides[min(position, 1)]
	if side == nil {
		return f.all, f.all.CheckTypes()
	}
	if err := cmp.Or(f.all.CheckTypes(), side.CheckTypes()); err != nil {
		return nil, err
	}
	reading := verb.NewReading()
	for _, setting := range slices.Concat(verb.Given(f.all.Flags), verb.Given(side.Flags)) {
		if err := setting.Apply(reading.Flags); err != nil {
			return nil, err
		}
	}
	return reading, nil
}

// checkAfterThen refuses flags that could only be meant for the rows so far, which have been read.
func (f *inputFlags) checkAfterThen(name string, paths []string) error {
	refuse := func(prefix string, flags *pflag.FlagSet) error {
		if given := verb.Given(flags); len(given) > 0 {
			return diag.Errorf(diag.UsageError, "--%s%s is for reading a file, and these rows come to %s from the verb before it", prefix, given[0].Flag, name).
				Hintf("put --%s with the verb that names the file", given[0].Flag)
		}
		return nil
	}
	switch {
	case f.sides[0] != nil:
		return refuse("left-", f.sides[0].Flags)
	case len(paths) == 0:
		return refuse("", f.all.Flags)
	}
	return nil
}

// inputs returns the rows of each path, which follow those of the chain so far.
func (j *job) inputs(paths []string, flags *inputFlags) (inputs []verb.Input, err error) {
	for position, path := range paths {
		if j.chain.Rows.Query != nil {
			position++
		}

		reading, err := flags.of(position)
		if err != nil {
			return nil, err
		}
		options, err := reading.Options()
		if err != nil {
			return nil, err
		}
		scan, err := j.chain.Scan(path, options)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, verb.Input{Name: path, Query: scan, Reading: reading})
	}
	return inputs, nil
}
