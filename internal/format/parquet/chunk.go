package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// A page ends at the first of these sizes. It then stays in cache from encoding to compression.
const (
	pageBytes = 128 << 10
	pageRows  = 32 << 10
)

// chunkEncoder encodes one column of a row group after another.
type chunkEncoder struct {
	pool       *memory.Pool
	codec      meta.CompressionCodec
	compressor codec.Compressor
	checksum   func([]byte) uint32
	dictionary dictionary
	extremes   extremes
	shredder   shredder

	part   *format.Part
	chunk  meta.ColumnMetaData // its offsets count from the start of part
	nulls  int
	nested bool

	codeBlock            []byte
	levels               column.Bitmap
	values, deltas, page []byte
	validRows            []uint32
	dense, flat          column.Builder
}

// encode appends to part the chunk of one leaf of a column, whose vectors hold rows rows in all.
func (e *chunkEncoder) encode(part *format.Part, leaf *leafPath, vectors []*column.Vector, rows int) (_ meta.ColumnMetaData, err error) {
	if e.part, e.nulls, e.nested = part, 0, len(leaf.steps) > 0; e.nested {
		defer e.shredder.arena.Release()
		if vectors, rows, err = e.shredder.shred(leaf, vectors); err != nil {
			return e.chunk, err
		}
	}
	physical, _ := physicalType(leaf.Type)
	e.chunk = meta.ColumnMetaData{
		Type: physical, PathInSchema: leaf.names, Codec: e.codec,
		Encoding: []meta.Encoding{meta.Plain, meta.RLE}, DataPageOffset: int64(len(part.Bytes)),
	}
	e.extremes.reset()
	codes, err := e.tryDictionary(leaf.Type, vectors, rows)
	if err == nil && codes != nil {
		err = e.writeCoded(leaf.Type, vectors, codes)
	} else if err == nil {
		err = e.writePlain(vectors)
	}
	e.chunk.Statistics = e.extremes.statistics(e.nulls)
	return e.chunk, err
}

// withoutNulls returns the valid rows of v.
func (e *chunkEncoder) withoutNulls(v *column.Vector) *column.Vector {
	if v.Valid == nil {
		return v
	}
	e.validRows = v.Valid.Ones(e.validRows, v.Len)
	all := *v
	all.Valid = nil
	return gather.Take(&e.dense, &all, e.validRows, nil)
}

// tryDictionary returns the code of every valid row, or nil if a dictionary would not pay.
func (e *chunkEncoder) tryDictionary(t column.Type, vectors []*column.Vector, rows int) ([]uint32, error) {
	// A code takes about two bytes, so values must repeat well for a dictionary to beat compression by enough to be worth
	// the hashing. A dictionary that has been paid for is kept if it is any good.
	expected := e.dictionary.estimate(vectors, rows)
	if t.Kind == column.Bool || expected > rows/4 {
		return nil, nil
	}
	codes, err := borrow[uint32](e.pool, &e.codeBlock, rows)
	if err != nil {
		return nil, err
	}
	e.dictionary.reset(t, expected, rows*2/3)
	n := 0
	for _, v := range vectors {
		v = e.withoutNulls(v)
		if e.dictionary.encode(codes[n:n+v.Len], v); e.dictionary.full() {
			return nil, nil
		}
		n += v.Len
	}
	if n == 0 {
		return nil, nil
	}
	return codes[:n], nil
}

func (e *chunkEncoder) writeCoded(t column.Type, vectors []*column.Vector, codes []uint32) error {
	entries := e.dictionary.values(t)
	e.extremes.add(entries)
	e.page = appendPlain(e.page[:0], entries)
	err := e.writePage(meta.PageHeader{
		Type:                 meta.DictionaryPage,
		DictionaryPageHeader: thrift.New(meta.DictionaryPageHeader{NumValues: int32(entries.Len), Encoding: meta.Plain}),
	})
	e.chunk.Encoding = append(e.chunk.Encoding, meta.RLEDictionary)
	e.chunk.DataPageOffset = int64(len(e.part.Bytes))
	width := max(bits.Len(uint(entries.Len-1)), 1)
	for len(vectors) > 0 && err == nil {
		n, rows, values := 0, 0, 0
		for ; n < len(vectors) && rows < pageRows; n++ {
			rows, values = rows+vectors[n].Len, values+vectors[n].Len-vectors[n].NullCount()
		}
		e.values = appendRuns(append(e.values[:0], byte(width)), codes[:values], width)
		err = e.writeDataPage(vectors[:n], meta.RLEDictionary)
		vectors, codes = vectors[n:], codes[values:]
	}
	return err
}

func (e *chunkEncoder) writePlain(vectors []*column.Vector) error {
	for len(vectors) > 0 {
		n, rows := 0, 0
		for e.values = e.values[:0]; n < len(vectors) && rows < pageRows && len(e.values) < pageBytes; n++ {
			v := gather.Flatten(&e.flat, e.withoutNulls(vectors[n]))
			e.extremes.add(v)
			e.values, rows = appendPlain(e.values, v), rows+vectors[n].Len
		}
		encoding := meta.Plain
		if e.chunk.Type == meta.Boolean {
			e.values = packBools(e.values)
		} else if deltaPays(e.chunk.Type, e.values) {
			deltas, err := encodeDeltas(e.deltas, e.chunk.Type, e.values)
			if err != nil {
				return err
			}
			if e.values, e.deltas, encoding = deltas, e.values, meta.DeltaBinaryPacked; !slices.Contains(e.chunk.Encoding, encoding) {
				e.chunk.Encoding = append(e.chunk.Encoding, encoding)
			}
		}
		if err := e.writeDataPage(vectors[:n], encoding); err != nil {
			return err
		}
		vectors = vectors[n:]
	}
	return nil
}

// writeDataPage writes e.values, which are those of vectors, after their levels.
func (e *chunkEncoder) writeDataPage(vectors []*column.Vector, encoding meta.Encoding) error {
	entries, values := 0, 0
	for _, v := range vectors {
		entries, values = entries+v.Len, values+v.Len-v.NullCount()
	}
	if e.nested {
		e.page, entries = e.shredder.appendLevels(e.page[:0], len(vectors))
	} else {
		if values < entries {
			e.joinValidity(vectors, entries)
		}
		e.page = appendBits(append(e.page[:0], 0, 0, 0, 0), e.levels, entries, values)
		binary.LittleEndian.PutUint32(e.page, uint32(len(e.page)-4))
	}
	if entries > math.MaxInt32 {
		return e.tooLong()
	}
	e.nulls, e.chunk.NumValues = e.nulls+entries-values, e.chunk.NumValues+int64(entries)
	e.page = append(e.page, e.values...)
	return e.writePage(meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(meta.DataPageHeader{
		NumValues: int32(entries), Encoding: encoding, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
		Statistics: meta.Statistics{NullCount: int64(entries - values)},
	})})
}

func (e *chunkEncoder) tooLong() error {
	return &diag.Error{Kind: diag.DataError, Column: e.chunk.PathInSchema[0], Problem: "its cells are too long for a Parquet page"}
}

func (e *chunkEncoder) joinValidity(vectors []*column.Vector, rows int) {
	e.levels = column.Resize(e.levels, column.BitmapWords(rows)+1)
	clear(e.levels)
	at := 0
	for _, v := range vectors {
		for i := 0; i < v.Len; i += 64 {
			word := ^uint64(0)
			if v.Valid != nil {
				word = v.Valid[i/64]
			}
			orBits(e.levels, at+i, word, v.Len-i)
		}
		at += v.Len
	}
}

// writePage compresses e.page, and appends it to the part under header.
func (e *chunkEncoder) writePage(header meta.PageHeader) error {
	if len(e.page) > math.MaxInt32/8*7 { // compression can add a little
		return e.tooLong()
	}
	stored, err := e.compressor.Compress(e.page)
	if err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(e.page)), int32(len(stored)), int32(e.checksum(stored))
	encoded, err := encodeStruct(&header)
	if err != nil {
		return err
	}
	if e.part.Bytes, err = e.pool.Grow(e.part.Bytes, len(encoded)+len(stored)); err != nil {
		return err
	}
	e.part.Bytes = append(append(e.part.Bytes, encoded...), stored...)
	e.chunk.TotalUncompressedSize += int64(len(encoded) + len(e.page))
	e.chunk.TotalCompressedSize += int64(len(encoded) + len(stored))
	return nil
}
