package sort

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/radix"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
	"github.com/tenon/tenon/internal/spill"
)

// A sort's record is its own size and its key's, in four bytes each; then the key; then the row, packed.
// The key ends with the row's ordinal, so that no two are equal and the sort is stable.
const (
	recordHeader = 8
	ordinalSize  = key.OrdinalSize
)

func recordKey(record []byte) []byte {
	return record[recordHeader:][:binary.LittleEndian.Uint32(record[4:])]
}

// keyWord returns the eight bytes at an offset in a record's key. What follows the key may fill them: keys differ before
// they end.
func keyWord(record []byte, offset int) uint64 {
	return binary.BigEndian.Uint64(record[recordHeader+offset:])
}

// records is records that lie in blocks, and a list of them to sort.
type records struct {
	pool      *memory.Pool
	blocks    [][]byte
	entries   []radix.Entry // each Ref is a rows.Place
	addresses []uintptr
	varying   radix.Varying
}

func (r *records) at(ref uint64) []byte { return r.blocks[ref>>32][uint32(ref):] }

// reserve makes room for n more entries.
func (r *records) reserve(n int) error { return memory.Grow(r.pool, &r.entries, n) }

func (r *records) add(block, offset int) {
	r.varying.Add((*radix.Prefix)(r.blocks[block][offset+recordHeader:]))
	r.entries = append(r.entries, radix.Entry{Ref: uint64(rows.PlaceOf(block, offset))})
}

// sortEntries is radix.Sort or its twin.
type sortEntries func(entries, spare []radix.Entry, deepen radix.Deepen) error

func sortOnCPU(entries, spare []radix.Entry, deepen radix.Deepen) error {
	radix.Sort(entries, spare, deepen)
	return nil
}

func (r *records) sort(order sortEntries) error {
	var spare []radix.Entry
	if err := memory.Grow(r.pool, &spare, len(r.entries)); err != nil {
		return err
	}
	defer memory.Free(r.pool, spare)
	squeezer, rest := r.varying.Squeezer()
	for i := range r.entries {
		e := &r.entries[i]
		e.Word = squeezer.Word((*radix.Prefix)(r.at(e.Ref)[recordHeader:]))
	}
	return order(r.entries, spare[:len(r.entries)], func(tied []radix.Entry, depth int) bool {
		for i := range tied {
			tied[i].Word = keyWord(r.at(tied[i].Ref), rest+8*(depth-1))
		}
		return true
	})
}

// prefetch starts loading the records of entries.
func (r *records) prefetch(entries []radix.Entry) {
	r.addresses = slices.Grow(r.addresses[:0], 3*len(entries))
	for _, e := range entries {
		start := simd.Address(&r.at(e.Ref)[0])
		r.addresses = append(r.addresses, start, start+simd.CacheLine, start+simd.CacheLine*3/2)
	}
	simd.Prefetch(r.addresses)
}

// sortedBlock is consecutive records of a run.
type sortedBlock struct {
	spill.Block
	first []byte // key
}

// save copies the records, in the order of their entries, to blocks of about the given size.
func (r *records) save(to *spill.Store, blockSize int) (blocks []sortedBlock, err error) {
	const lookahead, slabBlocks = 128, 32
	size := 0
	for _, block := range r.blocks {
		size += len(block)
	}
	slab := make([]byte, 0, min(slabBlocks*blockSize, size)) // blocks are stored together, for fewer system calls
	start, first := 0, 0                                     // of the current block in slab, and of slab in blocks
	for i, e := range r.entries {
		if i%lookahead == 0 {
			r.prefetch(r.entries[i:min(i+lookahead, len(r.entries))])
		}
		record, last := r.at(e.Ref), i == len(r.entries)-1
		if slab = append(slab, record[:spill.RecordSize(record)]...); len(slab)-start < blockSize && !last {
			continue
		}
		blocks = append(blocks, sortedBlock{spill.Block{Size: len(slab) - start}, bytes.Clone(recordKey(slab[start:]))})
		if start = len(slab); last || len(blocks)-first == slabBlocks-2 || len(slab) > 2*slabBlocks*blockSize {
			whole, err := to.Put(slab)
			if err != nil {
				return nil, err
			}
			for at := 0; first < len(blocks); first++ {
				blocks[first].Block = whole.Part(at, blocks[first].Size)
				at += blocks[first].Size
			}
			slab, start = slab[:0], 0
		}
	}
	return blocks, nil
}

// unpack passes on the records' rows, in the order of their entries.
func (r *records) unpack(env exec.Env, with *rows.Unpacker, each func([]radix.Entry, *column.Batch) error) error {
	places := make([]rows.Place, 0, min(env.Settings.BatchRows, len(r.entries)))
	with.SetBlocks(r.blocks)
	for rest := r.entries; len(rest) > 0; rest = rest[len(places):] {
		run := rest[:min(len(rest), cap(places))]
		r.prefetch(run)
		places = places[:0]
		for room := exec.BatchBytes(env); len(places) < len(run) && room > 0; {
			ref := run[len(places)].Ref
			record := r.at(ref)
			places, room = append(places, rows.Place(ref)+rows.Place(recordHeader+len(recordKey(record)))), room-spill.RecordSize(record)
		}
		run = run[:len(places)]
		if err := each(run, &column.Batch{Len: len(run), Columns: with.UnpackAt(places)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *records) reset() {
	r.blocks, r.entries, r.varying = r.blocks[:0], r.entries[:0], radix.Varying{}
}

func (r *records) release() {
	memory.Free(r.pool, r.entries)
	r.entries = nil
}
