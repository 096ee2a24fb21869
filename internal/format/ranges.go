package format

import (
	"fmt"
	"math/big"

	"github.com/tenon/tenon/internal/column"
)

// DecimalLimits has, for each precision, the least magnitude that is beyond it.
var DecimalLimits = func() (limits [column.MaxPrecision + 1]column.Int128) {
	for i := range limits {
		limits[i] = column.Int128OfBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil))
	}
	return limits
}()

// CheckRange refuses a decimal with more digits than its precision, and a time that is not within a day. Storage has room
// for both, and whatever trusted the type would change them. It looks at the first n rows of v, unless valid says null.
func CheckRange(v *column.Vector, n int, valid column.Bitmap) error {
	switch v.Type.Kind {
	case column.Decimal:
		high := DecimalLimits[v.Type.Precision]
		low := high.Negated()
		for i, value := range column.Values[column.Int128](v)[:n] {
			// Most values fit in one word, and need no branch that depends on their sign.
			if value.Hi == int64(value.Lo)>>63 && (v.Type.Precision > 18 || value.Lo-low.Lo-1 < 2*high.Lo-1) {
				continue
			}
			if within := low.Less(value) && value.Less(high); !within && (valid == nil || valid.Get(i)) {
				return fmt.Errorf("%s has more digits than its type, %s, allows", value.AppendDecimal(nil, int(v.Type.Scale)), v.Type)
			}
		}
	case column.Time:
		day := uint64(column.SecondsPerDay * v.Type.Unit.PerSecond())
		for i, ticks := range column.Values[int64](v)[:n] {
			if uint64(ticks) > day && (valid == nil || valid.Get(i)) {
				return fmt.Errorf("%d is out of range for %s", ticks, v.Type)
			}
		}
	}
	return nil
}
