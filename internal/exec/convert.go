package exec

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// Absent is the position of a column that an input does not have.
const Absent = -1

// Convert is the step that picks columns and converts them to the types of Schema.
type Convert struct {
	Schema column.Schema
	From   []int // the position of each in the incoming batch, or Absent for nulls
	// Source is the incoming columns. It is needed where untyped text becomes a number or a date.
	Source column.Schema
	// Exact refuses a number that becomes another as a float.
	Exact bool
	// Inferred says that Schema has the types that write.Typing decided for Source.
	Inferred bool
	// Hint says what to do about a cell that does not convert. It may be empty.
	Hint diag.Text
	Next Sink
}

// Consumer implements Sink.
func (p *Convert) Consumer() Consumer {
	c := &convertWorker{Consumer: p.Next.Consumer(), step: p, converters: make([]Converter, len(p.Schema))}
	for i := range c.converters {
		c.converters[i].Caster.Exact = p.Exact || p.Inferred && MustBeFloats(p.Source[p.From[i]].Type)
		if p.Source != nil && p.Schema[i].Type.Kind.Styles() != 0 {
			c.converters[i].Caster.Spelling, c.converters[i].Caster.Declared = p.Source[p.From[i]].Type.Spelling, !p.Inferred
		}
	}
	c.batch.Columns = make([]*column.Vector, len(p.Schema))
	return c
}

// MustBeFloats reports whether text becomes float64 whatever its profile shows, so that its cast must refuse what that would change.
func MustBeFloats(t column.Type) bool { return t.Spelling != nil && t.Spelling.Floats }

type convertWorker struct {
	Consumer
	step       *Convert
	converters []Converter
	batch      column.Batch
}

func (p *convertWorker) Push(ctx context.Context, batch *column.Batch) error {
	p.batch.Len, p.batch.Origin = batch.Len, batch.Origin
	for i, field := range p.step.Schema {
		var v *column.Vector
		if from := p.step.From[i]; from != Absent {
			v = batch.Columns[from]
		}
		var failure *diag.Error
		if p.batch.Columns[i], failure = p.converters[i].Convert(v, field, &p.batch); failure != nil {
			return column.OrNull(failure, p.step.Hint)
		}
	}
	return p.Consumer.Push(ctx, &p.batch)
}

// Converter is the memory for making one column fit its field.
type Converter struct {
	Caster column.Caster
	nulls  *column.Builder
}

// Convert returns v, a column of batch, as field's type. A nil v gives nulls.
func (c *Converter) Convert(v *column.Vector, field column.Field, batch *column.Batch) (*column.Vector, *diag.Error) {
	if v == nil {
		return column.Made(&c.nulls).Nulls(field.Type, batch.Len), nil
	}
	c.Caster.To = field.Type
	v, err := c.Caster.Cast(v)
	if cell, ok := errors.AsType[*column.CellError](err); ok {
		return nil, column.BadCell(batch, field.Name, cell)
	}
	return v, nil
}
