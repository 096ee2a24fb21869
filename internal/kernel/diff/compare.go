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

// Comparer applies rules for one goroutine. Two cells are the same just when their values under the settled reading have the same key.
// Suspects and Judge only spare the work of that, and the survey, where the answer is plain without.
type Comparer struct {
	flat               [2]column.Builder
	rows               []uint32
	texts, keys, space [2][]byte
}

// Suspects returns, in no order, the rows in which the cells are not plainly the same, until its next call.
func (c *Comparer) Suspects(r *Rule, cells [2]*column.Vector) ([]uint32, error) {
	flat, asStored := cells, cells[0].Type.Equal(cells[1].Type) && !cells[0].Type.Kind.IsNested()
	for side, v := range cells {
		if asStored || v.Type.Kind.HasViews() {
			flat[side] = gather.Flatten(&c.flat[side], v)
		} else {
			flat[side] = c.flat[side].Format(v, column.Of(column.Text))
		}
	}
	a, b := flat[0], flat[1]
	if r.doubted || r.mayDoubt && a.HasStyledCell() {
		if settled, err := r.settle(); err != nil || !settled.alike {
			c.rows = gather.Range(c.rows, 0, a.Len)
			return c.rows, err
		}
	}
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
	for side, v := range cells {
		c.texts[side] = column.AppendText(c.texts[side][:0], v, row)
	}
	nulls := [2]bool{cells[0].IsNull(row), cells[1].IsNull(row)}
	speltAlike := nulls[0] == nulls[1] && bytes.Equal(c.texts[0], c.texts[1])
	if !speltAlike {
		if verdict, err := c.judge(r, &r.loosest, nulls); verdict == Changed && err == nil {
			return Changed, nil
		}
	}
	settled, err := r.settle()
	if err != nil {
		return Changed, err
	}
	verdict, err := c.judge(r, settled, nulls)
	if speltAlike && (verdict == Respelt || err != nil && settled.alike) {
		return Same, nil
	}
	for side := 0; speltAlike && side < len(cells); side++ { // so that a note says how each was read
		r.loosest.spellings[side].Plain(&c.space[side], c.texts[side], column.NumberStyles|column.DateStyles)
	}
	return verdict, err
}

// judge takes texts that are not spelt alike.
func (c *Comparer) judge(r *Rule, how *reading, nulls [2]bool) (_ Verdict, err error) {
	var values [2]column.Value
	for side := range values {
		if values[side], err = c.read(r, how, side, nulls[side]); err != nil {
			return Changed, err
		}
		c.keys[side] = values[side].AppendKey(c.keys[side][:0])
	}
	switch equal := bytes.Equal(c.keys[0], c.keys[1]); {
	case equal && (!r.exact || bytes.Equal(c.texts[0], c.texts[1])):
		return Respelt, nil
	case r.tolerance.allows(&values[0], &values[1]):
		return Tolerated, nil
	}
	return Changed, nil
}

// AppendKey appends bytes that are the same for a cell of either side just when it has not changed. The rule has no tolerance.
func (c *Comparer) AppendKey(dst []byte, r *Rule, side int, v *column.Vector, row int) ([]byte, error) {
	settled, err := r.settle()
	if err != nil {
		return dst, err
	}
	c.texts[side] = column.AppendText(c.texts[side][:0], v, row)
	value, err := c.read(r, settled, side, v.IsNull(row))
	c.keys[0] = value.AppendKey(c.keys[0][:0])
	return append(binary.AppendUvarint(dst, uint64(len(c.keys[0]))), c.keys[0]...), err
}

// read returns the value of a side's text.
func (c *Comparer) read(r *Rule, how *reading, side int, null bool) (column.Value, error) {
	text := c.texts[side]
	word := column.Value{Sort: column.Word, Plain: text}
	switch {
	case null || r.hasMarks && !r.exact && (len(text) == 0 || how.byValue && column.MarkOf(text) != 0):
		return column.Value{}, nil
	case !how.byValue || column.MarkOf(text) != 0:
		return word, nil
	case r.nested:
		word.Plain = r.canonicalJSON(text)
		return word, nil
	}
	value, problem := how.spellings[side].Read(&c.space[side], text)
	switch {
	case problem != "" && how.keepsDoubts, value.Sort == column.NumberSort && r.quoted:
		return word, nil
	case problem != "":
		return value, doubt{side, &column.CellError{Row: 0, Text: string(text), Problem: problem}}
	case value.Sort == column.NumberSort:
		value.Plain = r.shortest(value.Plain)
	}
	if !how.priced {
		value.Currency = nil
	}
	return value, nil
}
