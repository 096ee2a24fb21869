package aggregate

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	kernel "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/group"
)

// program is an aggregate's calls as the functions of kernels.
type program struct {
	*Aggregate
	operands  aggregates.Operands // the keys come first
	functions []kernel.Function
	labels    []aggregates.Label
	args      map[int][]int // by function, for those that take the rows as they come
	numbers   []int         // the groups' columns whose values are ordinals, until they are made row numbers
	// The other functions get their rows from a pass of their own.
	passes    []pass
	quantiles map[int]*quantilePass // by operand
	// results has where each column is among those of the groups, and then where the ordinals are that order them.
	results []result
}

// result is a column, or a member of it.
type result struct{ column, member int }

const (
	// ordinalArg stands for the ordinal among the positions of operands. As an expression, that is nil.
	ordinalArg  = -1
	wholeColumn = -1
)

func (n *Aggregate) compile() *program {
	p := &program{Aggregate: n, args: map[int][]int{}, quantiles: map[int]*quantilePass{}}
	input := n.Input.Schema()
	for i, position := range n.Keys {
		p.operands.Append(expr.Reference(position, input[position]))
		p.results = append(p.results, result{i, wholeColumn})
	}
	// The values of a first or a last row are picked together, by the position of that row.
	ends := map[int64][]int{}
	for _, c := range n.Calls {
		if c.Kind == aggregates.Nth && !c.IgnoreNulls && (c.Position == 0 || c.Position == -1) {
			ends[c.Position], p.results = append(ends[c.Position], len(p.results)), append(p.results, result{})
		} else {
			p.results = append(p.results, result{len(n.Keys) + p.call(c), wholeColumn})
		}
	}
	if n.ByLastRow {
		ends[-1] = append(ends[-1], len(p.results))
	}
	p.results = append(p.results, result{})
	p.pickTogether(ends[0], false)
	if p.pickTogether(ends[-1], true); !n.ByLastRow {
		p.results[len(n.Fields)] = result{len(n.Keys) + len(p.functions), wholeColumn}
	}
	return p
}

// assume tells the functions the Kinds, which may come with the rows.
func (p *program) assume() {
	assumed := p.Kinds
	for _, f := range p.functions {
		if f.Kinds != nil && len(assumed) > 0 {
			f.Kinds.Or(uint32(assumed[0]))
			assumed = assumed[1:]
		}
	}
}

func (p *program) pickTogether(columns []int, last bool) {
	if columns == nil {
		return
	}
	var label aggregates.Label
	args := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		if c < len(p.Fields) {
			call := p.Calls[c-len(p.Keys)]
			args[i], label = call.Args[0], cmp.Or(label, call.Label)
		}
	}
	picked := len(p.Keys) + p.feed(label, kernel.Pick(fieldsOf(args...), kernel.Choice{Last: last}, false), args...)
	for member, c := range columns {
		if p.results[c] = (result{picked, member}); len(columns) == 1 {
			p.results[c].member = wholeColumn
		}
	}
}

// call adds the function for a call, and returns its number.
func (p *program) call(c aggregates.Call) int {
	switch c.Kind {
	case aggregates.Count:
		return p.feed(c.Label, kernel.Count(), c.Args...)
	case aggregates.Fold:
		return p.feed(c.Label, c.Fold, c.Args...)
	case aggregates.Pick:
		return p.feed(c.Label, kernel.Pick(fieldsOf(c.Args[0]), kernel.Choice{By: &c.Order}, c.OrdersText()), c.Args...)
	case aggregates.Locate:
		choice := kernel.Choice{Last: c.Position < 0}
		if len(c.Args) > 0 {
			choice.By = &c.Order
		}
		p.numbers = append(p.numbers, len(p.Keys)+len(p.functions))
		return p.feed(c.Label, kernel.Pick(fieldsOf(nil), choice, c.OrdersText()), append([]*expr.Expr{nil}, c.Args...)...)
	case aggregates.Quantile:
		return p.quantile(c)
	case aggregates.Collect:
		return p.collect(c)
	}
	fields := fieldsOf(c.Args...)
	if c.Position == 0 || c.Position == -1 {
		return p.feed(c.Label, kernel.Pick(fields, kernel.Choice{Last: c.Position < 0, SkipNulls: c.IgnoreNulls}, false), c.Args...)
	}
	return p.feed(c.Label, kernel.Nth(fields[0], int(c.Position), c.IgnoreNulls), c.Args...)
}

func fieldsOf(args ...*expr.Expr) column.Schema {
	fields := slices.Repeat(column.Schema{exec.OrdinalField}, len(args))
	for i, e := range args {
		if e != nil {
			fields[i] = column.Field{Type: e.Type}
		}
	}
	return fields
}

func (p *program) add(label aggregates.Label, f kernel.Function) int {
	p.functions, p.labels = append(p.functions, f), append(p.labels, label)
	return len(p.functions) - 1
}

// feed adds a function of the rows as they come.
func (p *program) feed(label aggregates.Label, f kernel.Function, args ...*expr.Expr) int {
	number := p.add(label, f)
	p.args[number] = slices.Repeat([]int{ordinalArg}, len(args))
	for i, arg := range args {
		if arg != nil {
			p.args[number][i] = p.operands.Add(arg)
		}
	}
	return number
}

func (p *program) newGroups() *Groups {
	return NewGroups(p.Env, p.Fields[:len(p.Keys)], p.functions, p.labels)
}

// rows says what batches of the operands and an ordinal are to the functions.
func (p *program) rows() group.Rows {
	rows := group.Rows{Keys: column.Positions(0, len(p.Keys)), Args: map[int][]int{}}
	for function, args := range p.args {
		rows.Args[function] = slices.Clone(args)
		if at := slices.Index(args, ordinalArg); at >= 0 {
			rows.Args[function][at] = len(p.operands.List)
		}
	}
	return rows
}

// arrange returns the sink that turns groups into some of the results.
func (p *program) arrange(wanted []int, next exec.Sink) exec.Sink {
	return exec.Rearrange(func(dst, columns []*column.Vector) []*column.Vector {
		for _, c := range wanted {
			v := columns[p.results[c].column]
			if member := p.results[c].member; member != wholeColumn {
				v = v.Children[member]
			}
			dst = append(dst, v)
		}
		return dst
	}, next)
}
