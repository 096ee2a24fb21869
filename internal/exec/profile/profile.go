// Package profile has the operator that describes columns.
//
// The cells of one column in one group of rows are a series. A first pass counts each distinct cell of each series. A second reads
// each of those once, for all but the figures that need an order. Those come from the numbers and times, which it keeps.
package profile

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spec"
)

// Profile gives, for each distinct key and each other column of its input, the key and that column's figures.
type Profile struct {
	exec.Unary
	Env    exec.Env
	Keys   []int
	Fields column.Schema
	// IsFile says that the input's rows come straight from their files.
	IsFile bool
	// Report is that of the latest run.
	Report *spec.ProfileReport
}

// Schema implements exec.Operator.
func (n *Profile) Schema() column.Schema { return n.Fields }

// run is one run of the operator.
type run struct {
	*Profile
	input   column.Schema
	columns []int // that are described
	locator exec.Locator
	groups  groups
	// letters has what letters each column's cells have.
	letters []atomic.Uint64
	series  []*series
}

// seriesBytes is about what a series takes for one worker, or in the report.
const seriesBytes = 1 << 10

// Run implements exec.Operator.
func (n *Profile) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	r := &run{Profile: n, input: n.Input.Schema(), locator: exec.Locator{Input: n.Input.Name(), IsFile: n.IsFile}}
	r.columns = slices.DeleteFunc(r.input.Positions(), func(position int) bool { return slices.Contains(n.Keys, position) })
	r.letters = make([]atomic.Uint64, len(r.columns))
	r.groups = groups{env: n.Env, finder: group.NewFinder(n.Env.Pool, hash.New()), bytes: int64(len(r.columns) * seriesBytes * (n.Env.Settings.Threads + 1))}
	defer r.groups.release()
	typing := write.NewTyping(n.Env, r.input, nil)
	distinct, err := r.count(ctx, typing)
	defer distinct.Release()
	if err == nil {
		err = r.summarise(ctx, distinct)
	}
	if err != nil {
		return err
	}
	types, _ := typing.Decide()
	order := r.report(types)
	return exec.Run(ctx, n.Env, exec.Batches(r.batches(order), want.Columns), sink)
}

// report sets the operator's, and returns the groups' numbers in its order, which is that of their first rows.
func (r *run) report(types column.Schema) []int {
	order := column.Positions(0, len(r.groups.rows))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(r.groups.firsts[a], r.groups.firsts[b]) })
	r.Report = &spec.ProfileReport{Input: r.Input.Name(), By: r.input.Select(r.Keys).Names()}
	for _, g := range order {
		own := spec.GroupProfile{Rows: r.groups.rows[g]}
		for _, v := range r.keyOf(g) {
			own.Key = append(own.Key, string(column.AppendPrintable(nil, v, 0)))
		}
		for i, position := range r.columns {
			own.Columns = append(own.Columns, r.describe(cmp.Or(r.series[g*len(r.columns)+i], new(series)), types[position], own.Rows))
		}
		r.Report.Groups = append(r.Report.Groups, own)
	}
	return order
}

// keyOf returns a group's, until its next call.
func (r *run) keyOf(g int) []*column.Vector {
	if len(r.Keys) == 0 {
		return nil
	}
	return r.groups.finder.Keys(r.input.Select(r.Keys), g, g+1)
}

// batches returns the report as rows.
func (r *run) batches(order []int) []*column.Batch {
	out := make([]*column.Appender, len(r.Fields))
	for i, field := range r.Fields {
		out[i] = column.NewAppender(field.Type)
	}
	for i, g := range r.Report.Groups {
		key := r.keyOf(order[i])
		for _, c := range g.Columns {
			for k, v := range key {
				out[k].Row(v, 0)
			}
			appendFigures(out[len(key):], &c)
		}
	}
	all := &column.Batch{Len: out[0].Len()}
	for _, a := range out {
		all.Columns = append(all.Columns, a.Finish())
	}
	return (&spec.Values{Rows: all}).Batches(r.Env.Settings.BatchRows)
}

func appendFigures(out []*column.Appender, c *spec.ColumnProfile) {
	next := func() (a *column.Appender) {
		a, out = out[0], out[1:]
		return a
	}
	text := func(value string, known bool) {
		if a := next(); known {
			a.Bytes([]byte(value))
		} else {
			a.Null()
		}
	}
	float := func(value float64, known bool) {
		if a := next(); known {
			a.Word(math.Float64bits(value))
		} else {
			a.Null()
		}
	}
	text(c.Name, true)
	text(c.Type, true)
	next().Word(uint64(c.Nulls))
	next().Word(uint64(c.Distinct))
	for _, bound := range append(slices.Clip(c.Bounds), "", "")[:2] {
		text(bound, c.Bounds != nil)
	}
	float(c.Mean, c.Numbers > 0)
	float(c.Std, c.Numbers > 1)
	for _, quartile := range c.Quartiles {
		float(quartile, c.Numbers > 0)
	}
	list := next()
	for _, f := range c.Commonest {
		list.Child(0).Child(0).Bytes([]byte(f.Value))
		list.Child(0).Child(1).Word(uint64(f.Count))
		list.Child(0).Close()
	}
	list.Close()
	text(strings.Join(c.Remarks, "; "), c.Remarks != nil)
}

// groups numbers the distinct keys, for all workers.
type groups struct {
	env exec.Env
	// bytes is what each is charged for its series.
	bytes   int64
	charged atomic.Int64

	mutex        sync.Mutex
	finder       *group.Finder
	rows, firsts []int64
}

// find appends the group of each row to dst. With no keys, there is one and it appends nothing.
func (g *groups) find(dst []uint32, keys []*column.Vector, positions []int64) (_ []uint32, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(keys) == 0 {
		g.rows[0] += int64(len(positions))
		return dst, nil
	}
	found, err := g.finder.Find(keys, len(positions))
	if err = cmp.Or(err, g.grow(g.finder.Len())); err != nil {
		return dst, err
	}
	for i, number := range found {
		g.rows[number], g.firsts[number] = g.rows[number]+1, min(g.firsts[number], positions[i])
	}
	return append(dst, found...), nil
}

func (g *groups) charge(bytes int64, groups int) error {
	if err := g.env.Pool.Charge(bytes); err != nil {
		return diag.Errorf(diag.MemoryError, "the figures of %s do not fit in memory", diag.Count(int64(groups), "group")).
			Hintf("describe fewer groups or columns, or raise %v", opt.MemoryLimit)
	}
	g.charged.Add(bytes)
	return nil
}

func (g *groups) grow(n int) error {
	if err := g.charge(int64(n-len(g.rows))*g.bytes, n); err != nil {
		return err
	}
	for len(g.rows) < n {
		g.rows, g.firsts = append(g.rows, 0), append(g.firsts, math.MaxInt64)
	}
	return nil
}

func (g *groups) release() {
	g.finder.Release()
	_ = g.env.Pool.Charge(-g.charged.Load()) // which cannot fail
}
