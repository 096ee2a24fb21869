package diff

import (
	"bytes"
	"math"
	"math/big"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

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
