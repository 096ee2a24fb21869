package join

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	kernel "github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Branch finds, among the rows with a join's keys, those that have further keys in common and whose coordinates are in range.
// Its lists are by side, and its coordinates are as kernel.Ranges lists them.
type Branch struct {
	Keys, Coordinates [2][]*expr.Expr
	Rules             [2][]key.Rule
	// Differs says that it finds the rows that do not have its one key in common. It then has no coordinates.
	Differs bool
}

// errOperand says that a row's keys or coordinates cannot be worked out.
var errOperand = errors.New("a search cannot take some row")

// branchSet is the indexes of some branches.
type branchSet struct {
	indexes  []*branchIndex
	side     int          // that probes
	operands []*expr.Expr // of that side
}

type branchIndex struct {
	Branch
	keys   *kernel.KeyStore
	index  *kernel.Index // nil if the branch has no keys
	ranges *kernel.Ranges

	// These have an entry for each row, for each coordinate, until the index is made.
	views       []column.View
	coordinates []column.Coordinate
	usable      column.Bitmap
}

// A branch's key begins with the leader of the join's own.
var leaderType = column.Of(column.Int32)

func (b *Branch) encoder(side int) *key.Encoder {
	rules, _ := key.Bind(leaderType, leaderType, key.Options{Derived: true})
	return key.NewEncoder(append(rules[:1:1], b.Rules[side]...), false)
}

// split returns the branch's own among the values of a side's operands, and the rest. Its keys follow leaders.
func (b *Branch) split(side int, leaders []uint32, values []*column.Vector, own *column.Builder) (keys, coordinates, rest []*column.Vector) {
	n, m := len(b.Keys[side]), len(b.Coordinates[side])
	if n > 0 {
		v := own.Start(leaderType, len(leaders))
		copy(column.Values[uint32](v), leaders)
		keys = append([]*column.Vector{v}, values[:n]...)
	}
	return keys, values[n : n+m], values[n+m:]
}

// index returns the indexes of some branches, or errOperand.
func (s *searcher) index(ctx context.Context, search *Search, branches []Branch) (*branchSet, error) {
	h, pool, n := s.build, s.build.env.Pool, s.build.Len()
	set := &branchSet{side: 1 - s.side, operands: search.operands(1-s.side, branches)}
	var leaders []uint32
	var err error
	if slices.ContainsFunc(branches, func(b Branch) bool { return b.Keys[s.side] != nil }) {
		if leaders, err = memory.Zeros[uint32](pool, n); err != nil {
			return nil, err
		}
		defer memory.Free(pool, leaders)
		h.index.Leaders(leaders)
	}
	for _, b := range branches {
		x := &branchIndex{Branch: b, keys: kernel.NewKeyStore(pool)}
		set.indexes, err = append(set.indexes, x), cmp.Or(err, x.allocate(pool, s.side, n))
		defer x.freeRows(pool)
	}
	const chunk = 64 * column.BatchRows // whole words of usable, so that workers share none
	operands := search.operands(s.side, branches)
	if err == nil {
		err = exec.Parallel(ctx, h.env, (n+chunk-1)/chunk, func(part int) error {
			return s.read(set, operands, leaders, part*chunk, min((part+1)*chunk, n))
		})
	}
	for i := 0; i < len(branches) && err == nil; i++ {
		err = set.indexes[i].finish(ctx, h, s.side)
	}
	if err != nil {
		set.release()
		return nil, err
	}
	return set, nil
}

func (x *branchIndex) allocate(pool *memory.Pool, side, n int) (err error) {
	coordinates := len(x.Coordinates[side])
	if x.Differs {
		coordinates = 1
	}
	if x.views, err = memory.Zeros[column.View](pool, n*min(len(x.Keys[side]), 1)); err != nil {
		return err
	}
	if x.coordinates, err = memory.Zeros[column.Coordinate](pool, n*coordinates); err != nil {
		return err
	}
	if x.usable, err = memory.Zeros[uint64](pool, column.BitmapWords(n)); err == nil {
		x.usable = x.usable.Filled(n)
	}
	return err
}

func (x *branchIndex) freeRows(pool *memory.Pool) {
	memory.Free(pool, x.views)
	memory.Free(pool, x.coordinates)
	memory.Free(pool, x.usable)
	x.views, x.coordinates, x.usable = nil, nil, nil
}

// read works out the keys and coordinates of some build rows.
func (s *searcher) read(set *branchSet, operands []*expr.Expr, leaders []uint32, from, to int) error {
	layout, width := s.layouts[s.side], 0
	for _, e := range operands {
		for _, position := range e.Columns() {
			width = max(width, slices.Index(layout, position)+1)
		}
	}
	unpacker, evaluator, values := s.build.rows.Unpacker(), expr.NewEvaluator(operands, layout), make([]*column.Vector, len(operands))
	encoders, keepers := make([]*key.Encoder, len(set.indexes)), make([]kernel.Keeper, len(set.indexes))
	for i, x := range set.indexes {
		encoders[i], keepers[i] = x.encoder(s.side), x.keys.Keeper()
	}
	var positions []uint32
	var own column.Builder
	for ; from < to; from += len(positions) {
		positions = gather.Range(positions, from, min(from+column.BatchRows, to))
		if evaluator.EvaluateAll(values, &column.Batch{Len: len(positions), Columns: unpacker.Unpack(positions, nil, width)}) != nil {
			return errOperand
		}
		rest, theirs := values, leaders[min(from, len(leaders)):min(from+len(positions), len(leaders))]
		for i, x := range set.indexes {
			var keys, coordinates []*column.Vector
			keys, coordinates, rest = x.split(s.side, theirs, rest, &own)
			for p, v := range coordinates {
				copy(x.coordinates[p*s.build.Len()+from:], column.Values[column.Coordinate](v))
				for row := range v.Valid.Zeros(len(positions)) {
					x.usable.Clear(from + row)
				}
			}
			if keys == nil {
				continue
			}
			encoded, err := encoders[i].Encode(keys)
			if err != nil {
				return errOperand
			}
			if _, err := keepers[i].Keep(x.views[from:from], encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish indexes what has been read.
func (x *branchIndex) finish(ctx context.Context, h *BuildSide, side int) (err error) {
	defer x.freeRows(h.env.Pool)
	n, threads, groups := h.Len(), h.env.Settings.Threads, h.index
	if x.Keys[side] != nil {
		hasher := hash.New()
		if h.env.Settings.CollideHashes {
			hasher = hash.Hasher{}
		}
		if err = x.keys.Append(x.views, nil); err != nil {
			return err
		}
		if x.index, err = kernel.NewIndex(ctx, x.keys, hasher, false, threads); err != nil {
			return err
		}
		if !x.Differs {
			groups = x.index
		} else if err := x.pointAtLeaders(h.env.Pool); err != nil {
			return err
		}
	}
	first := min(n, len(x.coordinates))
	ordered, err := kernel.NewOrdered(ctx, groups, x.coordinates[:first], x.usable, threads)
	if err != nil {
		return err
	}
	var seconds []column.Coordinate
	if len(x.Coordinates[side]) > 1 {
		seconds = x.coordinates[first:]
	}
	x.ranges, err = kernel.NewRanges(ordered, seconds)
	return err
}

// pointAtLeaders gives each row its key's leader as its coordinate, so that the rows that differ from a key lie on either side of it.
func (x *branchIndex) pointAtLeaders(pool *memory.Pool) error {
	leaders, err := memory.Zeros[uint32](pool, len(x.views))
	if err != nil {
		return err
	}
	defer memory.Free(pool, leaders)
	x.index.Leaders(leaders)
	for row, leader := range leaders {
		if x.coordinates[row].Whole = int64(leader); x.views[row].Len() == 0 {
			x.usable.Clear(row)
		}
	}
	return nil
}

func (s *branchSet) ranges() (all []*kernel.Ranges) {
	for _, x := range s.indexes {
		all = append(all, x.ranges)
	}
	return all
}

// release frees a set, which may be nil.
func (s *branchSet) release() {
	for i := 0; s != nil && i < len(s.indexes); i++ {
		x := s.indexes[i]
		if x.ranges != nil {
			x.ranges.Release()
		}
		if x.index != nil {
			x.index.Release()
		}
		x.keys.Release()
	}
}

// branchProbe searches a set for one worker.
type branchProbe struct {
	*branchSet
	*expr.Evaluator
	values  []*column.Vector
	finders []*kernel.Finder
	cursors []*kernel.Cursor // one for each branch, or two if it differs
	leaders column.Builder
	limits  [2]column.Builder
}

func (s *branchSet) probe(layout []int) *branchProbe {
	p := &branchProbe{branchSet: s, Evaluator: expr.NewEvaluator(s.operands, layout), values: make([]*column.Vector, len(s.operands))}
	p.finders = make([]*kernel.Finder, len(s.indexes))
	for i, x := range s.indexes {
		if p.cursors = append(p.cursors, x.ranges.Cursor()); x.Differs {
			p.cursors = append(p.cursors, x.ranges.Cursor())
		}
		if x.index != nil {
			p.finders[i] = x.index.Finder(x.encoder(s.side))
		}
	}
	return p
}

// seek sets the cursors to a batch whose rows' keys have found leaders.
func (p *branchProbe) seek(batch *column.Batch, leaders []uint32) (err error) {
	if err := p.EvaluateAll(p.values, batch); err != nil {
		return err
	}
	rest, cursors := p.values, p.cursors
	for i, x := range p.indexes {
		var keys, coordinates []*column.Vector
		keys, coordinates, rest = x.split(p.side, leaders, rest, &p.leaders)
		found := leaders
		if keys != nil {
			if found, _, err = p.finders[i].Find(keys); err != nil {
				return err
			}
		}
		if x.Differs {
			var nulls *column.Vector
			if !x.Rules[p.side][0].NullIsValue {
				nulls = keys[1]
			}
			p.seekOthers(cursors, leaders, found, nulls)
			cursors = cursors[1:]
		} else {
			cursors[0].Seek(found, coordinates)
		}
		cursors = cursors[1:]
	}
	return nil
}

// seekOthers sets two cursors to the rows before and after those with the keys that were found, except where nulls has a null.
func (p *branchProbe) seekOthers(cursors []*kernel.Cursor, leaders, found []uint32, nulls *column.Vector) {
	upper, lower := p.limits[0].Start(eval.CoordinateClass.Type(), len(found)), p.limits[1].Start(eval.CoordinateClass.Type(), len(found))
	uppers, lowers := column.Values[column.Coordinate](upper), column.Values[column.Coordinate](lower)
	for row, leader := range found {
		uppers[row], lowers[row] = column.Coordinate{Whole: int64(leader) - 1}, column.Coordinate{Whole: int64(leader) + 1}
		if nulls != nil && nulls.IsNull(row) {
			uppers[row].Whole, lowers[row].Whole = -1, math.MaxInt64
		}
	}
	cursors[0].Seek(leaders, []*column.Vector{upper})
	for row := range uppers {
		uppers[row].Whole = math.MaxInt64
	}
	cursors[1].Seek(leaders, []*column.Vector{upper, lower})
}
