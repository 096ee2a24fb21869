package expr

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Outcomes is the set of results of a comparison that make it true.
type Outcomes uint8

// The three results.
const (
	Less Outcomes = 1 << iota
	Equal
	Greater
)

// Mirrored returns the outcomes of the same comparison with its sides swapped.
func (o Outcomes) Mirrored() Outcomes { return o&Equal | o&Less<<2 | o&Greater>>2 }

// Comparison is two expressions in the classes in which they compare.
type Comparison struct {
	Outcomes Outcomes
	Sides    [2]*Expr
}

// Comparison returns the expression as a comparison, if it is one.
func (e *Expr) Comparison() (Comparison, bool) {
	if e.op.kind != compareOp {
		return Comparison{}, false
	}
	return Comparison{e.op.detail.(comparing).outcomes, [2]*Expr(e.args)}, true
}

// comparing is what tells comparisons of the same sides apart.
type comparing struct {
	outcomes Outcomes
	byCells  bool
}

func (c Comparison) isOrdered() bool { return c.Outcomes != Equal && c.Outcomes != Less|Greater }

// byCells reports whether the comparison is of text, and yet not of its bytes.
func (c Comparison) byCells() bool {
	return c.isOrdered() && judgesCells(c.Sides) || !c.isOrdered() && equatesCells(c.Sides)
}

// isTotal reports whether any two values of the sides compare.
func (c Comparison) isTotal() bool {
	a, b := c.Sides[0], c.Sides[1]
	switch a.class {
	case eval.DateTimeClass:
		m, aIsKnown := a.likeEveryDateTime()
		n, bIsKnown := b.likeEveryDateTime()
		return aIsKnown && !m.HasClock || bIsKnown && !n.HasClock || aIsKnown && bIsKnown && m.ComparesWith(n)
	case eval.IntervalClass:
		return a.lacksMonths() && b.lacksMonths()
	}
	return !c.byCells()
}

// likeEveryDateTime returns a datetime that has a clock and a zone if e's do, where all of those are alike.
func (e *Expr) likeEveryDateTime() (column.DateTime, bool) {
	if m, ok := constantOf[column.DateTime](e); ok {
		return m, true
	}
	return column.DateTime{HasClock: e.Type.Kind != column.Date, Zoned: e.Type.Zoned}, e.Type.Kind != column.Text
}

func (e *Expr) lacksMonths() bool {
	v, isConstant := constantOf[column.Interval](e)
	return e.Type.Kind == column.Duration || isConstant && v.Months == 0
}

// comparisonSigns has the operator for each set of outcomes.
var comparisonSigns = map[Outcomes]string{Less: "<", Less | Equal: "<=", Equal: "=", Less | Greater: "<>", Greater | Equal: ">=", Greater: ">"}

func comparison(outcomes Outcomes) binding {
	return func(at syntax.Span, args []*Expr) (*Expr, error) { return compare(at, outcomes, args[0], args[1]) }
}

// Compare returns the comparison of two expressions.
func Compare(outcomes Outcomes, a, b *Expr) (*Expr, error) { return compare(a.Span, outcomes, a, b) }

func compare(at syntax.Span, outcomes Outcomes, a, b *Expr) (*Expr, error) {
	ordered := Comparison{Outcomes: outcomes}.isOrdered()
	sides, err := reconcile(at, [2]*Expr{a, b}, ordered)
	if err != nil {
		return nil, err
	}
	c := Comparison{outcomes, sides}
	id := identity{kind: compareOp, name: comparisonSigns[outcomes], detail: comparing{outcomes, c.byCells()}}
	k := eval.Compare(uint8(outcomes), sides[0].class, sides[1].class)
	if c.byCells() && ordered {
		k = eval.OrderCells(uint8(outcomes))
	} else if c.byCells() {
		id.spellings = [2]*column.Spelling{spellingOf(sides[0]), spellingOf(sides[1])}
		k = eval.EquateCells(uint8(outcomes), id.spellings)
	}
	return operator{identity: id, total: c.isTotal(), kernel: strict(k)}.on(at, eval.BoolClass, eval.BoolClass.Type(), sides[:]...), nil
}

// reconcile converts the side that has less of a type to the other's class.
func reconcile(at syntax.Span, sides [2]*Expr, ordered bool) (_ [2]*Expr, err error) {
	var byLength bool
	for i := range sides {
		e, other := sides[i], sides[1-i]
		switch target := wantedClass(e, other, ordered); {
		case e.class == eval.TextClass && (other.Type.Kind == column.Time || other.Type.Kind == column.UUID && e.Type.Kind != column.UUID),
			len(e.columns) == 0 && other.Type.Kind == column.Float32 && e.class == eval.ExactClass && e.Type.Kind != column.Int64:
			sides[i], err = fold(load(cast(e.Span, asText(e), column.Caster{To: other.Type})))
		case e.class == eval.TextClass && other.Type.Kind == column.Float32:
			sides[i], err = nearestFloat32(e)
		case target != e.class:
			sides[i], err = as(e, target)
		case ordered && e.class == eval.TextClass:
			if err = checkPlainlySpelt(other, e); err == nil && !byLength && other.class == eval.TextClass {
				sides[1-i], byLength, err = sortableDuration(other, e)
			}
		}
		if err != nil {
			return sides, err
		}
	}
	switch {
	case sides[0].class == eval.TextClass && sides[1].class != eval.TextClass: // the constant on the left has said what the cells are
		return reconcile(at, sides, ordered)
	case byLength:
		sides = [2]*Expr{sides[0].ordered(byValue), sides[1].ordered(byValue)}
	case ordered && judgesCells(sides):
		sides = [2]*Expr{sides[0].pairedWith(sides[1]), sides[1].pairedWith(sides[0])}
	case sides[0].class == eval.TextClass && commonInput(sides[:]) != severalInputs:
		sides = [2]*Expr{sides[0].presentBut(sides[1:]), sides[1].presentBut(sides[:1])}
	}
	inOneCurrency(at, sides[:])
	a, b := sides[0], sides[1]
	isTyped := a.Type.Kind != column.Text && b.Type.Kind != column.Text
	switch {
	case a.class.IsNumber() && b.class.IsNumber():
	case a.class != b.class || (a.Type.Kind == column.Time) != (b.Type.Kind == column.Time):
		return sides, at.Errorf("%s does not compare with %s", a.describe(), b.describe())
	case isTyped && a.Type.Zoned != b.Type.Zoned && a.Type.Kind != column.Date && b.Type.Kind != column.Date:
		return sides, at.Errorf("%s does not compare with %s, since only one has a time zone", a.describe(), b.describe()).Hintf("%s", eval.ZoneAdvice)
	}
	return sides, nil
}

// nearestFloat32 reads text as the float32 that it would be the printing of, if there is one so large.
func nearestFloat32(text *Expr) (*Expr, error) {
	wide, err := as(text, eval.FloatClass)
	if err != nil {
		return nil, err
	}
	return fold(wide.converted("to float32", eval.FloatClass, wide.Type, eval.Kernel{Each: eval.ToFloat32}))
}

// checkPlainlySpelt refuses to order a file's cells by their bytes against a constant such as '31/01/2024' or '$50'.
func checkPlainlySpelt(constant, cells *Expr) error {
	if text, ok := constant.constantText(); ok && cells.Type.Spelling.MightRespell(text) {
		return constant.Errorf("write a constant like 1299.99 or '2024-01-31', whatever the file's spelling; to compare bytes, cast the column with ::text")
	}
	return nil
}

// wantedClass returns the class in which e compares with other.
func wantedClass(e, other *Expr, ordered bool) eval.Class {
	switch {
	case e.class == eval.NullClass && other.class == eval.NullClass:
		return eval.BoolClass
	case e.class == eval.NullClass, e.class == eval.TextClass && other.class != eval.TextClass && other.class != eval.NullClass:
		return other.class
	case e.class == eval.ExactClass && other.class == eval.FloatClass && (e.Type.Kind == column.Text || isFloatLiteral(e)):
		return eval.FloatClass // 0.1, as a person writes it, means the float that prints so
	case e.class == eval.TextClass && other.class == eval.TextClass && ordered && len(e.columns) > 0 && e.Type.Untyped():
		if text, ok := other.constantText(); ok {
			return classOfCell(text)
		}
	}
	return e.class
}

// isFloatLiteral reports whether e is a constant that means a float when it meets one: any but an integer too large.
func isFloatLiteral(e *Expr) bool {
	text, ok := e.constantText()
	return ok && (len(text) <= 15 || bytes.ContainsRune(text, '.'))
}

// classOfCell says whether text orders as a number, as a time, or by its bytes.
func classOfCell(text []byte) eval.Class {
	var number column.Number
	if number.Scan(text) {
		return eval.ExactClass
	}
	if _, ok := column.ParseDateTime(text); ok {
		return eval.DateTimeClass
	}
	return eval.TextClass
}

// judgesCells reports whether each pair of cells decides for itself how it orders, as those of text files do.
func judgesCells(sides [2]*Expr) bool {
	return sides[0].class == eval.TextClass && sides[0].varies && sides[1].varies && (sides[0].Type.Untyped() || sides[1].Type.Untyped())
}
