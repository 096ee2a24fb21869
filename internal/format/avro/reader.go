package avro

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/calendar"
	"github.com/tenon/tenon/internal/format/codec"
)

const (
	// runBytes of blocks are decompressed at a time: enough for several full batches, which the second-level cache holds.
	runBytes = 256 << 10
	// batchCells bounds the vectors of a very wide table.
	batchCells = 1 << 20
)

// reader decodes morsels, a run of blocks at a time. A batch may take rows from several blocks of a run.
type reader struct {
	*source
	morsel       morsel
	decompressor codec.Decompressor
	plain        []byte // from the pool: the run, if the file is compressed
	decoder      rowDecoder
	batch        column.Batch
	before       int64 // the file's rows before the batch
}

func (s *source) Reader() format.Reader {
	r := &reader{source: s, decoder: newRowDecoder(s.env, s.row, s.columns)}
	r.batch = column.Batch{Columns: make([]*column.Vector, len(s.columns)), Origin: r}
	return r
}

func (r *reader) Claim(ctx context.Context) (bool, error) { return r.claim(ctx, &r.morsel) }

func (r *reader) Close() {
	r.env.Pool.Put(r.morsel.buffer)
	r.env.Pool.Put(r.plain)
	r.decoder.release()
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	earlier := r.table.before()
	return diag.Place{Path: earlier.path, Row: earlier.rows + r.before + int64(row) + 1}
}

func (r *reader) Read(push func(*column.Batch) error) error {
	r.before = r.morsel.before
	if r.codec == codec.None {
		return r.readRun(r.morsel.buffer, r.morsel.blocks, push)
	}
	for blocks := r.morsel.blocks; len(blocks) > 0; {
		n := 0
		for r.plain = r.plain[:0]; n < len(blocks) && len(r.plain) < runBytes; n++ {
			b, from := &blocks[n], len(r.plain)
			if err := r.decompress(r.morsel.buffer[b.from:b.to]); err != nil {
				return r.failure(b.number, err)
			}
			b.from, b.to = from, len(r.plain)
		}
		if err := r.readRun(r.plain, blocks[:n], push); err != nil {
			return err
		}
		blocks = blocks[n:]
	}
	return nil
}

// decompress appends a block to r.plain. Only Snappy says how much that is, so the others are tried with more and more room.
func (r *reader) decompress(stored []byte) (err error) {
	const snappyRatio, zstdRatio = 32, 1 << 16 // more than either can reach
	room, most, checksum := int64(2*len(stored)), int64(maxBlock), []byte(nil)
	switch r.codec {
	case codec.Snappy:
		if len(stored) < crc32.Size {
			return codec.ErrDamaged
		}
		stored, checksum = stored[:len(stored)-crc32.Size], stored[len(stored)-crc32.Size:]
		size, _ := binary.Uvarint(stored)
		if size > snappyRatio*uint64(len(stored)) {
			return codec.ErrDamaged
		}
		room = int64(size)
	case codec.Zstd:
		most = min(most, zstdRatio*int64(len(stored)))
	}
	from, size := len(r.plain), 0
	for {
		if r.plain, err = r.env.Pool.Grow(r.plain, int(min(room, most))+padding); err != nil {
			return err
		}
		room = min(int64(cap(r.plain)-from-padding), maxBlock)
		size, err = r.decompressor.Decompress(r.plain[from:][:room:room], stored, r.codec)
		if !errors.Is(err, codec.ErrNoRoom) || room >= most {
			break
		}
		room = 2*room + 1
	}
	switch {
	case errors.Is(err, codec.ErrNoRoom):
		return errLargeBlock
	case err != nil:
		return err
	}
	if r.plain = r.plain[:from+size]; checksum != nil && crc32.ChecksumIEEE(r.plain[from:]) != binary.BigEndian.Uint32(checksum) {
		return errors.New("its checksum does not match")
	}
	return nil
}

func (r *reader) readRun(buffer []byte, blocks []block, push func(*column.Batch) error) error {
	left := int64(0)
	for _, b := range blocks {
		if err := checkCount(b.rows, r.row, b.to-b.from); err != nil {
			return r.failure(b.number, err)
		}
		left += b.rows
	}
	d, room := &r.decoder, 0 // for rows in the batch
	batchRows := int64(min(r.env.Settings.BatchRows, batchCells/(len(r.columns)+1)+1))
	for _, b := range blocks {
		d.cursor = cursor{data: buffer[:b.to], at: b.from}
		for b.rows > 0 {
			if room == 0 {
				room = int(min(left, batchRows))
				d.start(buffer, room)
			}
			earlier := d.rows
			if field := d.decodeRows(int(min(b.rows, int64(room)))); d.err != nil {
				return r.rowFailure(b, field)
			}
			added := d.rows - earlier
			b.rows, left, room = b.rows-int64(added), left-int64(added), room-added
			if room > 0 && !d.isFull() {
				continue
			}
			d.finish(&r.batch)
			for i := 0; r.rebase != nil && i < len(r.columns); i++ {
				if err := r.rebaseWithin(r.batch.Columns[i]); err != nil {
					failure := r.failure(b.number, unreadable(err.Error()))
					failure.Column = r.schema[r.columns[i]].Name
					return failure
				}
			}
			if err := push(&r.batch); err != nil {
				return err
			}
			r.before, room = r.before+int64(d.rows), 0
		}
		if d.at != b.to {
			return r.failure(b.number, errors.New("it has bytes after its last row"))
		}
	}
	return nil
}

func (r *reader) rebaseWithin(v *column.Vector) (err error) {
	if calendar.Concerns(v.Type) {
		return r.rebase.Apply(v, v.Len, v.Valid)
	}
	for i := 0; i < len(v.Children) && err == nil; i++ {
		err = r.rebaseWithin(v.Children[i])
	}
	return err
}

func (r *reader) rowFailure(b block, field int) error {
	failure := r.failure(b.number, r.decoder.err).At(r.Locate(r.decoder.rows))
	if field >= 0 {
		failure.Column = r.schema[field].Name
	}
	return failure
}
