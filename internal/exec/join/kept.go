package join

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Builds are the build sides that joins have made of one table. Like the table, they lie outside any memory limit, and last until
// they are garbage.
type Builds struct {
	building sync.Mutex // which those who find their side need not wait for
	sides    [8]atomic.Pointer[keptSide]
}

// keptSide knows its columns by their positions in the table.
type keptSide struct {
	*BuildSide
	keys, payload []int
}

// Prepared is a join's right side, which is a table that keeps its build sides.
type Prepared struct {
	*Builds
	// Positions has where each of the side's columns is in the table.
	Positions []int
}

// CanKeep reports whether the join's build side depends on nothing but the right side's rows.
func (n *Join) CanKeep() bool {
	s := &n.Sides[right]
	return n.Build == right && n.Merge == nil && n.Keyed && !n.Loops && n.Similar == nil && n.CheckBuild == nil && n.Env.Device == nil && s.Hidden == nil &&
		!slices.ContainsFunc(s.Rules, key.Rule.Remembers)
}

// keptBuild returns the build side, indexed, or nil if it is not one to keep.
func (r *run) keptBuild(ctx context.Context) (*BuildSide, error) {

	p, building := r.Prepared, r.readings[right]
	if p == nil || building.ordinal != exec.Absent || r.rest != nil {
		return nil, nil
	}
	wanted := keptSide{}
	for _, position := range r.Sides[right].Keys {
		wanted.keys = append(wanted.keys, p.Positions[position])
	}
	for _, position := range building.payload {
		wanted.payload = append(wanted.payload, p.Positions[position])
	}
	if found, _ := p.find(wanted, building.side); found != nil {
		return found, nil
	}
	p.building.Lock()
	defer p.building.Unlock()
	found, free := p.find(wanted, building.side)
	if free == nil {
		return found, nil
	}
	env := r.Env
	env.Pool = memory.NewPool(memory.NewBudget(math.MaxInt64 / 4))
	built, err := r.newBuildSide(env)
	if err == nil {
		err = building.node.Run(ctx, exec.Request{Columns: building.columns}, built)
	}
	if err == nil {
		err = built.Index(ctx)
	}
	if wanted.BuildSide = built; err != nil {
		env.Pool.Close()
		return nil, err
	}
	free.Store(new(wanted))
	runtime.AddCleanup(p.Builds, (*memory.Pool).Close, env.Pool)
	return built, nil
}

// find returns the side if it is kept, or else a free place for it, if there is one.
func (b *Builds) find(wanted keptSide, side *Side) (*BuildSide, *atomic.Pointer[keptSide]) {
	for place := range b.sides {
		kept := b.sides[place].Load()
		if kept == nil {
			return nil, &b.sides[place]
		}
		same := slices.Equal(kept.keys, wanted.keys) && slices.Equal(kept.payload, wanted.payload) && kept.side.NullsEqual == side.NullsEqual
		for i := 0; same && i < len(side.Rules); i++ {
			same = side.Rules[i].Options == kept.side.Rules[i].Options && side.Rules[i].Encodes(side.Schema[side.Keys[i]].Type, kept.side.Rules[i])
		}
		if same {
			return kept.BuildSide, nil
		}
	}
	return nil, nil
}
