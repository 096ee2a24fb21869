package window

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	kernel "github.com/tenon/tenon/internal/kernel/window"
	"github.com/tenon/tenon/internal/memory"
)

// topTable is the partitions that one worker of a TopN has seen, and the best words of each.
type topTable struct {
	number  int64
	finder  *group.Finder
	leaders [2]kernel.Leaders // by reading

	// Once it has been merged into another table, it knows only its partitions' numbers there.
	parent  *topTable
	numbers []uint32

	cutoffs []uint64 // of all workers together, by partition; nil if the table was given up
}

// takeTable returns a table that has seen only earlier rows: an idle one if reuse allows, or else a new one.
func (t *TopN) takeTable(reuse bool) *topTable {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if n := len(t.idle); n > 0 && reuse {
		table := t.idle[n-1]
		t.idle = t.idle[:n-1]
		return table
	}
	hasher := hash.New()
	if t.env.Settings.CollideHashes {
		hasher = hash.Hasher{}
	}
	table := &topTable{number: int64(len(t.tables)), finder: group.NewFinder(t.env.Pool, hasher), leaders: [...]kernel.Leaders{t.leaders, t.leaders}}
	t.tables = append(t.tables, table)
	return table
}

// isFull leaves room for the tables to double, and to be merged into one.
func (t *TopN) isFull(table *topTable, reading int) bool {
	if t.env.Settings.ForceSpills {
		return table.finder.Len() > 3
	}
	size := int64(table.finder.Size()) + 8*int64(table.finder.Len())*int64(t.leaders.N*(reading+1))
	return size > min(1<<30, t.env.Pool.Limit()/16)/int64(t.env.Settings.Threads)
}

// settle merges the tables in pairs until one is left, and then gives its cutoffs to them all.
func (t *TopN) settle(ctx context.Context, reading int) error {
	pool, tables := t.env.Pool, slices.DeleteFunc(t.idle, func(table *topTable) bool { return table.finder.Len() == 0 })
	t.idle = nil
	for left := len(tables); left > 1; left -= left / 2 {
		err := exec.Parallel(ctx, t.env, left/2, func(i int) error { return t.merge(tables[i], tables[left-1-i], reading) })
		if err != nil {
			return err
		}
	}
	for _, table := range tables { // a parent comes before its children
		n := len(table.numbers)
		if table.parent == nil {
			n = table.finder.Len()
		}
		if err := memory.Extend(pool, &table.cutoffs, n); err != nil {
			return err
		}
		for partition := range table.cutoffs {
			if table.parent == nil {
				table.cutoffs[partition] = table.leaders[reading].Cutoff(uint32(partition))
			} else {
				table.cutoffs[partition] = table.parent.cutoffs[table.numbers[partition]]
			}
		}
		table.forget(pool)
	}
	return nil
}

func (t *TopN) merge(parent, child *topTable, reading int) error {
	pool, n, keys := t.env.Pool, child.finder.Len(), t.schema.Select(t.partition)
	if err := memory.Extend(pool, &child.numbers, n); err != nil {
		return err
	}
	for from, step := 0, t.env.Settings.BatchRows; from < n; from += step {
		to := min(from+step, n)
		numbers, err := parent.finder.Find(child.finder.Keys(keys, from, to), to-from)
		if err != nil {
			return err
		}
		copy(child.numbers[from:], numbers)
	}
	if err := parent.leaders[reading].Grow(pool, parent.finder.Len()); err != nil {
		return err
	}
	parent.leaders[reading].Merge(&child.leaders[reading], child.numbers)
	child.parent = parent
	child.forget(pool)
	return nil
}

// forget frees the keys and the words.
func (t *topTable) forget(pool *memory.Pool) {
	if t.finder != nil {
		t.finder.Release()
		t.finder = nil
	}
	for i := range t.leaders {
		t.leaders[i].Release(pool)
	}
}

func (t *topTable) release(pool *memory.Pool) {
	t.forget(pool)
	memory.Free(pool, t.numbers)
	memory.Free(pool, t.cutoffs)
	t.numbers, t.cutoffs = nil, nil
}
