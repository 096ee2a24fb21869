package group

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// Finder numbers the distinct keys of rows, in order of first appearance. It serves one goroutine.
type Finder struct {
	numbering
	packer  rows.Packer
	records column.Builder
	groups  []uint32

	// While every key column keeps its dictionary, known has the group of each combination of entries, plus one, or 0.
	dicts          []*column.Vector
	known          []uint32
	combinations   []uint32
	unknown, found []uint32
	taker          gather.Taker
}

// mostCombinations keeps what is known of dictionaries cheap to clear when they change.
const mostCombinations = 256 << 10

// NewFinder returns a finder that has seen no keys.
func NewFinder(pool *memory.Pool, hasher hash.Hasher) *Finder {
	return &Finder{numbering: numbering{pool: pool, hasher: hasher}, packer: rows.Packer{Canonical: true}}
}

// Len returns the number of groups.
func (f *Finder) Len() int { return len(f.keys) }

// Release frees the finder.
func (f *Finder) Release() { f.release() }

// Size returns the bytes in use.
func (f *Finder) Size() int { return 32*len(f.keys) + len(f.text[0]) }

// Keys returns the keys of the groups from up to to, by way of an unpacker of their columns.
func (f *Finder) Keys(unpacker *rows.Unpacker, from, to int) []*column.Vector {
	return unpacker.UnpackRecords(f.keys[from:to], f.text[0])
}

// Reset leaves no groups.
func (f *Finder) Reset() {
	f.reset()
	f.known = f.known[:0]
}

// Find returns the group of each of n rows, valid until the next call.
func (f *Finder) Find(keys []*column.Vector, n int) ([]uint32, error) {
	f.groups = column.Resize(f.groups, n)
	if f.useDictionaries(keys) {
		return f.groups, f.findCodes(keys)
	}
	return f.groups, f.findRecords(f.groups, keys)
}

func (f *Finder) findRecords(groups []uint32, keys []*column.Vector) error {
	records, err := f.packer.Records(&f.records, keys, len(groups))
	if err != nil {
		return err
	}
	return f.assign(groups, records)
}

func (f *Finder) useDictionaries(keys []*column.Vector) bool {
	combinations := 1
	for _, v := range keys {
		if v.Dict == nil {
			return false
		}
		if combinations *= v.Dict.Len + 1; combinations > mostCombinations { // null is one more entry
			return false
		}
	}
	if len(f.known) == 0 || !slices.EqualFunc(f.dicts, keys, func(dict, v *column.Vector) bool { return dict == v.Dict }) {
		f.dicts, f.known = f.dicts[:0], column.Resize(f.known, combinations)
		clear(f.known)
		for _, v := range keys {
			f.dicts = append(f.dicts, v.Dict)
		}
	}
	return true
}

// findCodes looks at the values of only those rows whose combination of entries is new.
func (f *Finder) findCodes(keys []*column.Vector) error {
	combinations := f.combine(keys)
	if lookUp(f.groups, f.known, combinations) {
		return nil
	}
	f.unknown = column.Resize(f.unknown, len(combinations))
	groups, unknown, known, misses := f.groups, f.unknown, f.known, 0
	for i, group := range groups {
		unknown[misses] = uint32(i)
		misses += int(group >> 31)
	}
	f.found = column.Resize(f.found, misses)
	found := f.found
	if err := f.findRecords(found, f.taker.Take(&column.Batch{Columns: keys}, unknown[:misses]).Columns); err != nil {
		return err
	}
	for i, group := range found {
		groups[unknown[i]], known[combinations[unknown[i]]] = group, group+1
	}
	return nil
}

// lookUp reports whether every combination was known. One that is not gets a group with its high bit set.
func lookUp(groups, known, combinations []uint32) bool {
	var all uint32
	for i, combination := range combinations[:len(groups)] {
		group := known[combination] - 1
		groups[i], all = group, all|group
	}
	return all>>31 == 0
}

func (f *Finder) combine(keys []*column.Vector) []uint32 {
	if len(keys) == 1 && keys[0].Valid == nil {
		return keys[0].Codes()
	}
	f.combinations = column.Resize(f.combinations, len(f.groups))
	clear(f.combinations)
	for _, v := range keys {
		entries, codes := uint32(v.Dict.Len), v.Codes()
		for i, code := range codes {
			f.combinations[i] = f.combinations[i]*(entries+1) + code
		}
		for i := range v.Valid.Zeros(v.Len) {
			f.combinations[i] += entries - codes[i]
		}
	}
	return f.combinations
}
