package parquet

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
)

// nestedCursor reads a column of lists, structs or maps, by putting together what its leaves hold.
type nestedCursor struct {
	root   *assembler
	leaves []*leafCursor
}

// assembler builds the vectors of one field.
type assembler struct {
	*field
	leaf     *leafCursor // the first within it, whose levels tell its shape
	children []*assembler
	builder  column.Builder
}

func newNestedCursor(f *field, pages *pageReader) *nestedCursor {
	c := &nestedCursor{}
	c.root = c.newAssembler(f, pages)
	return c
}

func (c *nestedCursor) newAssembler(f *field, pages *pageReader) *assembler {
	a, first := &assembler{field: f}, len(c.leaves)
	if f.isLeaf() {
		c.leaves = append(c.leaves, &leafCursor{chunkReader: chunkReader{field: f, pages: pages}})
	}
	for _, child := range f.children {
		a.children = append(a.children, c.newAssembler(child, pages))
	}
	a.leaf = c.leaves[first]
	return a
}

func (c *nestedCursor) enter(group *rowGroup) error {
	for _, leaf := range c.leaves {
		if err := leaf.enter(group); err != nil {
			return err
		}
	}
	return nil
}

func (c *nestedCursor) available(wanted int) (_ int, err error) {
	for _, leaf := range c.leaves {
		if wanted, err = leaf.available(wanted); err != nil {
			break
		}
	}
	return wanted, err
}

func (c *nestedCursor) skip(rows int64) error {
	for _, leaf := range c.leaves {
		if err := leaf.skip(rows); err != nil {
			return err
		}
	}
	return nil
}

func (c *nestedCursor) read(n int) (*column.Vector, error) { return c.root.read(n) }

func (c *nestedCursor) close() {
	for _, leaf := range c.leaves {
		leaf.release(leaf.block)
	}
}

// read returns what the field has within the table's next n rows.
func (a *assembler) read(n int) (*column.Vector, error) {
	if a.isLeaf() {
		return a.leaf.read(n)
	}
	first, err := a.children[0].read(n)
	if err != nil {
		return nil, err
	}
	entries := a.leaf.latest
	rows, valid := a.countRows(entries)
	v := a.builder.Start(a.Type, rows)
	if v.Children = append(v.Children, first); valid < rows {
		a.markValid(a.builder.Validity(), entries)
	}
	for _, child := range a.children[1:] {
		member, err := child.read(n)
		if err != nil {
			return nil, err
		}
		if v.Children = append(v.Children, member); member.Len != rows {
			return nil, errors.New("the members of a struct differ in length")
		}
	}
	if a.Type.Kind != column.Struct {
		a.setSpans(column.Values[column.Span](v), entries)
	}
	if a.Type.Kind == column.Map && first.Children[0].NullCount() > 0 {
		return nil, errors.New("a map has a null key")
	}
	return v, nil
}

// startsRow returns 1 if the entry at i starts one of the field's rows, and otherwise 0.
func (l levels) startsRow(entries *entryLevels, i int) int {
	starts := count(entries.definition[i] >= l.present)
	if entries.repetition != nil {
		starts &= count(entries.repetition[i] <= l.repeated)
	}
	return starts
}

// countRows returns how many of a field's rows start among the entries, and how many of those are not null.
func (l levels) countRows(entries entryLevels) (rows, valid int) {
	for i, definition := range entries.definition {
		starts := l.startsRow(&entries, i)
		rows, valid = rows+starts, valid+starts&count(definition >= l.defined)
	}
	return rows, valid
}

// markValid sets the bits of the rows that are not null, and clears the others.
func (l levels) markValid(valid column.Bitmap, entries entryLevels) {
	clear(valid)
	row, last := uint(0), uint(len(valid)-1)
	for i, definition := range entries.definition {
		starts := l.startsRow(&entries, i)
		valid[min(row/64, last)] |= uint64(starts&count(definition >= l.defined)) << (row % 64)
		row += uint(starts)
	}
}

// setSpans gives each row of a list or a map its elements.
func (l levels) setSpans(spans []column.Span, entries entryLevels) {
	inner, row, elements := l.within(), 0, uint32(0)
	for i := range entries.definition {
		if row < len(spans) { // this is written over until the row starts
			spans[row].Start = elements
		}
		row, elements = row+l.startsRow(&entries, i), elements+uint32(inner.startsRow(&entries, i))
	}
	for i := len(spans) - 1; i >= 0; i-- {
		spans[i].Len, elements = elements-spans[i].Start, spans[i].Start
	}
}
