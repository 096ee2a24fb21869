package diff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Verdict is how a cell has changed.
type Verdict uint8

// The verdicts.
const (
	Same Verdict = iota
	Respelt
	Tolerated
	Changed
)

// doubt is the error for a cell whose value depends on a choice that its column does not settle.
type doubt struct {
	side int
	*column.CellError
}

// Explain gives an error of a Comparer's the name of its column, and that of the side which is to blame.
func Explain(err error, name string, sides [2]string) error {
	if d, ok := errors.AsType[doubt](err); ok {
		return column.BadCell(new(column.Batch), name, d.CellError).In(sides[d.side])
	}
	return err
}

// Comparer applies rules for one goroutine.
type Comparer struct {
	flat               [2]column.Builder
	rows               []uint32
	texts, keys, space [2][]byte
}

// Suspects returns, in no order, the rows in which the cells are not plainly the same, until its next call.
func (c *Comparer) Suspects(r *Rule, cells [2]*column.Vector) ([]uint32, error) {
	if r.doubted {
		if a, err := r.agree(); err != nil || !a.alike {
			c.rows = gather.Range(c.rows, 0, cells[0].Len)
			return c.rows, err
		}
	}
	asStored := cells[0].Type.Equal(cells[1].Type) && !cells[0].Type.Kind.IsNested()
	for side, v := range cells {
		if asStored || v.Type.Kind.HasViews() {
			cells[side] = gather.Flatten(&c.flat[side], v)
		} else {
			cells[side] = c.flat[side].Format(v, column.Of(column.Text))
		}
	}
	a, b := cells[0], cells[1]
	switch c.rows = c.rows[:0]; {
	case a.Type.Kind.HasViews():
		c.rows = differingTexts(c.rows, a, b)
	case a.Valid != nil || b.Valid != nil || !bytes.Equal(a.Data[:a.Len*a.Width()], b.Data[:a.Len*a.Width()]):
		c.rows = differingBytes(c.rows, a, b)
	}
	return c.rows, nil
}

func differingTexts(rows []uint32, a, b *column.Vector) []uint32 {
	x, y := a.Views(), b.Views()
	for i := range x[:len(y)] {
		if x[i].Head != y[i].Head || x[i].IsInline() && x[i].Tail != y[i].Tail || !x[i].IsInline() && !bytes.Equal(x[i].Bytes(a.Buffers), y[i].Bytes(b.Buffers)) {
			rows = append(rows, uint32(i))
		}
	}
	// What lies under a null means nothing.
	rows = slices.DeleteFunc(rows, func(row uint32) bool { return a.IsNull(int(row)) || b.IsNull(int(row)) })
	for _, pair := range [2][2]*column.Vector{{a, b}, {b, a}} {
		for row := range pair[0].Valid.Zeros(a.Len) {
			if !pair[1].IsNull(row) {
				rows = append(rows, uint32(row))
			}
		}
	}
	return rows
}

func differingBytes(rows []uint32, a, b *column.Vector) []uint32 {
	for i, width := 0, a.Width(); i < a.Len; i++ {
		if null := a.IsNull(i); null != b.IsNull(i) || !null && string(a.Data[i*width:][:width]) != string(b.Data[i*width:][:width]) {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

// Judge compares the cells of one row.
func (c *Comparer) Judge(r *Rule, cells [2]*column.Vector, row int) (Verdict, error) {
	var values [2]column.Value
	for side, v := range cells {
		var err error
		if values[side], err = c.read(r, side, v, row); err != nil {
			return Changed, err
		}
		c.keys[side] = values[side].AppendKey(c.keys[side][:0])
	}
	spelt := cells[0].IsNull(row) == cells[1].IsNull(row) && bytes.Equal(c.texts[0], c.texts[1])
	switch equal := bytes.Equal(c.keys[0], c.keys[1]); {
	case spelt && (equal || values[0].Sort != values[1].Sort): // as NA is, where only one column has words
		return Same, nil
	case equal && !r.exact:
		return Respelt, nil
	case !equal && r.tolerance.allows(&values[0], &values[1]):
		return Tolerated, nil
	}
	return Changed, nil
}

// AppendKey appends bytes that are the same for a cell of either side just when it has not changed. The rule has no tolerance.
func (c *Comparer) AppendKey(dst []byte, r *Rule, side int, v *column.Vector, row int) ([]byte, error) {
	value, err := c.read(r, side, v, row)
	c.keys[0] = value.AppendKey(c.keys[0][:0])
	return append(binary.AppendUvarint(dst, uint64(len(c.keys[0]))), c.keys[0]...), err
}

func (c *Comparer) read(r *Rule, side int, v *column.Vector, row int) (column.Value, error) {
	text := column.AppendText(c.texts[side][:0], v, row)
	switch c.texts[side] = text; {
	case v.IsNull(row) || len(text) == 0 && !r.exact && (r.spellings[0] != nil || r.spellings[1] != nil):
		return column.Value{}, nil
	case !r.byValue || r.exact && !r.tolerance.isSet():
		return column.Value{Sort: column.Word, Plain: text}, nil
	}
	value, problem := r.spellings[side].Read(&c.space[side], text)
	if problem != "" {
		a, err := r.agree()
		if err != nil {
			return value, err
		}
		if value, problem = a.spellings[side].Read(&c.space[side], text); problem != "" && !r.isSpeltAlike(a) {
			return value, doubt{side, &column.CellError{Row: row, Text: string(text), Problem: problem}}
		}
	}
	return value, nil
}

// isSpeltAlike reports whether a cell that no choice can read may be taken as text, since the other column is no different.
func (r *Rule) isSpeltAlike(a agreement) bool {
	was, _ := r.spellings[0].Settle() // which have been
	is, _ := r.spellings[1].Settle()
	return a.alike && r.spellings[0] != nil && r.spellings[1] != nil && (was.Mixed || is.Mixed || was.Unknown|is.Unknown != 0)
}
