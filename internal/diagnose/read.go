package diagnose

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/physical"
)

// input is one side, and the way back from a row's position to its place.
type input struct {
	*physical.Step
	*exec.Locator
	keys []int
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
		return in.Run(ctx, exec.Request{Columns: columns}, exec.Pick(order, cells.watch(side, c.given.rules[side], in.Sink(next))))
	})
	c.given.suspected, c.rounded = cells.suspected(), cells.rounded(c.given.width())
	return err
}
