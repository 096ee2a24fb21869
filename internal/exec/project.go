package exec

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// Absent is the position of a column that an input does not have.
const Absent = -1

// Project is the stage that picks columns and converts them to the types of Schema.
type Project struct {
	Schema column.Schema
	From   []int // the position of each in the incoming batch, or Absent for nulls
	// Source is the incoming columns. It is needed where untyped text becomes a number or a date.
	Source column.Schema
	// Exact refuses a number that becomes another as a float.
	Exact bool
	// Inferred says that Schema has the types that Typing decided for Source.
	Inferred bool
	// Hint says what to do about a cell that does not convert. It may be empty.
	Hint string
	Next Sink
}

// Consumer implements Sink.
func (p *Project) Consumer() Consumer {
	c := &projector{Consumer: p.Next.Consumer(), stage: p, converters: make([]converter, len(p.Schema))}
	for i := range c.converters {
		c.converters[i].caster.Exact = p.Exact || p.Inferred && mustBeFloats(p.Source[p.From[i]].Type)
		if p.Source != nil && p.Schema[i].Type.Kind.Styles() != 0 {
			c.converters[i].caster.Spelling, c.converters[i].caster.Declared = p.Source[p.From[i]].Type.Spelling, !p.Inferred
		}
	}
	c.batch.Columns = make([]*column.Vector, len(p.Schema))
	return c
}

type projector struct {
	Consumer
	stage      *Project
	converters []converter
	batch      column.Batch
}

func (p *projector) Push(ctx context.Context, batch *column.Batch) error {
	p.batch.Len, p.batch.Origin = batch.Len, batch.Origin
	for i, field := range p.stage.Schema {
		var v *column.Vector
		if from := p.stage.From[i]; from != Absent {
			v = batch.Columns[from]
		}
		var failure *spec.Error
		if p.batch.Columns[i], failure = p.converters[i].convert(v, field, &p.batch); failure != nil {
			return failure.OrNull(p.stage.Hint)
		}
	}
	return p.Consumer.Push(ctx, &p.batch)
}

// converter is the memory for making one column fit its field.
type converter struct {
	caster    column.Caster
	nulls     column.Builder
	respeller column.Respeller
}

// convert returns v, a column of batch, as field's type. A nil v gives nulls.
func (c *converter) convert(v *column.Vector, field column.Field, batch *column.Batch) (*column.Vector, *spec.Error) {
	if v == nil {
		return c.nulls.Nulls(field.Type, batch.Len), nil
	}
	c.caster.To = field.Type
	v, err := c.caster.Cast(v)
	if cell, ok := errors.AsType[*column.CellError](err); ok {
		return nil, spec.BadCell(batch, field.Name, cell)
	}
	return v, nil
}
