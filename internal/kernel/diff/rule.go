// Package diff says whether two versions of a cell differ, whatever their types and spellings.
package diff

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
)

// Rule says how the old and the new cells of one column compare. It is safe for concurrent use.
type Rule struct {
	exact     bool
	tolerance Tolerance
	spellings [2]*column.Spelling
	// byValue is false where the column is text, in which 1.10 is not 1.1.
	byValue bool
	// doubted says that the first cells do not show the same text to be the same value in both.
	doubted bool
	agree   func() (agreement, error)
}

// agreement is what column.Agreed returns.
type agreement struct {
	spellings [2]*column.Spelling
	alike     bool
}

// NewRule returns the rule for an old and a new type. With exact, cells compare as they are spelt.
func NewRule(types [2]column.Type, exact bool, tolerance Tolerance) *Rule {
	r := &Rule{exact: exact, tolerance: tolerance, spellings: [2]*column.Spelling{types[0].Spelling, types[1].Spelling}}
	isDeclared := func(t column.Type) bool { return !t.Untyped() }
	r.byValue = !types[0].Kind.HasViews() || !types[1].Kind.HasViews() ||
		!isDeclared(types[0]) && !isDeclared(types[1]) && (!r.spellings[0].IsText() || !r.spellings[1].IsText())
	for _, s := range r.spellings {
		if s != nil && r.byValue && (!exact || tolerance.isSet()) {
			r.doubted = r.doubted || s.Want().Doubted || s.Wary || s.Declared != 0
		}
	}
	r.agree = sync.OnceValues(func() (a agreement, err error) {
		a.spellings, a.alike, err = column.Agreed(r.spellings)
		return a, err
	})
	return r
}

// Tolerance is how far a number may move and still be the same. The zero value allows nothing.
type Tolerance struct {
	exact *big.Rat
	near  float64
	// relative says that it is a share of the old value.
	relative bool
}

// ParseTolerance reads a number or a percentage, or nothing.
func ParseTolerance(text string) (t Tolerance, ok bool) {
	if text == "" {
		return t, true
	}
	text, t.relative = strings.CutSuffix(text, "%")
	if t.exact = (&column.Value{Plain: []byte(strings.TrimSpace(text))}).Rat(); t.exact == nil || t.exact.Sign() < 0 {
		return t, false
	}
	if t.relative {
		t.exact.Quo(t.exact, big.NewRat(100, 1))
	}
	t.near, _ = t.exact.Float64()
	return t, true
}

func (t Tolerance) isSet() bool { return t.exact != nil }

// allows goes by floats, unless those are too close to tell.
func (t Tolerance) allows(was, is *column.Value) bool {
	if !t.isSet() || was.Sort != column.NumberSort || is.Sort != column.NumberSort || !bytes.Equal(was.Currency, is.Currency) {
		return false
	}
	a, b, limit := was.Float(), is.Float(), t.near
	if t.relative {
		limit *= math.Abs(a)
	}
	if excess := math.Abs(a-b) - limit; math.Abs(excess) > 1e-12*(math.Abs(a)+math.Abs(b)+limit) {
		return excess < 0
	}
	x, y, exact := was.Rat(), is.Rat(), t.exact
	if x == nil || y == nil {
		return false
	}
	if t.relative {
		exact = new(big.Rat).Mul(exact, new(big.Rat).Abs(x))
	}
	return y.Abs(y.Sub(x, y)).Cmp(exact) <= 0
}
