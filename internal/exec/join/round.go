package join

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spill"
)

// inParts returns the run that joins the parts of a spilled build side.
//
// Each part gives its rows in the probe side's order, so they need only be merged. The probe side's columns that the join
// does not look at then go through no part: they are carried past in their order, and put back beside the merged rows.
func (r *run) inParts() *run {
	pieces, probe, build := *r, 1-r.Build, r.Build
	pieces.spilled = true
	if r.numbered {
		return &pieces
	}
	if pieces.merges = !r.Unordered && len(r.wanted) > 0; pieces.merges {
		needed := r.reading(probe, nil, false).columns
		pieces.wanted = slices.DeleteFunc(slices.Clone(r.wanted), func(c int) bool {
			from := r.From[c]
			return from[build] == exec.Absent && from[probe] != exec.Absent && !slices.Contains(needed, from[probe]) &&
				r.Sides[probe].Schema()[from[probe]].Type.Equal(r.Fields[c].Type)
		})
	}
	buildRowsAlone := r.Kind.Keeps(build == left) || r.Kind.LeftOnly() && build == left
	pieces.readings[probe] = r.reading(probe, pieces.wanted, pieces.merges || r.Sides[probe].Unmatched != nil)
	pieces.readings[build] = r.reading(build, pieces.wanted, pieces.merges && buildRowsAlone || r.Sides[build].Unmatched != nil)
	return &pieces
}

// round is some consecutive rows of the probe side, in the same parts as the build side.
type round struct {
	whole, pieces *run
	build         *buildParts
	to            targets

	sink    exec.Sink
	number  *exec.Number
	probes  *spill.OrderedPartitions
	carried []int                    // the result's columns that pieces does not make
	cargo   *spill.OrderedPartitions // of one part, with those columns

	users  atomic.Int32  // the morsels under way, and one more for as long as others may come
	fed    chan struct{} // closed once there are none
	once   sync.Once
	err    error
	joined atomic.Bool
}

func (r *run) newRound(pieces *run, build *buildParts, to targets) *round {
	probe := 1 - r.Build
	read, parted := r.readings[probe], pieces.readings[probe]
	d := &round{whole: r, pieces: pieces, build: build, to: to, fed: make(chan struct{})}
	d.users.Store(1)
	d.probes = parted.side.partitions(r.Env, build.hasher, len(build.parts))
	if d.sink = d.probes; r.numbered || parted.ordinal == exec.Absent {
		return d
	}
	sinks := exec.Tee{exec.Pick(column.Within(append(slices.Clip(read.columns), parted.ordinal), parted.columns), d.probes)}
	var positions []int
	for _, c := range r.wanted {
		if !slices.Contains(pieces.wanted, c) {
			d.carried, positions = append(d.carried, c), append(positions, r.From[c][probe])
		}
	}
	if d.carried != nil {
		d.cargo = spill.NewOrderedPartitions(r.Env, 1, func() spill.Route {
			return func(parts []uint32, _ *column.Batch) ([]uint64, error) { clear(parts); return nil, nil }
		})
		sinks = append(sinks, exec.Pick(column.Within(read.columns, positions), d.cargo))
	}
	d.number = &exec.Number{Next: sinks}
	d.sink = d.number
	return d
}

// taken returns about the rows so far, and their bytes.
func (d *round) taken() (rows, bytes int64) {
	rows, bytes = d.probes.Taken()
	if d.cargo != nil {
		_, more := d.cargo.Taken()
		bytes += more
	}
	return rows, bytes
}

func (d *round) leave() {
	if d.users.Add(-1) == 0 {
		close(d.fed)
	}
}

func (d *round) release() {
	if d.probes.Release(); d.cargo != nil {
		d.cargo.Release()
	}
}

// joinOnce joins the round and frees it, or waits for the call that does.
func (d *round) joinOnce(ctx context.Context, last bool) error {
	d.once.Do(func() {
		defer diag.Recover(&d.err)
		defer d.release()
		d.err = d.join(ctx, last)
		d.joined.Store(d.err == nil)
	})
	return d.err
}

func (d *round) join(ctx context.Context, last bool) error {
	r, to := d.pieces, d.to
	var merges [len(to)]*spill.Runs
	for i, schema := range r.mergedSchemas() {
		if to[i] != nil && schema != nil {
			merges[i] = spill.NewRuns(r.Env, schema, len(d.build.parts))
			to[i] = merges[i]
			defer merges[i].Release()
		}
	}
	err := r.joinParts(ctx, to, d.build, d.probes, last)
	if d.probes.Release(); err == nil && d.cargo != nil {
		err = d.cargo.Flush()
	}
	for i, merge := range merges {
		if merge == nil || err != nil {
			continue
		}
		if isResult := i == 0 || i == 3; isResult && d.cargo != nil {
			err = merge.Emit(ctx, d.unloading(d.to[i]))
		} else {
			err = merge.Emit(ctx, exec.WithoutLast(d.to[i]))
		}
		merge.Release()
	}
	return err
}

// mergedSchemas returns, for each target whose rows must be merged, their columns before the ordinals. The others have nil.
func (r *run) mergedSchemas() (schemas [len(targets{})]column.Schema) {
	if r.merges {
		schemas[0] = append(column.Schema{}, r.Fields.Select(r.wanted)...)
		schemas[3] = schemas[0]
	}
	for side := range r.Sides {
		if !r.numbered && r.Sides[side].Unmatched != nil {
			schemas[1+side] = append(column.Schema{}, r.Sides[side].Schema()...)
		}
	}
	return schemas
}

// unloading returns the step that makes the result of merged rows and their carried columns.
func (d *round) unloading(next exec.Sink) exec.Sink {
	r := d.whole
	have, from := slices.Concat(d.pieces.wanted, d.carried), make([]int, len(r.wanted))
	for i, c := range r.wanted {
		from[i] = slices.Index(have, c)
	}
	return d.cargo.Part(0).Fetch(r.Env, r.Fields.Select(d.carried), d.number.Rows(), exec.Pick(from, next))
}
