package join

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/simd"
)

// cachedRows is the size up to which an index is assumed to stay in cache, where prefetching only costs.
const cachedRows = 16 << 10

// Finder looks keys up in an index. It serves one goroutine.
type Finder struct {
	index   *Index
	encoder *key.Encoder
	find    func(leaders []uint32, keys key.Keys) error
	leaders []uint32
	hashes  []uint64
	ahead   simd.Lookahead

	// What was found for each entry of the latest dictionary, once its rows have made that worth while.
	dict         *column.Vector
	dictRows     int
	entryLeaders []uint32
	entryEmpty   []uint8
	ofNull       [1]uint32
}

var nullKey = key.Keys{Views: []column.View{{}}}

// Finder returns a finder of the keys that encoder makes.
func (x *Index) Finder(encoder *key.Encoder) *Finder {
	f := &Finder{index: x, encoder: encoder}
	if f.find = f.findInSlots; x.table != nil {
		f.find = x.table.Searcher()
	}
	return f
}

// Find returns the leader of each row's key, or None, and the number of rows with an empty key.
// The result is valid until the next call. A key that cannot be encoded is a *key.PartError.
func (f *Finder) Find(columns []*column.Vector) (leaders []uint32, empty int, err error) {
	f.leaders = column.Resize(f.leaders, columns[0].Len)
	if dict := f.encoder.Dictionary(columns); dict != nil && f.worthCaching(dict, columns[0].Len) {
		empty, err = f.findCodes(columns[0])
		return f.leaders, empty, err
	}
	keys, err := f.encoder.Encode(columns)
	if err == nil {
		err = f.find(f.leaders, keys)
	}
	return f.leaders, keys.Empty, err
}

// worthCaching waits until a dictionary has served a fair share of its size in rows.
func (f *Finder) worthCaching(dict *column.Vector, rows int) bool {
	if dict != f.dict {
		f.dict, f.dictRows, f.entryLeaders = dict, 0, f.entryLeaders[:0]
	}
	f.dictRows += rows
	return f.dictRows >= dict.Len/8
}

func (f *Finder) findCodes(v *column.Vector) (empty int, err error) {
	if len(f.entryLeaders) == 0 {
		keys, err := f.encoder.Encode([]*column.Vector{v.Dict})
		if err != nil {
			return 0, err
		}
		f.entryLeaders, f.entryEmpty = column.Resize(f.entryLeaders, v.Dict.Len), column.Resize(f.entryEmpty, v.Dict.Len)
		if err := f.find(f.entryLeaders, keys); err != nil {
			return 0, err
		}
		for i, view := range keys.Views {
			f.entryEmpty[i] = uint8(1 - min(view.Len(), 1))
		}
	}
	codes := v.Codes()
	for i, code := range codes {
		f.leaders[i] = f.entryLeaders[code]
		empty += int(f.entryEmpty[code])
	}
	if v.Valid != nil {
		if err := f.find(f.ofNull[:], nullKey); err != nil {
			return 0, err
		}
		for i := range v.Valid.Zeros(v.Len) {
			f.leaders[i] = f.ofNull[0]
			empty += 1 - int(f.entryEmpty[codes[i]])
		}
	}
	return empty, nil
}

// findInSlots works in separate passes, so that the cache misses of each overlap: hash, load slots, load keys, compare.
func (f *Finder) findInSlots(leaders []uint32, keys key.Keys) error {
	x := f.index
	f.hashes = column.Resize(f.hashes, len(leaders))
	x.hasher.Views(f.hashes, keys.Views, keys.Buffers)
	for i, hash := range f.hashes {
		leaders[i] = uint32(x.home(hash))
	}
	for from, to := range simd.Aim(&f.ahead, x.slots, leaders).Rows(len(leaders)) {
		x.guess(leaders[from:to], f.hashes[from:])
	}
	if f.ahead.Addresses = f.ahead.Addresses[:0]; x.Len() > cachedRows {
		f.aimAtKeys(leaders)
	}
	for from, to := range f.ahead.Rows(len(leaders)) {
		x.verify(leaders[from:to], f.hashes[from:], keys.Views[from:], keys.Buffers)
	}
	return nil
}

// guess sets the first leader whose tag is each hash's.
func (x *Index) guess(leaders []uint32, hashes []uint64) {
	for i, hash := range hashes[:len(leaders)] {
		at := x.home(hash)
		slot := x.slots[at]
		for uint32(slot>>32) != uint32(hash) && slot != 0 {
			at = x.after(at)
			slot = x.slots[at]
		}
		leaders[i] = uint32(slot) - 1
	}
}

func (x *Index) verify(leaders []uint32, hashes []uint64, views []column.View, buffers [][]byte) {
	for i, leader := range leaders {
		if view := &views[i]; leader != None && (!view.IsInline() || *x.keys.views.At(leader) != *view) && !x.holds(leader, view, buffers) {
			leaders[i] = x.search(view, buffers, hashes[i])
		}
	}
}

// aimAtKeys looks ahead to the leaders' views or, having loaded those, to their long text.
func (f *Finder) aimAtKeys(leaders []uint32) {
	held, last := f.index.keys, uint32(f.index.Len()-1)
	addresses, text := column.Resize(f.ahead.Addresses, len(leaders)), held.text.List()
	for i, leader := range leaders {
		addresses[i] = simd.Address(held.views.At(min(leader, last)))
	}
	if f.ahead.Addresses, f.ahead.Last = addresses, 0; len(text) == 0 {
		return
	}
	for from, to := range f.ahead.Rows(len(leaders)) {
		for i := from; i < to; i++ {
			if view := held.views.At(min(leaders[i], last)); !view.IsInline() {
				addresses[i] = simd.Address(&text[view.Buffer()][view.Tail>>32])
			}
		}
	}
	f.ahead.Last = simd.CacheLine / 2
}

// search is the slow way, for the rare key whose hash shares its low half with another's.
func (x *Index) search(view *column.View, buffers [][]byte, hash uint64) uint32 {
	for at := x.home(hash); ; at = x.after(at) {
		slot := x.slots[at]
		if leader := uint32(slot) - 1; slot == 0 || uint32(slot>>32) == uint32(hash) && x.holds(leader, view, buffers) {
			return leader
		}
	}
}
