package plan

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	execaggregate "github.com/tenon/tenon/internal/exec/aggregate"
	execwindow "github.com/tenon/tenon/internal/exec/window"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/spill"
)

// A count of distinct values or a quantile has no small state. So the operands are kept on a tape, and a further pass
// groups or sorts them, within the memory limit, and gives what is left to a function that does have one.

type pass interface {
	run(ctx context.Context, rows *laterRows) error
}

// laterRows are a group's operands, and the groups that they have already made.
type laterRows struct {
	env    exec.Env
	tape   *spill.Buffer
	schema column.Schema
	keys   int
	groups *execaggregate.Groups
}

// read pushes the keys and one operand.
func (r *laterRows) read(ctx context.Context, operand int, sink exec.Sink) error {
	return exec.Run(ctx, r.env, r.tape.Source(0, r.tape.Len()), exec.Pick(append(column.Positions(0, r.keys), operand), sink))
}

// feed returns the sink for rows that begin with the keys, end in an ordinal, and have some functions' arguments.
func (r *laterRows) feed(args map[int][]int) exec.Sink {
	return r.groups.Feed(group.Rows{Keys: column.Positions(0, r.keys), Args: args, Late: true})
}

// withValues returns the stage that keeps the rows that have a value at a position.
func withValues(position int, next exec.Sink) exec.Sink {
	return exec.Keep(func(batch *column.Batch, row int) bool { return !batch.Columns[position].IsNull(row) }, next)
}

// quantilePass sorts one operand, for any number of its quantiles.
type quantilePass struct {
	operand   int
	functions []int
	quantiles []aggregate.Quantile
}

func (n *groupNode) quantile(c expr.Call, floats *expr.Expr, q aggregate.Quantile) *expr.Expr {
	position, isColumn := c.Args[0].Column()
	p := n.quantiles[position]
	if p == nil || !isColumn {
		p = &quantilePass{operand: n.operands.add(floats)}
		n.quantiles[position], n.passes = p, append(n.passes, p)
	}
	number, result := n.add(labelOf(c), aggregate.Pick(fieldOf(floats), aggregate.Choice{}, false))
	p.functions, p.quantiles = append(p.functions, number), append(p.quantiles, q)
	return result
}

func (p *quantilePass) run(ctx context.Context, rows *laterRows) error {
	// A page has the ordinal, the keys and the value. What is fed has the keys, the quantiles and the ordinal.
	value, args := rows.keys+1, map[int][]int{}
	w := window.Spec{Partition: partitionKeys(column.Positions(1, value)), Order: []key.SortKey{{Position: value}}}
	for i, q := range p.quantiles {
		w.Functions, args[p.functions[i]] = append(w.Functions, window.PartitionQuantile(value, q)), []int{rows.keys + i}
	}
	schema := slices.Concat(column.Schema{ordinalField}, rows.schema[:rows.keys], rows.schema[p.operand:][:1])
	sorted := execwindow.NewEvaluator(rows.env, schema, w, make([]execaggregate.Label, len(args)), rows.tape.Len())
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
	collecting
	operand, function int
	value             column.Field
	label             execaggregate.Label
}

func (n *groupNode) collect(c expr.Call, how collecting) (*expr.Expr, error) {
	arg := c.Args[0]
	n.followsOrder = n.followsOrder || !how.counted
	if !how.Distinct && !how.nested {
		return n.measure(labelOf(c), aggregate.List(fieldOf(arg), how.SkipNulls), arg), nil
	}
	p := &collectPass{collecting: how, operand: n.operands.add(arg), value: column.Field{Name: "value", Type: arg.Type}, label: labelOf(c)}
	if how.nested {
		if p.value.Type = arg.Type.Element(); how.tallied {
			p.value.Type = p.value.Type.Fields[0].Type
		}
	}
	f := aggregate.List(column.Schema{p.value}, false)
	if how.counted {
		f = aggregate.Count()
	} else if how.tallied {
		f = aggregate.List(column.Schema{p.value, {Name: "count", Type: column.Of(column.Int64)}}, false)
	}
	var result *expr.Expr
	p.function, result = n.add(p.label, f)
	n.passes = append(n.passes, p)
	return result, nil
}

func (p *collectPass) run(ctx context.Context, rows *laterRows) error {
	value := rows.keys
	if !p.Distinct {
		return p.read(ctx, rows, rows.feed(map[int][]int{p.function: {value}}))
	}
	keys, inner := append(rows.schema[:value:value], p.value), group.Rows{Keys: column.Positions(0, value+1)}
	apart := p.NullsApart || p.NaNsApart
	if apart {
		keys, inner.Keys = append(keys, ordinalField), append(inner.Keys, value+1)
	}
	functions, args := []aggregate.Function{aggregate.Count()}, []int{value, len(keys)}
	switch {
	case p.tallied && p.nested:
		functions[0], inner.Args = aggregate.Sum(column.Of(column.Int64)), map[int][]int{0: {value + 1}}
	case p.tallied:
		inner.Args = map[int][]int{0: {}}
	case p.counted:
		functions, args = nil, nil
	default:
		functions, args = nil, args[:1]
	}
	distinct := execaggregate.NewGroups(rows.env, keys, functions, []execaggregate.Label{p.label})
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
	if p.nested && p.tallied {
		sink = withValues(value, exec.Rearrange(func(dst, columns []*column.Vector) []*column.Vector {
			return append(append(dst, columns[:value]...), columns[value].Children...)
		}, sink))
	}
	if p.nested {
		sink = exploding(reshape.Exploder{Limit: rows.env.Settings.BatchRows}, value, nil, exec.Pick(append(column.Positions(0, value), value+2), sink))
	}
	return rows.read(ctx, p.operand, sink)
}

// setApart returns the stage that puts one more key column before the ordinal, which is last. It is null, but has the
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
