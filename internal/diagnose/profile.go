package diagnose

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
)

// sampleSize puts estimates within about 3 percent.
const sampleSize = 1024

// sample is the least hashes of a column's distinct values. That is a fair sample of them, and the same in whatever order
// they come, and its greatest tells how many there are.
type sample struct {
	hashes []uint64
	rows   []int64 // of each hash
	bound  uint64  // once the sample is full, its greatest
	cells  int64
}

func (s *sample) add(hash uint64, rows int64) {
	if !s.covers(hash) {
		return
	}
	at, found := slices.BinarySearch(s.hashes, hash)
	if !found {
		kept := min(len(s.hashes), sampleSize-1)
		s.hashes, s.rows = slices.Insert(s.hashes[:kept], at, hash), slices.Insert(s.rows[:kept], at, 0)
		s.bound = s.hashes[kept]
	}
	s.rows[at] += rows
}

// covers reports whether the sample has the hash if the column does.
func (s *sample) covers(hash uint64) bool { return len(s.hashes) < sampleSize || hash <= s.bound }

func (s *sample) distinct() float64 {
	if len(s.hashes) < sampleSize {
		return float64(len(s.hashes))
	}
	return min((sampleSize-1)/(float64(s.bound)/math.MaxUint64), float64(s.cells))
}

func (s *sample) uniqueness() float64 { return s.distinct() / float64(max(s.cells, 1)) }

// alone returns the share of the sampled cells that would be left if repeats were dropped. It is exactly 1 where none repeats.
func (s *sample) alone() float64 {
	var rows int64
	for _, own := range s.rows {
		rows += own
	}
	return float64(len(s.rows)) / float64(max(rows, 1))
}

// profile is a sample of each of some keys that a side could have, with values loosened in every way.
type profile struct {
	// keys has the positions of each one's columns.
	keys    [][]int
	samples []sample

	// sought numbers the hashes that another side has sampled, and found says which of those each column has.
	other  *profile
	sought map[uint64]int
	found  []column.Bitmap
	// maybeSought has a bit for the low bits of each, which spares most cells the map.
	maybeSought column.Bitmap
}

const filterBits = 1 << 20

// singleKeys returns each column that a flag can name and a key can be.
func singleKeys(schema column.Schema) (keys [][]int) {
	for position, field := range schema {
		sameName := func(f column.Field) bool { return f.Name == field.Name }
		nameable := slices.IndexFunc(schema, sameName) == position && !slices.ContainsFunc(schema[position+1:], sameName)
		if nameable && field.Name != "" && !field.Type.Kind.IsNested() {
			keys = append(keys, []int{position})
		}
		if len(keys) == mostColumns {
			break
		}
	}
	return keys
}

// profileOf reads all of an input. With another profile, it also looks for that one's values.
func profileOf(ctx context.Context, in input, keys [][]int, other *profile) (*profile, error) {
	columns := column.Ascending(slices.Concat(keys...))
	p := &profile{keys: keys, other: other, sought: map[uint64]int{}, maybeSought: make(column.Bitmap, column.BitmapWords(filterBits))}
	for i := 0; other != nil && i < len(other.samples); i++ {
		for _, hash := range other.samples[i].hashes {
			if _, ok := p.sought[hash]; !ok {
				p.sought[hash] = len(p.sought)
				p.maybeSought.Set(int(hash % filterBits))
			}
		}
	}
	p.clear()

	var mutex sync.Mutex
	var shares []*profile
	err := in.Run(ctx, exec.Request{Columns: columns}, &exec.Transform{Next: new(exec.Count), Start: func(exec.Push) exec.Push {
		share := *p
		share.clear()
		mutex.Lock()
		defer mutex.Unlock()
		shares = append(shares, &share)
		return share.observer(columns)
	}})
	for _, share := range shares {
		p.merge(share)
	}
	return p, err
}

// clear gives the profile samples and findings of its own, which are empty.
func (p *profile) clear() {
	p.samples, p.found = make([]sample, len(p.keys)), make([]column.Bitmap, len(p.keys))
	for i := range p.found {
		p.found[i] = make(column.Bitmap, column.BitmapWords(len(p.sought)))
	}
}

// observer takes batches of some columns.
func (p *profile) observer(columns []int) exec.Push {
	places, hashes := make([][]int, len(p.keys)), make([][]uint64, len(columns)) // an empty cell's hash is 0
	for k, key := range p.keys {
		places[k] = column.Within(columns, key)
	}
	text := column.Of(column.Text)
	rules, _ := key.Bind(text, text, key.Options{Type: key.Mixed, Trim: true, IgnoreCase: true, IgnoreAccents: true}) // which always compare
	encoder := key.NewEncoder(rules[:1], false)
	return func(batch *column.Batch) error {
		for c := range batch.Columns {
			keys, err := encoder.Encode(batch.Columns[c : c+1])
			if err != nil {
				return err
			}
			hashes[c] = column.Resize(hashes[c], batch.Len)
			for i := range hashes[c] {
				if hashes[c][i] = 0; keys.Views[i].Len() > 0 {
					hashes[c][i] = xxhash.Sum64(keys.Views[i].Bytes(keys.Buffers)) // unseeded, so that every run proposes the same
				}
			}
		}
		for k, parts := range places {
			for i, hash := range hashes[parts[0]] {
				for at := 1; at < len(parts) && hash != 0; at++ {
					const golden = 0x9e3779b97f4a7c15
					next := hashes[parts[at]][i]
					hash = (bits.RotateLeft64(hash, 29) ^ next) * golden * min(next, 1)
				}
				if hash != 0 {
					p.samples[k].cells++
					p.observe(k, hash)
				}
			}
		}
		return nil
	}
}

func (p *profile) observe(c int, hash uint64) {
	if p.samples[c].add(hash, 1); p.maybeSought.Get(int(hash % filterBits)) {
		if number, ok := p.sought[hash]; ok {
			p.found[c].Set(number)
		}
	}
}

func (p *profile) merge(share *profile) {
	for c, s := range share.samples {
		p.samples[c].cells += s.cells
		for i, hash := range s.hashes {
			p.samples[c].add(hash, s.rows[i])
		}
		for w, word := range share.found[c] {
			p.found[c][w] |= word
		}
	}
}

// overlap takes one of the profile's columns and one of the other's. It returns the share of the other's filled cells whose
// value both have, and the share of its own.
func (p *profile) overlap(own, others int) (ofOthers, ofOwn float64) {
	ours, theirs := &p.samples[own], &p.other.samples[others]
	var values, found, tried int64
	for i, hash := range theirs.hashes {
		if tried += theirs.rows[i]; p.found[own].Get(p.sought[hash]) {
			values, found = values+1, found+theirs.rows[i]
		}
	}
	if values == 0 {
		return 0, 0
	}
	ofOthers, found, tried = float64(found)/float64(tried), 0, 0
	for i := 0; i < len(ours.hashes) && theirs.covers(ours.hashes[i]); i++ {
		tried += ours.rows[i]
		if _, ok := slices.BinarySearch(theirs.hashes, ours.hashes[i]); ok {
			found += ours.rows[i]
		}
	}
	if found == 0 { // too few to be in both samples
		return ofOthers, min(float64(values)/float64(len(theirs.hashes))*theirs.distinct()/ours.distinct(), 1)
	}
	return ofOthers, float64(found) / float64(tried)
}
