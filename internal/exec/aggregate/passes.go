package aggregate

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/stream"
	"github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/expr/aggregates"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/reshape"
	frames "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// A count of distinct values or a quantile has no small state. So the operands are kept in a buffer, and a further pass
// groups or sorts them, within the memory limit, and gives what is left to a function that does have one.

type pass interface {
	run(ctx context.Context, rows *laterRows) error
}

// laterRows are a group's operands, and the groups that they have already made.
type laterRows struct {
	env    exec.Env
	buffer *spill.Buffer
	schema column.Schema
	keys   int
	groups *Groups
}

// read pushes the keys and one operand.
func (r *laterRows) read(ctx context.Context, operand int, sink exec.Sink) error {
	return exec.Run(ctx, r.env, r.buffer.Source(0, r.buffer.Len()), exec.Pick(append(column.Positions(0, r.keys), operand), sink))
}

// feed returns the sink for rows that begin with the keys, end in an ordinal, and have some functions' arguments.
func (r *laterRows) feed(args map[int][]int) exec.Sink {
	return r.groups.Feed(group.Rows{Keys: column.Positions(0, r.keys), Args: args, Late: true})
}

// withValues returns the sink that keeps the rows that have a value at a position.
func withValues(position int, next exec.Sink) exec.Sink {
	return exec.Keep(func(batch *column.Batch, row int) bool { return !batch.Columns[position].IsNull(row) }, next)
}

// quantilePass gives one operand to its quantiles. If all its values might not fit, it sorts them, and gives each only its result.
type quantilePass struct {
	operand   int
	functions []int
	quantiles []kernel.Quantile
}

// valuesFit reports whether quantiles can keep so many values, should they all be of one group.
func valuesFit(env exec.Env, values int64) bool {
	const valueBytes, mostValues = 128, 64 << 20 // with its copies, as a group grows and is merged
	return values <= min(mostValues, env.Pool.Limit()/valueBytes) && !env.Settings.ForceSpills
}

func (p *program) quantile(c aggregates.Call) int {
	if p.ExactRows > 0 && valuesFit(p.Env, p.ExactRows*int64(len(p.Calls))) {
		return p.feed(c.Label, c.Quantile.Function(), c.Args[0])
	}
	operand := p.operands.Add(c.Args[0])
	sorted := p.quantiles[operand]
	if sorted == nil {
		sorted = &quantilePass{operand: operand}
		p.quantiles[operand], p.passes = sorted, append(p.passes, sorted)
	}
	number := p.add(c.Label, c.Quantile.Function())
	sorted.functions, sorted.quantiles = append(sorted.functions, number), append(sorted.quantiles, c.Quantile)
	return number
}

func (p *quantilePass) run(ctx context.Context, rows *laterRows) error {
	value, args := rows.keys+1, map[int][]int{}
	if valuesFit(rows.env, rows.buffer.Len()*int64(len(p.functions))) {
		for _, function := range p.functions {
			args[function] = []int{rows.keys}
		}
		return rows.read(ctx, p.operand, &exec.Number{Next: rows.feed(args)})
	}
	// A page has the ordinal, the keys and the value. What is fed has the keys, the quantiles and the ordinal.
	w := frames.Spec{Partition: key.ByBytes(column.Positions(1, value)), Order: []key.SortKey{{Position: value}}}
	for i, q := range p.quantiles {
		w.Functions, args[p.functions[i]] = append(w.Functions, frames.PartitionQuantile(value, q)), []int{rows.keys + i}
	}
	schema := slices.Concat(column.Schema{exec.OrdinalField}, rows.schema[:rows.keys], rows.schema[p.operand:][:1])
	sorted := window.NewEvaluator(rows.env, schema, w, make([]aggregates.Label, len(args)), rows.buffer.Len())
	defer sorted.Release()
	numbered := &exec.Number{Next: exec.Pick(append([]int{value}, column.Positions(0, value)...), sorted)}
	if err := rows.read(ctx, p.operand, withValues(rows.keys, numbered)); err != nil {
		return err
	}
	fed := slices.Concat(column.Positions(1, value), column.Positions(value+1, value+1+len(args)), []int{0})
	return sorted.Emit(ctx, withValues(value+1, exec.Pick(fed, rows.feed(args))))
}

// collectPass takes an operand's lists apart, or finds its distinct values, or both.
type collectPass struct {
	aggregates.Collecting
	operand, function int
	value             column.Field
	label             aggregates.Label
}

func (p *program) collect(c aggregates.Call) int {
	how, fields := c.Collecting, c.Collecting.Fields(c.Args[0].Type)
	if !how.Distinct && !how.Nested {
		return p.feed(c.Label, kernel.List(fields, how.SkipNulls), c.Args[0])
	}
	f := kernel.List(fields, false)
	if how.Counted {
		f = kernel.Count()
	}
	pass := &collectPass{Collecting: how, operand: p.operands.Add(c.Args[0]), function: p.add(c.Label, f), value: fields[0], label: c.Label}
	p.passes = append(p.passes, pass)
	return pass.function
}

func (p *collectPass) run(ctx context.Context, rows *laterRows) error {
	value := rows.keys
	if !p.Distinct {
		return p.read(ctx, rows, rows.feed(map[int][]int{p.function: {value}}))
	}
	keys, inner := append(rows.schema[:value:value], p.value), group.Rows{Keys: column.Positions(0, value+1)}
	apart := p.NullsApart || p.NaNsApart
	if apart {
		keys, inner.Keys = append(keys, exec.OrdinalField), append(inner.Keys, value+1)
	}
	functions, args := []kernel.Function{kernel.Count()}, []int{value, len(keys)}
	switch {
	case p.Tallied && p.Nested:
		functions[0], inner.Args = kernel.Sum(column.Of(column.Int64)), map[int][]int{0: {value + 1}}
	case p.Tallied:
		inner.Args = map[int][]int{0: {}}
	case p.Counted:
		functions, args = nil, nil
	default:
		functions, args = nil, args[:1]
	}
	distinct := NewGroups(rows.env, keys, functions, []aggregates.Label{p.label})
	defer distinct.Release()
	sink := distinct.Feed(inner)
	if apart {
		sink = setApart(func(batch *column.Batch, row int) bool {
			return key.Apart(batch.Columns[value], row, p.NullsApart, p.NaNsApart)
		}, sink)
	}
	if err := p.read(ctx, rows, sink); err != nil {
		return err
	}
	return distinct.Emit(ctx, rows.feed(map[int][]int{p.function: args}))
}

// read pushes the keys, each value, its count if it has one, and an ordinal.
func (p *collectPass) read(ctx context.Context, rows *laterRows, next exec.Sink) error {
	value := rows.keys
	var sink exec.Sink = &exec.Number{Next: next}
	if p.SkipNulls {
		sink = withValues(value, sink)
	}
	if p.Nested && p.Tallied {
		sink = withValues(value, exec.Rearrange(func(dst, columns []*column.Vector) []*column.Vector {
			return append(append(dst, columns[:value]...), columns[value].Children...)
		}, sink))
	}
	if p.Nested {
		sink = stream.Exploding(reshape.Exploder{Limit: rows.env.Settings.BatchRows}, value, nil, exec.Pick(append(column.Positions(0, value), value+2), sink))
	}
	return rows.read(ctx, p.operand, sink)
}

// setApart returns the sink that puts one more key column before the ordinal, which is last. It is null, but has the
// ordinal in the rows that meet a test, so that those equal no other.
func setApart(test func(batch *column.Batch, row int) bool, next exec.Sink) exec.Sink {
	return &exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		var b column.Builder
		return func(batch *column.Batch) error {
			last := len(batch.Columns) - 1
			apart := b.StartCopy(batch.Columns[last])
			for row := range batch.Len {
				if !test(batch, row) {
					b.SetNull(row)
				}
			}
			return push(&column.Batch{Len: batch.Len, Columns: slices.Insert(slices.Clone(batch.Columns), last, apart)})
		}
	}}
}
