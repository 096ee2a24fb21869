// Package verb defines each verb and each flag once. The command line, pipeline files, their JSON Schema and the help
// are all made from these definitions.
package verb

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Verb is one step of work on rows.
type Verb struct {
	// Use is the name, and then the inputs as help shows them.
	Use string
	// Short is the purpose, in a line. Long follows it, in paragraphs with a blank line between. Example is commands,
	// each indented on a line of its own, and each after a # comment that says what it is for.
	Short, Long, Example string
	// Synonyms are what other tools call the verb, which bring it up as a suggestion.
	Synonyms []string
	// Sided says that the first input and the others may each have reading flags of their own.
	Sided bool
	// Argument, if set, is the flag that a word of the command line is the value of. Such a verb names its own files, has the
	// reading flags among its own, and needs no input.
	Argument string

	// define adds the verb's own flags, and returns what makes its query once they are set.
	define func(flags *pflag.FlagSet) builder
}

// builder takes at least one input, unless its verb has an Argument.
type builder func(c *Chain, inputs []Input) (spec.Query, error)

// Family is verbs that help lists together.
type Family struct {
	Title string
	Verbs []*Verb
}

// Families returns every verb, in the order in which help lists them.
func Families() []Family {
	return []Family{
		{"Combine tables", []*Verb{joinVerb(), crossVerb(), mergeVerb(), sqlVerb()}},
		{"Look and compare", []*Verb{headVerb(), describeVerb(), schemaVerb(), countVerb(), diffVerb()}},
		{"Convert", []*Verb{convertVerb(), partitionVerb()}},
		{"Choose and order", []*Verb{filterVerb(), selectVerb(), sortVerb(), dedupVerb(), sampleVerb()}},
		{"Work by key", []*Verb{groupVerb(), windowVerb(), fillVerb()}},
		{"Reshape", []*Verb{transposeVerb(), pivotVerb(), unpivotVerb(), explodeVerb()}},
	}
}

// All returns every verb.
func All() (verbs []*Verb) {
	for _, family := range Families() {
		verbs = append(verbs, family.Verbs...)
	}
	return verbs
}

// Name returns the word that asks for the verb.
func (v *Verb) Name() string {
	name, _, _ := strings.Cut(v.Use, " ")
	return name
}

// Call is one use of a verb.
type Call struct {
	*Verb
	Flags *pflag.FlagSet // the verb's own
	build builder
}

// Call returns a use of the verb, with no flag set.
func (v *Verb) Call() *Call {
	flags := newFlags()
	return &Call{v, flags, v.define(flags)}
}

// Input is rows, and the name by which a flag may refer to them.
type Input struct {
	Name  string
	Query spec.Query
	// Reading is how a path is read, if the rows are those of one.
	Reading *Reading
}

func queries(inputs []Input) (all []spec.Query) {
	for _, input := range inputs {
		all = append(all, input.Query)
	}
	return all
}

// oneTable returns the rows of each input in turn.
func oneTable(inputs []Input) spec.Query {
	if len(inputs) == 1 {
		return inputs[0].Query
	}
	return &spec.Concat{Inputs: queries(inputs)}
}

// ofTable returns the builder of a verb that reads its inputs as one table.
func ofTable(verb func(input spec.Query) (spec.Query, error)) builder {
	return func(_ *Chain, inputs []Input) (spec.Query, error) { return verb(oneTable(inputs)) }
}

// onto is ofTable for a verb that its flags fill in, but for its input.
func onto(verb spec.Query, input *spec.Query) builder {
	return ofTable(func(table spec.Query) (spec.Query, error) {
		*input = table
		return verb, nil
	})
}

// SetArgument takes the words of a command line that are no flags.
func (c *Call) SetArgument(words []string) error {
	if len(words) > 1 || len(words) == 1 && c.Flags.Changed(c.Argument) {
		return diag.Errorf(diag.UsageError, "%s takes one %s, and was given several words", c.Name(), c.Argument).Hintf("put it in quotes")
	}
	if len(words) == 0 {
		return nil
	}
	return c.Flags.Set(c.Argument, words[0])
}
