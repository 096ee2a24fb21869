package expr

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// Aggregates are the functions of many rows that an expression may call. Their values are worked out elsewhere.
type Aggregates struct {
	// Columns are those that a pattern chooses among.
	Columns []Named
	// Scope finds the columns in their arguments.
	Scope Scope
	// Bind returns what stands for a call's value, such as a Reference to a column that will hold it. If that
	// is an amount when its argument is, as a sum is, it should pass through InCurrencyOf.
	Bind func(Call) (*Expr, error)
}

// AggregateNames returns the names that are theirs, in order, wherever they may stand.
func AggregateNames() []string { return aggregateNames }

var aggregateNames = strings.Fields(`any_value arg_max arg_min array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count count_if covar_pop covar_samp
	dense_rank first histogram lag last lead list m2 max max_by mean median merge_histograms merge_lists merge_sets min min_by mode nth ntile percent_rank product
	quantile quantile_cont quantile_disc rank row_number set std stddev stddev_pop stddev_samp string_agg sum sum_overflow var_pop var_samp variance`)

var aggregateSynonyms = map[string]string{"array_agg": "list", "max_by": "arg_max", "min_by": "arg_min"}

// Call is a call of an aggregate.
type Call struct {
	Name string
	Args []*Expr
	// Filter is the condition on the rows that it takes, or nil.
	Filter *Expr
	Order  []SortKey
	syntax.Marks
	syntax.Span
}

// SortKey is a value to order rows by.
type SortKey struct {
	Value                  *Expr
	Descending, NullsFirst bool
}

// BindAggregates binds a list such as "sum(x) as total, max(x) - min(x)". scope finds the names outside aggregates.
func BindAggregates(source spec.Expression, scope Scope, aggregates Aggregates) ([]Named, error) {
	b := newBinder(scope, source)
	b.aggregates = &aggregates
	return b.columns(aggregates.Columns)
}

func (b binder) aggregate(n *syntax.Node) (*Expr, error) {
	call, err := newBinder(b.aggregates.Scope, b.source).arguments(n)
	if err != nil {
		return nil, err
	}
	return b.aggregates.Bind(call)
}

// arguments binds those of a call of an aggregate.
func (b binder) arguments(n *syntax.Node) (Call, error) {
	call := Call{Name: cmp.Or(aggregateSynonyms[n.Text], n.Text), Marks: n.Marks, Span: n.Span}
	for _, arg := range n.Args {
		e, err := b.whole(arg)
		if err != nil {
			return call, err
		}
		call.Args = append(call.Args, e)
	}
	if last := len(call.Args) - 1; n.Marks.Filtered {
		call.Args, call.Filter = call.Args[:last], call.Args[last]
	}
	own := len(call.Args) - len(n.Marks.Directions)
	for i, bits := range []byte(n.Marks.Directions) {
		call.Order = append(call.Order, SortKey{call.Args[own+i], bits&syntax.Descending != 0, bits&syntax.NullsFirst != 0})
	}
	call.Args = call.Args[:own]
	return call, nil
}

// ColumnName returns the name of the column that the expression merely names, or nothing.
func (e *Expr) ColumnName() string { return e.name }

// Constant returns the text of an expression that reads no column and is not null.
func (e *Expr) Constant() (string, bool) {
	text, ok := e.constantText()
	return string(text), ok
}

// AsFloat returns numbers, or text that spells them, as the nearest float64.
func (e *Expr) AsFloat() (*Expr, error) {
	if e.class != eval.FloatClass {
		return as(e, eval.FloatClass)
	}
	return widened(e), nil
}

// AsBool returns true and false, or text that spells them, as bools.
func (e *Expr) AsBool() (*Expr, error) { return as(e, eval.BoolClass) }

// Where returns e where a condition is true, and null elsewhere.
func (e *Expr) Where(condition *Expr) (*Expr, error) {
	if e.Type.Kind.IsNested() {
		return nil, e.Errorf("an aggregate of lists, structs or maps takes no filter").Hintf("use the verb filter first")
	}
	return choose(e.Span, []*Expr{condition, e, nulls(e.Span, eval.NullClass, column.Of(column.Null))})
}

// Joined returns the text of a list's elements with a separator between them, or null if it has none.
func (e *Expr) Joined(separator string) (*Expr, error) {
	text, err := call(e.Span, "array_to_string", e, textConstant(e.Span, separator))
	if err != nil {
		return nil, err
	}
	some, err := compare(e.Span, Greater, countElements(e.Span, e), Int(0))
	if err != nil {
		return nil, err
	}
	return text.Where(some)
}

// AsInt returns whole numbers, or text that spells them, as int64.
func (e *Expr) AsInt() (*Expr, error) { return asInt(e) }

// AsSummand returns untyped text that holds lengths of time as durations, and anything else as it is.
func (e *Expr) AsSummand() (*Expr, error) {
	switch isDurations, inDoubt, err := spellingOf(e).HoldsDurations(); {
	case inDoubt:
		return e, diag.Errorf(diag.DataError, "in `%s`: the m of cells like 5m may be minutes, metres or millions", e.Excerpt()).
			Hintf("for minutes, cast with ::duration; otherwise remove the m with replace()")
	case !isDurations:
		return e, err
	}
	return load(cast(e.Span, e, column.Caster{To: duration(column.Micro)})), nil
}

// Otherwise returns e where present is not null, and fallback elsewhere.
func (e *Expr) Otherwise(present, fallback *Expr) (*Expr, error) {
	if e.Type.Kind.IsNested() || fallback.Type.Kind.IsNested() {
		return nil, fallback.Errorf("a list, struct or map can have no default")
	}
	return choose(e.Span, []*Expr{isNull(e.Span, present), fallback, e})
}
