package diag

import (
	"fmt"
	"io"
	"strings"
)

// Text is words for people among which options are mentioned, still to be spelt by a front end. It is a string so that
// a constant is one, and so that it can be joined with +, compared, and sent to another process. Anything else becomes
// one through [Textf] or [Plain], never by conversion: that is what keeps a user's text from being taken for a mention.
type Text string

// A mention lies between two fences, with its fields parted by separators. Two fences in a row are the byte itself.
const fence, separator = "\x00", "\x1f"

// Textf formats as fmt.Sprintf does. An [Option] among the arguments becomes a mention, and a [Text], or an error that
// has a Message, keeps its own. Every other argument is plain words, whatever it holds.
func Textf(format string, args ...any) Text {
	if false {
		_ = fmt.Sprintf(format, args...) // has go vet check the callers
	}
	operands := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Text:
			operands[i] = string(arg)
		case Option:
			operands[i] = string(arg.Name())
		case interface{ Message() Text }:
			operands[i] = string(arg.Message())
		default:
			operands[i] = plain{arg}
		}
	}
	return Text(fmt.Sprintf(format, operands...))
}

// Plain returns words that mention no option.
func Plain(words string) Text { return Text(strings.ReplaceAll(words, fence, fence+fence)) }

// MessageOf returns what an error says.
func MessageOf(err error) Text { return Textf("%v", err) }

type plain struct{ value any }

func (p plain) Format(out fmt.State, verb rune) {
	_, _ = io.WriteString(out, string(Plain(fmt.Sprintf(fmt.FormatString(out, verb), p.value))))
}

// Clauses joins with semicolons the texts that are not empty.
func Clauses(texts ...Text) (all Text) {
	for _, text := range texts {
		if all != "" && text != "" {
			all += "; "
		}
		all += text
	}
	return all
}

// Option is something that a request can set. Package opt lists them.
type Option string

// Mention is one reference to an option.
type Mention struct {
	Lead   Lead
	Option Option
	// Value, if any, is as it would be typed: bare if it is Tenon's word, and in double quotes if it is the user's.
	Value string
}

// Lead is why an option is mentioned.
type Lead string

// The leads. The zero value only names the option.
const (
	Advice  Lead = "pass "
	Example Lead = "as in "
)

// Name mentions the option alone.
func (o Option) Name() Text { return o.mention("") }

// Is mentions the option with a value.
func (o Option) Is(value any) Text { return o.mention("", value) }

// Pass advises setting the option, to a value if one is given.
func (o Option) Pass(value ...any) Text { return o.mention(Advice, value...) }

// AsIn gives an example of the option's value.
func (o Option) AsIn(value any) Text { return o.mention(Example, value) }

func (o Option) mention(lead Lead, value ...any) Text {
	return Text(fence + string(lead) + separator + string(o) + separator + strings.ReplaceAll(fmt.Sprint(value...), fence, `\x00`) + fence)
}

// String spells the mention as the command line does.
func (m Mention) String() string {
	if m.Value != "" && !strings.HasPrefix(m.Value, "=") {
		m.Value = " " + m.Value
	}
	return string(m.Lead) + string(m.Option) + m.Value
}

// Terms is a front end's way to spell a mention. Nil is the command line's.
type Terms func(Mention) string

// In returns the text as a front end shows it.
func (t Text) In(terms Terms) string {
	if terms == nil {
		terms = Mention.String
	}
	parts := strings.Split(string(t), fence)
	for i := 1; i < len(parts); i += 2 {
		if fields := strings.SplitN(parts[i], separator, 3); len(fields) == 3 {
			parts[i] = terms(Mention{Lead(fields[0]), Option(fields[1]), fields[2]})
		} else {
			parts[i] = fence + parts[i]
		}
	}
	return strings.Join(parts, "")
}

// All spells each of some texts. The result is never nil.
func (terms Terms) All(texts []Text) []string {
	spelt := make([]string, len(texts))
	for i, text := range texts {
		spelt[i] = text.In(terms)
	}
	return spelt
}

// String returns the text as the command line shows it.
func (t Text) String() string { return t.In(nil) }

// Mentions reports whether the text refers to an option.
func (t Text) Mentions(option Option) (found bool) {
	t.In(func(m Mention) string {
		found = found || m.Option == option
		return ""
	})
	return found
}
