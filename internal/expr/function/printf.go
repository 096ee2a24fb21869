package function

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
)

// directives matches whatever begins with %. Only one that C's printf and package fmt agree on has all its groups.
var directives = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%%|%([-+ 0#]*[0-9]{0,3})(\.[0-9]{0,3})?([sdixXobfeEgG])|%[^a-zA-Z]*[a-zA-Z]?`)
})

// printf converts each argument to what its directive takes.
func printf(c *Call) (err error) {
	if c.Args[0].Constant == nil {
		return c.Args[0].Errorf("the format must be text, the same for every row")
	}
	takes := of(Text)
	format := directives().ReplaceAllStringFunc(string(c.Args[0].Constant), func(directive string) string {
		parts := directives().FindStringSubmatch(directive)
		switch flags, precision, verb := parts[1], parts[2], parts[3]; {
		case directive == "%%":
		case verb == "":
			err = c.Args[0].Errorf("printf has no %s", directive).Hintf("it has %%s, %%d, %%f, %%e, %%g, %%x, %%o, %%b and %%%%, with widths of up to 999")
		case verb == "s":
			takes = append(takes, Text)
		case strings.Contains("feEgG", verb):
			if takes = append(takes, Float); precision == "" {
				return "%" + flags + ".6" + verb
			}
		default:
			takes = append(takes, Whole)
			return strings.Replace(directive, "i", "d", 1)
		}
		return directive
	})
	if err == nil && len(takes) != len(c.Args) {
		err = c.Args[0].Errorf("the format takes %s, and has %d", diag.Count(int64(len(takes)-1), "value"), len(c.Args)-1)
	}
	c.Takes, c.Each = takes, func(r *eval.Row) error {
		values := make([]any, len(takes)-1)
		for i, t := range takes[1:] {
			switch t {
			case Whole:
				values[i] = r.Int(i + 1)
			case Float:
				values[i] = r.Float(i + 1)
			default:
				values[i] = r.Text(i + 1)
			}
		}
		return r.SetAppended(fmt.Appendf(r.Buffer(), format, values...))
	}
	return err
}
