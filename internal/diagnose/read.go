package diagnose

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/physical"
)

// input is one side, and the way back from a row's position to its place.
//
// A position is a morsel's number above 32 bits of offset, so positions ascend with the rows. In delimited text the offset
// counts lines, and elsewhere rows.
type input struct {
	*physical.Step
	isFile bool
	keys   []int

	number *exec.Number
	starts *sync.Map // the place of each morsel's first row, by its number
}

// read puts both sides' keys in partitions. Where the join would stop at text that does not convert to the other side's
// type, that part is compared as mixed, which refuses no cell, since such cells are the very thing to explain.
func (c *checker) read(ctx context.Context) (err error) {
	c.given.join = c.asked.Join
	for side := range c.inputs {
		in := &c.inputs[side]
		if in.keys, err = c.run.Binder.KeyColumns(in.Node, side, c.given.join.Keys); err != nil {
			return err
		}
		c.given.fields[side] = in.Schema().Select(in.keys)
		for _, field := range c.given.fields[side] {
			field.Type.Spelling.Want() // for trying its cells as numbers and dates
		}
	}
	for {
		if err := c.given.bind(); err != nil {
			return err
		}
		if slices.ContainsFunc(slices.Concat(c.given.rules[:]...), converts) {
			if err := c.run.Inputs.KeepInputs(ctx); err != nil {
				return err
			}
		}
		err := c.readKeys(ctx)
		refused, ok := errors.AsType[refusal](err)
		if !ok || !converts(c.given.rules[left][refused.part]) && !converts(c.given.rules[right][refused.part]) {
			return err
		}
		c.given = c.given.clone()
		c.given.join.Keys[refused.part].Type = key.Mixed
		c.stops = withoutHint(refused.error)
		c.warnf("The join as given would stop: %v. So this report compares %q as %v does.",
			c.stops, c.given.fields[left][refused.part].Name, opt.KeyType.Is("mixed"))
	}
}

// withoutHint leaves out the join's guess at a remedy, since the check knows one that works.
func withoutHint(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		plain := *failure
		plain.Hint = ""
		return &plain
	}
	return err
}

func converts(rule key.Rule) bool {
	_, converted := rule.Converted()
	return converted
}

func (c *checker) readKeys(ctx context.Context) (err error) {
	var schemas [2]column.Schema
	for side, fields := range c.given.fields {
		schemas[side] = append(slices.Clip(fields), int64Field)
	}
	var cells survey
	rows := c.inputs[left].ExpectedRows()/2 + c.inputs[right].ExpectedRows()/2
	c.keys, err = partitioningOf(ctx, c.env, schemas, rows, c.given.keyer, func(side int, next exec.Sink) error {
		in := &c.inputs[side]
		columns := slices.Compact(slices.Sorted(slices.Values(in.keys)))
		order := make([]int, len(in.keys))
		for i, position := range in.keys {
			order[i] = slices.Index(columns, position)
		}
		return in.Run(ctx, exec.Request{Columns: columns}, exec.Pick(order, cells.watch(side, c.given.rules[side], in.position(next))))
	})
	c.given.suspected, c.rounded = cells.suspected(), cells.rounded(c.given.width())
	return err
}

// position returns the stage that adds a last column of positions.
func (in *input) position(next exec.Sink) exec.Sink {
	in.number, in.starts = &exec.Number{Next: next}, new(sync.Map)
	if !in.isFile {
		return in.number
	}
	in.number.Next = &exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		var start diag.Place
		var line int64 // of the latest row
		var lines column.Builder
		var out column.Batch
		return func(batch *column.Batch) error {
			last := len(batch.Columns) - 1
			first := column.Values[int64](batch.Columns[last])[0]
			if uint32(first) == 0 {
				start = batch.Locate(0)
				line = start.Line - 1
				in.starts.Store(first>>32, start)
			}
			if start.Row > 0 || start.Line == 0 {
				return push(batch)
			}
			positions := lines.Start(int64Field.Type, batch.Len)
			line = numberLines(column.Values[int64](positions), batch, line, first>>32<<32-start.Line)
			out = column.Batch{Len: batch.Len, Columns: append(append(out.Columns[:0], batch.Columns[:last]...), positions), Origin: batch.Origin}
			return push(&out)
		}
	}}
	return in.number
}

// numberLines sets each row's line, plus shift, given the line of the row before. It returns that of the last. Usually the
// rows take a line each, which the last one shows.
func numberLines(lines []int64, batch *column.Batch, line, shift int64) int64 {
	consecutive := batch.Locate(batch.Len-1).Line == line+int64(batch.Len)
	for i := range lines {
		if line++; !consecutive {
			line = max(line, batch.Locate(i).Line) // a blank line that is kept as a row has no place of its own
		}
		lines[i] = shift + line
	}
	return line
}

// placeOf returns where the row at a position was read, or else its number among the side's rows.
func (in *input) placeOf(position int64) diag.Place {
	stored, _ := in.starts.Load(position >> 32)
	switch start, _ := stored.(diag.Place); {
	case start.Row > 0:
		return diag.Place{Path: start.Path, Row: start.Row + int64(uint32(position))}
	case start.Line > 0:
		return diag.Place{Path: start.Path, Line: start.Line + int64(uint32(position))}
	}
	return diag.Place{Path: in.Name(), Row: in.number.Rows()(position) + 1}
}
