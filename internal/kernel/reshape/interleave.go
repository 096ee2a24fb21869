package reshape

import (
	"github.com/tenon/tenon/internal/column"
)

// Interleave appends, for each of the rows from up to to, its value in each of columns.
func Interleave(out *column.Appender, columns []*column.Vector, from, to int) {
	out.Reserve((to - from) * len(columns))
	for row := from; row < to; row++ {
		for _, v := range columns {
			out.Row(v, row)
		}
	}
}
