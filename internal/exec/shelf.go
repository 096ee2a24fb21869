package exec

import (
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/storage"
)

// shelf keeps blocks of bytes: in memory while much of the budget is free, and from then on in a temporary file.
// It is safe for concurrent use.
type shelf struct {
	env      Env
	diskOnly bool
	mutex    sync.Mutex
	arena    *memory.Arena
	file     *storage.Temp
	size     int64 // of the file
}

// shelved is a block on a shelf.
type shelved struct {
	bytes  []byte // nil if it is in the file
	offset int64
	size   int
}

// part returns some of a block as a block.
func (b shelved) part(offset, size int) shelved {
	if b.bytes != nil {
		b.bytes = b.bytes[offset:]
	}
	return shelved{b.bytes, b.offset + int64(offset), size}
}

// blockPadding is how far past its end a block may be read.
const blockPadding = 48

func newShelf(env Env) *shelf {
	return &shelf{env: env, diskOnly: env.Settings.ForceSpills, arena: memory.NewArena(env.Pool)}
}

// plentiful reports whether rows that could go to a file may stay in memory. The rest of the budget is for the buffers of
// whatever makes them, and of whatever they later feed.
func plentiful(env Env) bool { return env.Pool.Room() > env.Pool.Limit()/5*3 }

// put copies a block.
func (s *shelf) put(block []byte) (shelved, error) {
	b, err := s.place(len(block))
	switch {
	case err != nil:
		return b, err
	case b.bytes == nil:
		return b, s.file.WriteAt(block, b.offset)
	}
	copy(b.bytes, block)
	return b, nil
}

func (s *shelf) place(size int) (b shelved, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	b.size = size
	if s.file == nil && !s.diskOnly && plentiful(s.env) {
		if b.bytes, err = s.arena.Alloc(size + blockPadding); !memory.Refused(err) {
			return b, err
		}
	}
	if s.file == nil {
		if s.file, err = s.env.Store.Temp(); err != nil {
			return b, err
		}
	}
	b.offset = s.size
	s.size += int64(size)
	s.env.Spilled.Add(int64(size))
	return b, nil
}

// get returns a block with padding after it. If it must be read, it is read into memory from arena.
func (s *shelf) get(b shelved, arena *memory.Arena) ([]byte, error) {
	if b.bytes != nil {
		return b.bytes, nil
	}
	bytes, err := arena.Alloc(b.size + blockPadding)
	if err != nil {
		return nil, err
	}
	return bytes, s.file.ReadAt(bytes[:b.size], b.offset)
}

func (s *shelf) release() {
	if s.arena.Release(); s.file != nil {
		_ = s.file.Close() // nothing that it holds is wanted
		s.file = nil
	}
}

// blockReader unpacks blocks of records, each of which comes after its size in four bytes. It serves one goroutine.
type blockReader struct {
	arena    *memory.Arena
	unpacker *rows.Unpacker
	places   []rows.Place
}

func newBlockReader(env Env, schema column.Schema) *blockReader {
	return &blockReader{arena: memory.NewArena(env.Pool), unpacker: rows.NewUnpacker(schema)}
}

// read returns a block's rows, valid until the next call or the arena's release.
func (r *blockReader) read(from *shelf, b shelved) (*column.Batch, error) {
	r.arena.Release()
	block, err := from.get(b, r.arena)
	if err != nil {
		return nil, err
	}
	r.places = r.places[:0]
	for at := 0; at < b.size; at += recordSize(block[at:]) {
		r.places = append(r.places, rows.PlaceOf(0, at+4))
	}
	r.unpacker.SetBlocks([][]byte{block})
	return &column.Batch{Len: len(r.places), Columns: r.unpacker.UnpackAt(r.places)}, nil
}
