package output

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec/write"
)

// This file has what the stages of a cluster must know of an output, and tell it.

// CheckOnCluster refuses a side output whose parts could each give a column another type. The others are to claim no order.
func (s *Set) CheckOnCluster() error {
	for _, out := range s.outputs {
		if out.order = nil; out.mayRepeat() {
			return diag.Errorf(diag.UsageError, "on a cluster, only the result's columns are given types, and %s needs them", out.format.Name).
				In(out.spec.Path).Hintf("write these rows as CSV, or declare every column with %v", opt.Types)
		}
	}
	return nil
}

// UntypedColumns returns those of its rows' columns that an output must find types for.
func (o *Output) UntypedColumns() (untyped []int) {
	for i, position := range o.incoming() {
		if t := o.schema[i].Type; t.Kind == column.Text && o.decided == nil {
			untyped = append(untyped, position)
			t.Spelling.Want()
		}
	}
	return untyped
}

// incoming returns the position among its rows' columns of each that the output writes.
func (o *Output) incoming() []int {
	if o.folder != nil {
		return o.folder.written
	}
	return o.schema.Positions()
}

// DecideBy gives text its types by the profiles of every task's rows, which has one for each of their columns.
func (o *Output) DecideBy(all []column.Profile) {
	var own []column.Profile
	for _, position := range o.incoming() {
		own = append(own, all[position])
	}
	o.typing = write.NewTyping(o.env(), o.schema, nil)
	o.typing.Assume(own)
	o.decide()
}

// Parts returns how many parts a folder has, and whether rows go to them by their hashes, and not in turn.
func (o *Output) Parts() (count int, hashed bool) { return o.folder.parts, len(o.folder.hashed) > 0 }

// PartAssigner returns one worker's way to find each row's part of a folder.
func (o *Output) PartAssigner() func(ctx context.Context, parts []int32, batch *column.Batch) error {
	hasher := &write.SparkParts{Env: o.env()}
	return func(ctx context.Context, parts []int32, batch *column.Batch) error {
		return o.folder.assign(ctx, hasher, parts, batch)
	}
}

// LeaveParts says which of a folder's parts other tasks write, so that this one makes no empty file for them.
func (o *Output) LeaveParts(isOthers func(part int) bool) { o.folder.othersPart = isOthers }
