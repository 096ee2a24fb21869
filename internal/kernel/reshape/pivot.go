package reshape

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// AppendName appends what identifies the column that a value makes: nothing for null, and otherwise a byte and its text.
func AppendName(dst []byte, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return dst
	}
	if flat, entry := v.Entry(row); flat.Type.Kind.IsFloat() && flat.Float(entry) == 0 {
		return append(dst, "=0.0"...) // and not -0.0
	}
	return column.AppendText(append(dst, '='), v, row)
}

// Pivoter turns lists of names and values into a column for each name. It serves one goroutine.
type Pivoter struct {
	names    map[string]int
	builders []column.Builder
	elements []uint32 // for each column, where each row's value is
	present  column.Bitmap
	name     []byte
}

// NewPivoter returns a pivoter, given the number of each column by its AppendName.
func NewPivoter(names map[string]int) *Pivoter {
	return &Pivoter{names: names, builders: make([]column.Builder, len(names))}
}

// Pivot yields batch's rows with the new columns in place of the last, which has the lists.
func (s *Pivoter) Pivot(batch *column.Batch, yield func(*column.Batch) error) error {
	const mostCells = 128 << 10
	step := min(max(mostCells/(len(s.names)+1), 1), batch.Len)
	for from := 0; from < batch.Len; from += step {
		if err := yield(s.pivot(batch.Slice(from, min(from+step, batch.Len)))); err != nil {
			return err
		}
	}
	return nil
}

func (s *Pivoter) pivot(batch *column.Batch) *column.Batch {
	n, words, lists := batch.Len, column.BitmapWords(batch.Len), batch.Columns[len(batch.Columns)-1]
	names, values := lists.Children[0].Children[0], lists.Children[0].Children[1]
	s.elements, s.present = column.Resize(s.elements, n*len(s.names)), column.Resize(s.present, words*len(s.names))
	clear(s.elements)
	clear(s.present)
	for row := range n {
		for element, to := lists.Elements(row); element < to; element++ {
			s.name = AppendName(s.name[:0], names, element)
			c := s.names[string(s.name)]
			s.elements[c*n+row] = uint32(element)
			s.present[c*words:].Set(row)
		}
	}
	batch.Columns = batch.Columns[:len(batch.Columns)-1]
	for c := range s.builders {
		batch.Columns = append(batch.Columns, gather.Take(&s.builders[c], values, s.elements[c*n:][:n], s.present[c*words:][:words]))
	}
	return batch
}
