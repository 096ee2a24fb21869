// Package reshape makes rows of the values in a row, and columns of the values in a column.
package reshape

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Exploder makes a row of each element of a list, a map or delimited text. It serves one goroutine.
type Exploder struct {
	// Separator splits text.
	Separator []byte
	// Outer gives a row of nulls for a row that has no elements, which is otherwise dropped.
	Outer bool
	// Limit is the most rows to yield at once.
	Limit int

	run                       Exploded
	positions, elements, flat column.Builder
	picked                    []uint32
}

// Exploded is a run of elements, with the row that each came from and its position there.
type Exploded struct {
	Rows                []uint32
	Positions, Elements *column.Vector
}

// ElementType returns the type of what a column of type t explodes into.
func ElementType(t column.Type) column.Type {
	if t.Kind.IsNested() {
		return t.Element()
	}
	return column.Type{Kind: t.Kind, Spelling: t.Spelling.Edited()}
}

// Explode yields the elements of v, and returns how many rows had none. Each run is valid until the next.
func (e *Exploder) Explode(v *column.Vector, yield func(*Exploded) error) (barren int, err error) {
	if !v.Type.Kind.IsNested() {
		v = e.split(gather.Flatten(&e.flat, v))
	}
	e.begin()
	for row := range v.Len {
		from, to := v.Elements(row)
		if from == to {
			if barren++; e.Outer {
				e.positions.SetNull(len(e.picked))
				from, to = 0, 1
			}
		}
		for element := from; element < to; element++ {
			e.positions.SetInt(len(e.picked), int64(element-from))
			if e.run.Rows, e.picked = append(e.run.Rows, uint32(row)), append(e.picked, uint32(element)); len(e.picked) == e.Limit {
				if err := e.flush(v.Children[0], yield); err != nil {
					return 0, err
				}
			}
		}
	}
	return barren, e.flush(v.Children[0], yield)
}

func (e *Exploder) begin() {
	e.run = Exploded{Rows: e.run.Rows[:0], Positions: e.positions.Start(column.Of(column.Int64), e.Limit)}
	e.picked = e.picked[:0]
}

func (e *Exploder) flush(elements *column.Vector, yield func(*Exploded) error) error {
	if len(e.picked) == 0 {
		return nil
	}
	defer e.begin()
	e.run.Positions, e.run.Elements = e.run.Positions.Slice(0, len(e.picked)), gather.Take(&e.elements, elements, e.picked, e.run.Positions.Valid)
	return yield(&e.run)
}

// split returns lists of the parts of text. Empty text has none. An empty part of untyped text is null, as an empty cell is.
func (e *Exploder) split(text *column.Vector) *column.Vector {
	lists := column.NewAppender(column.ListOf(ElementType(text.Type)))
	for row := range text.Len {
		if !text.IsNull(row) && text.Views()[row].Len() > 0 {
			for part := range bytes.SplitSeq(text.Bytes(row), e.Separator) {
				if len(part) == 0 && text.Type.Kind == column.Text {
					lists.Child(0).Null()
				} else {
					lists.Child(0).Bytes(part)
				}
			}
		}
		lists.Close()
	}
	return lists.Finish()
}
