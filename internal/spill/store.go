// Package spill keeps rows and bytes that may outgrow the budget: in memory while it is plentiful, and then in temporary files.
package spill

import (
	"encoding/binary"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
)

// Store keeps blocks of bytes: in memory while much of the budget is free, and otherwise in a temporary file.
// It is safe for concurrent use.
type Store struct {
	// DiskOnly sends every later block to the file.
	DiskOnly bool

	env   exec.Env
	mutex sync.Mutex
	arena *memory.Arena
	file  *file

	indexed, charged int64 // the bytes of the owner's list of blocks that are still to be charged, and that have been
}

// Block is some bytes in a store.
type Block struct {
	Size   int
	store  *Store
	bytes  []byte // nil if it is in the file
	offset int64
}

// Part returns some of a block as a block.
func (b Block) Part(offset, size int) Block {
	if b.bytes != nil {
		b.bytes = b.bytes[offset:]
	}
	return Block{size, b.store, b.bytes, b.offset + int64(offset)}
}

// Padding is how far past its end a block may be read.
const Padding = 48

// NewStore returns an empty store. Release must follow.
func NewStore(env exec.Env) *Store {
	return &Store{env: env, DiskOnly: env.Settings.ForceSpills, arena: memory.NewArena(env.Pool)}
}

// plentiful reports whether rows that could go to a file may stay in memory. The rest of the budget is for the buffers of
// whatever makes them, and of whatever they later feed.
func plentiful(env exec.Env) bool { return env.Pool.Room() > env.Pool.Limit()/5*3 }

// Put copies a block.
func (s *Store) Put(block []byte) (Block, error) {
	b, err := s.place(len(block))
	switch {
	case err != nil:
		return b, err
	case b.bytes == nil:
		b.offset, err = s.file.append(block)
		return b, err
	}
	copy(b.bytes, block)
	return b, nil
}

// Fill is Put for a block that fill writes, in its place if that is in memory, and otherwise in scratch.
func (s *Store) Fill(size int, scratch *[]byte, fill func([]byte) error) (Block, error) {
	b, err := s.place(size)
	switch {
	case err != nil:
		return b, err
	case b.bytes != nil:
		return b, fill(b.bytes[:size])
	}
	*scratch = column.Resize(*scratch, size)
	if err := fill(*scratch); err != nil {
		return b, err
	}
	b.offset, err = s.file.append(*scratch)
	return b, err
}

// index charges the budget for some more bytes of the list that the store's owner keeps of its blocks. It leaves half of the
// limit for the work, since to pass the limit by a little is better than to refuse an input for its size.
func (s *Store) index(bytes int) {
	const step = 4 << 10
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.indexed += int64(bytes); s.indexed < step {
		return
	}
	if s.env.Pool.Room() > s.env.Pool.Limit()/2 && s.env.Pool.Charge(s.indexed) == nil {
		s.indexed, s.charged = 0, s.charged+s.indexed
	}
}

// Resident returns the bytes of memory that the blocks take. No Put may be under way.
func (s *Store) Resident() int { return s.arena.Size() }

func (s *Store) place(size int) (b Block, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	b.Size, b.store = size, s
	if !s.DiskOnly && plentiful(s.env) {
		if b.bytes, err = s.arena.Alloc(size + Padding); !memory.Refused(err) {
			return b, err
		}
	}
	if s.file == nil {
		if s.file, err = newFile(s.env); err != nil {
			return b, err
		}
	}
	s.env.Spilled.Add(int64(size))
	return b, nil
}

// Load returns the block with padding after it. If it must be read, it is read into memory from arena.
func (b Block) Load(arena *memory.Arena) ([]byte, error) {
	if b.bytes != nil {
		return b.bytes, nil
	}
	bytes, err := arena.Alloc(b.Size + Padding)
	if err != nil {
		return nil, err
	}
	return b.loadInto(bytes)
}

// prefetchBlocks is how far readers ask ahead. Their blocks lie scattered, and a disk is fast only with many requests at once.
const prefetchBlocks = 64

func (b Block) prefetch() {
	if b.bytes == nil && b.Size >= leastBlock/2 { // a smaller one is not worth the system call
		b.store.file.temp.Prefetch(b.offset, int64(b.Size))
	}
}

// loadInto is Load for a caller that has the room.
func (b Block) loadInto(room []byte) ([]byte, error) {
	if b.bytes != nil {
		return b.bytes, nil
	}
	return room, b.store.file.read(room[:b.Size], b.offset)
}

// Release frees the blocks. It may be called again.
func (s *Store) Release() {
	_ = s.env.Pool.Charge(-s.charged) // which cannot fail
	s.indexed, s.charged = 0, 0
	if s.arena.Release(); s.file != nil {
		_ = s.file.temp.Close() // nothing that it holds is wanted
		s.file = nil
	}
}

// RecordSize returns the size of a record, which its first four bytes give and include.
func RecordSize(record []byte) int { return int(binary.LittleEndian.Uint32(record)) }

// blockReader unpacks blocks of records, each of which comes after its size in four bytes. It serves one goroutine.
type blockReader struct {
	arena    *memory.Arena
	unpacker *rows.Unpacker
	places   []rows.Place
	widest   int // of the records
}

func newBlockReader(env exec.Env, schema column.Schema) *blockReader {
	return &blockReader{arena: memory.NewArena(env.Pool), unpacker: rows.NewUnpacker(schema)}
}

// load makes a block's records the reader's places, until the next call or the arena's release.
func (r *blockReader) load(b Block) error {
	r.arena.Release()
	block, err := b.Load(r.arena)
	if err != nil {
		return err
	}
	r.places, r.widest = r.places[:0], 0
	for at, size := 0, 0; at < b.Size; at += size {
		size = RecordSize(block[at:])
		r.places, r.widest = append(r.places, rows.PlaceOf(0, at+4)), max(r.widest, size)
	}
	r.unpacker.SetBlocks([][]byte{block})
	return nil
}

// unpack returns the rows at some places, valid until the next call.
func (r *blockReader) unpack(places []rows.Place) *column.Batch {
	return &column.Batch{Len: len(places), Columns: r.unpacker.UnpackAt(places)}
}
