package cli

import (
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/verb"
)

// once is the value of a flag that holds one, and so would drop the first of two.
type once struct {
	pflag.Value
	flag *pflag.Flag
}

// refuseRepeats makes it an error to give a flag twice, unless it adds to its value. The verbs of a chain share some flags.
func refuseRepeats(flag *pflag.Flag) {
	if _, done := flag.Value.(once); !done && !verb.Repeats(flag) && flag.Value.Type() != "count" {
		flag.Value = once{flag.Value, flag}
	}
}

// Set lets a switch be repeated, which loses nothing.
func (o once) Set(value string) error {
	earlier := o.String()
	if !o.flag.Changed || o.flag.NoOptDefVal != "" && value == earlier {
		return o.Value.Set(value)
	}
	err := diag.Errorf(diag.UsageError, "--%s takes one value, and is given twice: %s and %s", o.flag.Name, diag.Quote(earlier), diag.Quote(value))
	if o.flag.Name == "output" {
		return err.Hintf("the output is already named, and a command writes only its last verb's rows")
	}
	return err
}
