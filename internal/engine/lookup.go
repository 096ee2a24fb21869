package engine

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"weak"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/physical"
	"github.com/tenon/tenon/internal/spec"
)

// A lookup joins a table in memory to prepared ones, by keys alone. To plan a small one takes several times as long as to run it, so
// its plan is kept, and run again on the rows of later tables.
type lookup struct {
	engine *Engine
	joins  []spec.Join // from the last to the first, without their left sides
	rows   *spec.Values
	x      *Execution
	root   *physical.Step
	plan   string
}

// lookups are those that end in one prepared table, and are not now running. They are held weakly, since each refers to its other
// tables, which the program may have replaced.
type lookups struct {
	mutex sync.Mutex
	idle  []weak.Pointer[lookup]
}

// lookupOf returns nil unless a query is one. Untyped text is left out, since its spelling is bound into a plan, and so
// are large tables, whose size must be planned for.
func (e *Engine) lookupOf(query spec.Query) *lookup {
	const mostRows = 8 * column.BatchRows
	var joins []spec.Join
	for j, ok := query.(*spec.Join); ok; j, ok = query.(*spec.Join) {
		if right, _ := j.Right.(*spec.Values); right == nil || right.Kept == nil || j.Where.Text != "" || j.UnmatchedLeft != nil || j.UnmatchedRight != nil {
			return nil
		}
		joins, query = append(joins, *j), j.Left
		joins[len(joins)-1].Left = nil
	}
	rows, _ := query.(*spec.Values)
	if joins == nil || rows == nil || rows.Rows.Len > mostRows || e.settings.Progress != nil || e.settings.Device == spec.GPU || slices.ContainsFunc(rows.Schema, isSpelt) {
		return nil
	}
	return &lookup{engine: e, joins: joins, rows: rows}
}

func isSpelt(f column.Field) bool {
	return f.Type.Spelling != nil || slices.ContainsFunc(f.Type.Fields, isSpelt)
}

func (l *lookup) fits(other *lookup) bool {
	return l.engine == other.engine && slices.EqualFunc(l.rows.Schema, other.rows.Schema, func(a, b column.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) &&
		slices.EqualFunc(l.joins, other.joins, func(a, b spec.Join) bool {
			same := a.Right == b.Right && slices.Equal(a.Keys, b.Keys)
			a.Right, a.Keys, b.Right, b.Keys = nil, nil, nil, nil
			return same && reflect.DeepEqual(&a, &b)
		})
}

func (ls *lookups) take(wanted *lookup) *lookup {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	for i, idle := range slices.Backward(ls.idle) {
		if l := idle.Value(); l == nil || l.fits(wanted) {
			if ls.idle = slices.Delete(ls.idle, i, i+1); l != nil {
				return l
			}
		}
	}
	return nil
}

func (ls *lookups) put(l *lookup) {
	const most = 64
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	ls.idle = append(slices.Delete(ls.idle, 0, len(ls.idle)/most), weak.Make(l))
}

// prepare plans the lookup for any rows of its schema.
func (l *lookup) prepare(ctx context.Context) (err error) {
	env, err := l.engine.NewEnv(ctx)
	if err != nil {
		return err
	}
	defer env.Close()
	l.x, l.rows = NewExecution(env, false), &spec.Values{Schema: l.rows.Schema, Rows: l.rows.Rows, Varies: true}
	var query spec.Query = l.rows
	for _, j := range slices.Backward(l.joins) {
		j.Left = query
		query = &j
	}
	if l.root, err = l.x.Plan(ctx, query, optimize.Rows); err == nil {
		l.plan = l.x.Planner.Explain(l.root)
	}
	return err
}

// collect is Engine.Collect.
func (l *lookup) collect(ctx context.Context) (_ *spec.Values, report spec.Report, err error) {
	defer diag.Recover(&err)
	last, _ := l.joins[0].Right.(*spec.Values)
	rows, kept := l.rows.Rows, spec.KeptOf[lookups](last.Kept)
	if err = diag.CheckContext(ctx); err != nil {
		return nil, report, err
	} else if earlier := kept.take(l); earlier != nil {
		l = earlier
	} else if err = l.prepare(ctx); err != nil {
		return nil, report, err
	}
	x := l.x
	x.Env.Pool.Reopen()
	x.Env.Spilled.Store(0)
	l.rows.Rows = rows
	succeeded := false
	defer func() {
		x.Env.Close()
		if l.rows.Rows = nil; succeeded && !slices.ContainsFunc(x.Planner.Joins, func(j *physical.Join) bool { return j.Prepared == nil }) {
			kept.put(l)
		}
	}()
	sink := exec.NewCollect(x.Env, l.root.Schema(), int64(rows.Len))
	if err = x.Execute(ctx, l.root, l.root.Schema().Positions(), Once(sink)); err != nil {
		return nil, report, err
	}
	report = x.account(l.root)
	report.Plan, succeeded = l.plan, true
	return collected(l.root.Schema(), sink), report, nil
}
