package join

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// Tally accounts for the probes of an index, without making their pairs. Each worker keeps one, and they are merged.
type Tally struct {
	ProbeRows, ProbeMatched int64

	index *Index
	// By leader: found at all, and found more than once. The second matters only where keys repeat.
	found, foundAgain column.Bitmap
}

// Tally returns an empty tally.
func (x *Index) Tally() (*Tally, error) {
	words := column.BitmapWords(x.Len() + 1) // the extra bit takes the misses
	bits, err := memory.Zeros[uint64](x.keys.pool, 2*words)
	if err != nil {
		return nil, err
	}
	return &Tally{index: x, found: bits[:words], foundAgain: bits[words:]}, nil
}

// Add records a batch of probes, and returns how many found a match and how many pairs they make.
func (t *Tally) Add(leaders []uint32) (matched, pairs int) {
	if t.index.Unique() {
		miss := uint32(t.index.Len())
		for _, leader := range leaders {
			t.found.Set(int(min(leader, miss)))
			matched += int(isFound(leader))
		}
		pairs = matched
	} else {
		for _, leader := range leaders {
			if leader != None {
				if t.index.repeated.Get(int(leader)) {
					t.foundAgain[leader/64] |= t.found[leader/64] & (1 << (leader % 64))
					pairs += len(t.index.Group(leader)) - 1
				}
				t.found.Set(int(leader))
				matched, pairs = matched+1, pairs+1
			}
		}
	}
	t.AddProbes(len(leaders), matched)
	return matched, pairs
}

// AddPairs records matches one by one, for a join that is not settled by its keys. AddProbes must count their probe rows.
func (t *Tally) AddPairs(pairs *Pairs) {
	for _, row := range pairs.Build {
		t.found.Set(int(row))
	}
}

// AddProbes counts probe rows.
func (t *Tally) AddProbes(rows, matched int) {
	t.ProbeRows += int64(rows)
	t.ProbeMatched += int64(matched)
}

// Absorb adds other to t, and frees it.
func (t *Tally) Absorb(other *Tally) {
	t.ProbeRows += other.ProbeRows
	t.ProbeMatched += other.ProbeMatched
	for w, word := range other.found {
		t.foundAgain[w] |= other.foundAgain[w] | t.found[w]&word
		t.found[w] |= word
	}
	other.Release()
}

// Finish ends the tally. It returns a bit for each build row that has a match, valid until Release, and whether any key
// that matched repeats on both sides. byPairs says that the tally was kept with AddPairs, which does not tell that.
func (t *Tally) Finish(byPairs bool) (matched column.Bitmap, manyToMany bool) {
	if t.index.Unique() || byPairs {
		return t.found, false
	}
	for leader := range t.index.Len() {
		if group := t.index.Group(uint32(leader)); len(group) > 1 && t.found.Get(leader) {
			manyToMany = manyToMany || t.foundAgain.Get(leader)
			for _, row := range group {
				t.found.Set(int(row))
			}
		}
	}
	return t.found, manyToMany
}

// Release frees the tally.
func (t *Tally) Release() { memory.Free(t.index.keys.pool, t.found) }
