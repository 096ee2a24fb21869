package join

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
)

// Builds are the build sides that joins have made of one table. Like the table, they lie outside any memory limit, and last until
// they are garbage.
type Builds struct {
	mutex sync.RWMutex
	sides []keptSide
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
	const mostSides = 8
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
	p.mutex.RLock()
	found := p.find(wanted, building.side)
	if p.mutex.RUnlock(); found != nil {
		return found, nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if found = p.find(wanted, building.side); found != nil || len(p.sides) == mostSides {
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
	p.sides = append(p.sides, wanted)
	runtime.AddCleanup(p.Builds, (*memory.Pool).Close, env.Pool)
	return built, nil
}

func (b *Builds) find(wanted keptSide, side *Side) *BuildSide {
	for _, kept := range b.sides {
		same := slices.Equal(kept.keys, wanted.keys) && slices.Equal(kept.payload, wanted.payload) && kept.side.NullsEqual == side.NullsEqual
		for i := 0; same && i < len(side.Rules); i++ {
			same = side.Rules[i].Options == kept.side.Rules[i].Options && side.Rules[i].Encodes(side.Schema[side.Keys[i]].Type, kept.side.Rules[i])
		}
		if same {
			return kept.BuildSide
		}
	}
	return nil
}
