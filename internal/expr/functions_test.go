package expr

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// A new entry is checked here with no test of its own: its name is free, the manual has it, and it is Total only if it is so.
func TestEntries(t *testing.T) {
	tb, seen := newTable(t), map[string]bool{}
	columns := map[function.Type][]string{
		function.Bool: {"p"}, function.Whole: {"a", "b"}, function.Float: {"f", "a"}, function.Number: {"f", "a"},
		function.Text: {"s", "t"}, function.TextOrEmpty: {"s", "a"}, function.DateTime: {"d", "z"},
	}
	for _, topic := range function.Topics() {
		for _, f := range topic.Functions {
			name := f.Name()
			equal(t, name+" is the entry of that name", entries()[name].Usage == f.Usage && !seen[name], true)
			seen[name] = true
			equal(t, name+" is in the manual, or is an operator", f.Doc != "" || syntax.InfixPower(name) > 0 || strings.HasPrefix(name, "unary "), true)
			equal(t, name+" has a kernel", f.Each != nil || f.Prepare != nil, true)
			if f.Properties&function.Total == 0 {
				continue
			}
			_, most := f.Arity()
			for choice := range 1 << min(most, 3) {
				var args []*Expr
				for i := range min(most, 3) {
					names := columns[f.Takes[min(i, len(f.Takes)-1)]]
					args = append(args, tb.bind(t, names[choice>>i&1%len(names)]))
				}
				e, err := call(syntax.Whole(f.Usage), name, args...)
				must(t, err)
				_, err = e.Evaluator(tb.schema.Positions()).Evaluate(&tb.batch)
				must(t, err)
			}
		}
	}
}

func TestAnExpressionHasALimit(t *testing.T) {
	var sql strings.Builder
	for i := range maxNodes / 2 {
		sql.WriteString(Int(int64(i)).String() + ".5, ")
	}
	_, err := BindCondition(spec.Expression{Text: "f in (" + sql.String() + "0)"}, newTable(t).scope)
	equal(t, "is refused", err != nil && strings.Contains(err.Error(), "too long"), true)
}

func TestEmptyTextIsNotNull(t *testing.T) {
	empty := textConstant(syntax.Whole("''"), "")
	equal(t, "are the same", Same(empty, nulls(empty.Span, empty.class, empty.Type)), false)
}
