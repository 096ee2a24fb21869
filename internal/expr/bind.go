package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// Scope finds the ID of the column that a name means. The qualifier is what stood before a dot, if anything did.
type Scope func(qualifier, name string) (id int, field column.Field, err error)

// maxNodes bounds an evaluator's memory, which is a batch for each distinct node.
const maxNodes = 20_000

type binder struct {
	scope      Scope
	source     spec.Expression
	aggregates *Aggregates // nil where none may be called
	special    Special     // nil but in a statement
	starts     []int       // see BindCondition
	// onlyTruth says that the node is a condition for which false will do as well as null.
	onlyTruth bool
	// wallClocks says that a program's instants stand for the times that their own zones show.
	wallClocks bool
	*memo
}

// memo lets a binder bind the same text once, however often the user or the parser repeats it.
type memo struct {
	numbers map[*syntax.Node]int // equal for nodes that say the same
	shapes  map[string]int
	bound   map[use]*Expr
}

type use struct {
	number                int
	onlyTruth, wallClocks bool
}

func newBinder(scope Scope, source spec.Expression) binder {
	return binder{scope: scope, source: source, memo: &memo{map[*syntax.Node]int{}, map[string]int{}, map[use]*Expr{}}}
}

func (m *memo) number(n *syntax.Node) int {
	if m.numbers[n] == 0 {
		shape := fmt.Appendf(nil, "%d %q %q %v", n.Kind, n.Qualifier, n.Text, n.Marks)
		if n.Over != nil || n.Query != nil {
			shape = fmt.Appendf(shape, " %p %p", n.Over, n.Query)
		}
		for _, arg := range n.Args {
			shape = fmt.Append(shape, " ", m.number(arg))
		}
		if n.Owner != nil {
			shape = fmt.Append(shape, " of ", m.number(n.Owner))
		}
		m.numbers[n] = cmp.Or(m.shapes[string(shape)], len(m.shapes)+1)
		m.shapes[string(shape)] = m.numbers[n]
	}
	return m.numbers[n]
}

// BindCondition returns the parts of a condition that "and" joins, in order. For a join, whose inputs' IDs ascend from one to
// the next, starts has the least ID of each input after the first.
func BindCondition(source spec.Expression, scope Scope, starts ...int) ([]*Expr, error) {
	root, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	b := newBinder(scope, source)
	b.starts, b.onlyTruth = starts, true
	return b.conjuncts(root)
}

func (b binder) conjuncts(n *syntax.Node) (conditions []*Expr, _ error) {
	for _, part := range n.Conjuncts() {
		e, err := b.whole(part)
		if err == nil {
			e, err = as(e, eval.BoolClass)
		}
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, e)
	}
	return conditions, nil
}

// whole binds a node that is no argument of another.
func (b binder) whole(n *syntax.Node) (*Expr, error) {
	e, err := b.bind(n)
	if err == nil && len(e.args) > 0 && len(occurrences(e)) > maxNodes {
		return nil, n.Errorf("this is too long").Hintf("make a column of a part of it first, with select")
	}
	return e, err
}

func (b binder) bind(n *syntax.Node) (e *Expr, err error) {
	key := use{b.number(n), b.onlyTruth && n.Kind == syntax.CallNode && entries()[n.Text] != nil, b.wallClocks}
	if b.bound[key] == nil {
		b.bound[key], err = b.bindAnew(n)
		return b.bound[key], err
	}
	again := *b.bound[key]
	again.Span = n.Span
	return &again, nil
}

func (b binder) bindAnew(n *syntax.Node) (*Expr, error) {
	if b.special != nil {
		if e, err := b.special(n); e != nil || err != nil {
			return e, err
		}
	}
	switch n.Kind {
	case syntax.NameNode:
		return b.name(n)
	case syntax.StringNode:
		return textConstant(n.Span, n.Text), nil
	case syntax.NumberNode:
		return numberConstant(n.Span, n.Text)
	case syntax.ParameterNode:
		index, _ := strconv.Atoi(n.Text)
		p := b.source.Parameters[index]
		if b.wallClocks && p.WallClock != "" {
			p = spec.Parameter{Type: strings.Replace(p.Type, ",utc", "", 1), Text: p.WallClock}
		}
		return parameter(n.Span, p)
	}
	if n.Kind == syntax.CallNode && b.aggregates != nil && slices.Contains(AggregateNames(), n.Text) {
		return b.aggregate(n)
	}
	e, err := b.apply(n)
	if err != nil {
		return nil, err
	}
	return fold(e)
}

// name binds a name. One with dots is a column if there is such a column, and otherwise a member of a struct.
// A column likewise comes before current_date and current_timestamp.
func (b binder) name(n *syntax.Node) (*Expr, error) {
	id, field, err := b.scope(n.Qualifier, n.Text)
	if err == nil {
		earlier, _ := slices.BinarySearch(b.starts, id+1)
		return reference(n.Span, id, field, earlier+1), nil
	}
	if n.Owner != nil {
		if owner, err := b.bind(n.Owner); err == nil && owner.Type.Kind == column.Struct {
			return member(n.Span, owner, n.Text)
		}
	}
	if word := strings.ToLower(n.Text); n.Owner == nil && n.String() == n.Text && (word == "current_date" || word == "current_timestamp") {
		return b.bind(&syntax.Node{Kind: syntax.CallNode, Text: word, Span: n.Span})
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		n.Blame(failure).Place = diag.Place{}
	}
	return nil, err
}

// apply binds a cast, an operator or a function.
func (b binder) apply(n *syntax.Node) (*Expr, error) {
	f, known := entries()[n.Text]
	if n.Kind == syntax.CastNode {
		f = &entry{habits: firstIsNested}
	} else if own := b.source.Functions[n.Text]; own != nil {
		f = registered(n.Text, own)
	} else if !known {
		return nil, b.unknownFunction(n)
	}
	args, inner := make([]*Expr, len(n.Args)), b
	inner.onlyTruth = b.onlyTruth && f.habits&connects != 0
	for i, arg := range n.Args {
		var err error
		if args[i], err = inner.bind(arg); err != nil {
			return nil, err
		}
		if args[i].Type.Kind.IsNested() && (i > 0 || f.habits&firstIsNested == 0) && f.habits&allAreNested == 0 {
			return nil, arg.Errorf("a list, struct or map cannot stand here").Hintf("take a part of it, as with [1] or .name, or cast it to text")
		}
	}
	if n.Kind == syntax.CastNode || known {
		inner.takeWallClocks(n, args)
	}
	if n.Kind == syntax.CastNode {
		return bindCast(n, args[0])
	}
	switch least, most := f.Arity(); {
	case n.Marks != syntax.Marks{}:
		return nil, n.Errorf("*, distinct, order by, filter, ignore nulls and respect nulls are for aggregates, and %s is not one", n.Text)
	case len(args) < least:
		return nil, n.Errorf("%s needs %s", n.Text, diag.Count(int64(least), "argument"))
	case len(args) > most:
		return nil, n.Errorf("%s takes at most %s", n.Text, diag.Count(int64(most), "argument"))
	}
	if f.habits&takesNow != 0 {
		args = []*Expr{textConstant(n.Span, time.UnixMicro(cmp.Or(b.source.Now, time.Now().UnixMicro())).UTC().Format("2006-01-02T15:04:05.999999Z"))}
	}
	if f.Properties&function.TestsText != 0 {
		if err := unspace(args); err != nil {
			return nil, err
		}
	}
	if f.habits&equates != 0 || n.Text == "<>" {
		if err := asTimes(args); err != nil {
			return nil, err
		}
	}
	if b.onlyTruth && f.habits&equates != 0 {
		args = asSpelt(args)
	}
	return f.call(n.Span, args)
}

// takeWallClocks gives a program's instants, and what is worked out from them alone, the time that their own zones show, where they
// meet values that have no zone or are cast to such.
func (b binder) takeWallClocks(n *syntax.Node, args []*Expr) {
	isInstant := func(e *Expr) bool { return e.Type.Zoned && len(e.columns) == 0 }
	isZoneless := func(t column.Type) bool { return t.Kind.IsDateTime() && !t.Zoned || t.Spelling.SeemsZoneless() }
	if b.wallClocks = true; len(b.source.Parameters) == 0 || !slices.ContainsFunc(args, isInstant) {
		return
	}
	target, _ := column.ParseType(n.Text)
	if n.Kind == syntax.CastNode && isZoneless(target) || slices.ContainsFunc(args, func(e *Expr) bool { return isZoneless(e.Type) }) {
		for i := range args {
			if !isInstant(args[i]) {
				continue
			} else if local, err := b.bind(n.Args[i]); err == nil && !local.Type.Zoned { // or else it needs the instant
				args[i] = local
			}
		}
	}
}

func (b binder) unknownFunction(n *syntax.Node) error {
	switch {
	case slices.Contains(AggregateNames(), n.Text):
		return n.Errorf("%s is an aggregate", n.Text).Hintf("it belongs in the %v of group or window, and not inside another", opt.Agg)
	case n.Text == "row":
		return n.Errorf("a row of values can only be compared with another as long, or be looked for with in")
	case n.Text == "columns":
		return n.Errorf("columns belongs in a list of columns or aggregates, with one pattern in each item")
	}
	closest := slices.MinFunc(b.functionNames(), func(a, b string) int {
		return levenshtein.ComputeDistance(a, n.Text) - levenshtein.ComputeDistance(b, n.Text)
	})
	err := n.Errorf("there is no function %s", n.Text)
	if levenshtein.ComputeDistance(closest, n.Text) <= len(n.Text)/3 {
		err.Hint = diag.Textf("the closest is %s", closest)
	}
	return err
}
