package table

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// Index is a hash table over the keys of a right table. It is safe for concurrent use.
type Index struct {
	env   exec.Env
	keys  []spec.Key
	right join.Side

	mutex sync.RWMutex
	built *join.BuildSide // nil once closed
}

// NewIndex indexes a table in the memory of env's pool, which it takes over. With unique, a repeated key is an error.
func NewIndex(ctx context.Context, env exec.Env, right *Table, keys []spec.Key, nullsEqual, unique bool) (_ *Index, err error) {
	x := &Index{env: env, keys: keys}
	defer func() {
		if err != nil {
			env.Close()
		}
	}()
	if len(keys) == 0 {
		return nil, usagef("an index needs keys")
	}
	x.right = join.Side{Name: "right", Schema: right.Schema, NullsEqual: nullsEqual}
	for _, k := range keys {
		position, err := bind.Find(right, k.Right)
		if err != nil {
			return nil, err
		}
		t := right.Schema[position[0]].Type
		rules, err := key.Bind(t, t, key.Options{Type: k.Type, EmptyIsValue: true})
		if err != nil {
			return nil, usagef("column %q: %v", k.Right, err)
		}
		x.right.Keys, x.right.Rules = append(x.right.Keys, position[0]), append(x.right.Rules, rules[1])
	}
	right = numbered(right, "")
	x.right.Schema = right.Schema
	payload := []int{len(right.Schema) - 1}
	if unique { // to name the keys that repeat
		payload = append(payload, x.right.Keys...)
	}
	built, err := join.NewBuildSide(env, &x.right, payload)
	if err == nil {
		err = exec.Run(ctx, env, exec.Batches(right.Batches(env.Settings.BatchRows), right.Schema.Positions()), built)
	}
	if err == nil {
		err = built.Index(ctx)
	}
	if err == nil && unique {
		err = built.CheckUnique(&spec.Join{Validate: spec.ManyToOne}, false)
	}
	if err != nil {
		return nil, err
	}
	x.built = built
	return x, nil
}

// Close frees the index, once the joins that are under way have ended.
func (x *Index) Close() {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.built = nil
	x.env.Close()
}

// side returns a left table as it probes the index.
func (x *Index) side(left *Table) (*join.Side, error) {
	side := &join.Side{Name: "left", Schema: left.Schema, NullsEqual: x.right.NullsEqual}
	for i, k := range x.keys {
		position, err := bind.Find(left, k.Left)
		if err != nil {
			return nil, err
		}
		own, built := left.Schema[position[0]].Type, x.right.Schema[x.right.Keys[i]].Type
		rules, err := key.Bind(own, built, key.Options{Type: k.Type, EmptyIsValue: true})
		if err != nil || !rules[1].Encodes(built, x.right.Rules[i]) {
			return nil, usagef("column %q is %s, and the index has %s", k.Left, own, built).Hintf("give the key a Type that both compare as")
		}
		side.Keys, side.Rules = append(side.Keys, position[0]), append(side.Rules, rules[0])
	}
	return side, nil
}

// Join returns the number of rows in a join of left with the index's table and, unless only counted, their maps.
func (x *Index) Join(ctx context.Context, left *Table, kind spec.JoinKind, counted bool) (_ Maps, rows int64, err error) {
	defer diag.Recover(&err)
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	if x.built == nil {
		return Maps{}, 0, usagef("the index has been closed")
	}
	side, err := x.side(left)
	if err = cmp.Or(ctx.Err(), bind.CheckJoin(&spec.Join{Kind: kind}), err); err != nil {
		return Maps{}, 0, err
	}
	stage := &join.Prober{Kind: kind, Probe: side, Build: x.built, Admitted: new(atomic.Int64), Next: new(exec.Count)}
	var collected *exec.Collect
	if !counted {
		left = numbered(left, "")
		number := column.Field{Type: column.Of(column.Int64)}
		stage.Columns = []join.Column{{Field: number, Probe: len(left.Schema) - 1, Build: exec.Absent}}
		if kind != spec.Semi && kind != spec.Anti {
			stage.Columns, stage.Fetched = append(stage.Columns, join.Column{Field: number, Probe: exec.Absent}), 1
		}
		collected = exec.NewCollect(x.env, column.Schema{number, number}[:len(stage.Columns)], int64(left.Rows.Len))
		stage.Next = collected
	}
	if err := stage.Start(ctx); err != nil {
		return Maps{}, 0, err
	}
	defer stage.Release()
	err = exec.Run(ctx, x.env, exec.Batches(left.Batches(x.env.Settings.BatchRows), left.Schema.Positions()), stage)
	report, matched := stage.Account()
	if err == nil {
		err = stage.Finish(ctx, matched)
	}
	if err != nil || counted {
		return Maps{}, report.Rows, err
	}
	lists := indicesIn(collected.Batch())
	maps := Maps{lists[0], append(lists, nil)[1]}
	if kind == spec.Right {
		maps = maps.inRightOrder(x.built.Len())
	}
	return maps, report.Rows, nil
}

// inRightOrder sorts maps in which every entry has a right row, stably.
func (m Maps) inRightOrder(rightRows int) Maps {
	starts := make([]int, rightRows+1)
	for _, row := range m.Right {
		starts[row+1]++
	}
	for row := range rightRows {
		starts[row+1] += starts[row]
	}
	sorted := Maps{make([]int64, len(m.Left)), make([]int64, len(m.Left))}
	for i, row := range m.Right {
		sorted.Left[starts[row]], sorted.Right[starts[row]] = m.Left[i], row
		starts[row]++
	}
	return sorted
}
