package aggregate

import (
	"strings"

	"github.com/tenon/tenon/internal/column"
)

// candidate is a row of a frame, and bytes that sort as it does. Its row counts from 1.
type candidate struct {
	key     string
	row     int64
	company column.Company // of all the rows that it was chosen from
}

// Locate is Pick for frames. Its one argument is what the choice goes by, and its result is the number of the chosen row.
// Rows in which the argument is null are left out.
func Locate(choice Choice) Function {
	m := monoid[candidate]{
		result: column.Of(column.Int64),
		lift: func(dst []candidate, in *operand) error {
			var keys []byte
			in.ints = column.Resize(in.ints, len(dst))
			for i := range dst {
				if choice.By != nil {
					keys = choice.By.Append(keys, in.Vector, i)
				}
				in.ints[i] = int64(len(keys))
			}
			all, start := string(keys), int64(0)
			for i, end := range in.ints {
				dst[i], start = candidate{all[start:end], in.first + int64(i) + 1, 0}, end
				if choice.By != nil && in.Type.Kind == column.Text && !in.IsNull(i) {
					flat, row := in.Entry(i)
					dst[i].company = dst[i].company.With(flat.Bytes(row))
				}
			}
			return nil
		},
		merge: func(into, later *candidate) {
			company := into.company | later.company
			if later.row != 0 && (into.row == 0 || later.key < into.key || choice.Last && later.key == into.key) {
				*into = *later
			}
			into.company = company
		},
		finish: func(out *output, i int, c *candidate) error {
			if c.row == 0 {
				return out.setNull(i)
			} else if err := checkChosen(c.company, choice.By, []byte(c.key)); err != nil {
				return err
			}
			return out.setInt(i, c.row-1)
		},
		detach: func(c *candidate) { c.key = strings.Clone(c.key) },
	}
	return Function{Type: m.result, Sliding: m.sliding}
}
