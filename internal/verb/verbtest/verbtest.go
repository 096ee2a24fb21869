// Package verbtest lets a test state a job as a command line, and run it with settings and a file system of its own.
package verbtest

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// Job returns the job of a chain of verbs. No flag's value may be "then", and no flag may be for one side.
func Job(chain *verb.Chain, words ...string) (spec.Job, error) {
	writing, running := verb.NewWriting(), verb.NewRunning()
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	output := shared.StringP("output", "o", "", "")
	shared.AddFlagSet(writing.Flags)
	shared.AddFlagSet(running.Flags)
	for len(words) > 0 {
		end := slices.Index(words, "then")
		if end < 0 {
			end = len(words)
		}
		if err := add(chain, shared, words[0], words[1:end]); err != nil {
			return spec.Job{}, err
		}
		words = words[min(end+1, len(words)):]
	}
	options, err := writing.Options()
	if err != nil {
		return spec.Job{}, err
	}
	return chain.Job(*output, options, running)
}

func add(chain *verb.Chain, shared *pflag.FlagSet, name string, words []string) error {
	verbs := verb.All()
	at := slices.IndexFunc(verbs, func(v *verb.Verb) bool { return v.Name() == name })
	if at < 0 {
		return fmt.Errorf("%q is not a verb", name)
	}
	call, reading, flags := verbs[at].Call(), verb.NewReading(), pflag.NewFlagSet(name, pflag.ContinueOnError)
	for _, set := range []*pflag.FlagSet{call.Flags, reading.Flags, shared} {
		flags.AddFlagSet(set)
	}
	if err := flags.Parse(words); err != nil {
		return err
	}
	var inputs []verb.Input
	for _, path := range flags.Args() {
		options, err := reading.Options()
		if err != nil {
			return err
		}
		scan, err := chain.Scan(path, options)
		if err != nil {
			return err
		}
		inputs = append(inputs, verb.Input{Name: path, Query: scan, Reading: reading})
	}
	return chain.Add(call, inputs)
}
