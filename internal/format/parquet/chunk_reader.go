package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

var errShortPage = errors.New("a page ends too soon")

// chunkReader reads the pages of one leaf in a row group. A page has entries, each a value or a sign that there is none;
// the cursor that holds the reader tells which from their levels.
type chunkReader struct {
	*field
	pages   *pageReader
	builder column.Builder

	codec  meta.CompressionCodec
	offset int64 // of the next page
	unread int64 // entries in later pages
	dict   *column.Vector

	// The current page. Codes and plain values are decoded as they are read.
	body                     []byte // in buffer, or shared's
	buffer                   []byte
	shared                   *sharedPage
	entries, entry           int
	repetitions, definitions []byte // as runs
	encoding                 meta.Encoding
	codes                    runReader
	coded                    bool
	plain                    plainValues
	valueBlock, lengthBlock  []byte
	picked                   plainValues // a page of only the values that were picked last
}

func (c *chunkReader) enter(group *rowGroup) error {
	chunk := &group.Columns[c.chunk]
	m := &chunk.MetaData
	switch {
	case chunk.FilePath != "":
		return unsupported("its values are in another file, " + chunk.FilePath)
	case m.NumValues == 0 && m.DataPageOffset == 0:
		return unsupported("its values are encrypted or missing")
	case m.Type != c.physical || m.NumValues < group.NumRows || m.NumValues > group.NumRows && c.repeated == 0:
		return errors.New("the column does not match the schema or the number of rows")
	}
	c.codec, c.offset, c.unread, c.dict, c.entries, c.entry = m.Codec, m.firstPage(), m.NumValues, nil, 0, 0
	return nil
}

func (m *chunkMetaData) firstPage() int64 {
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < m.DataPageOffset || m.DataPageOffset == 0) {
		return m.DictionaryPageOffset
	}
	return m.DataPageOffset
}

// nextPage loads the next page that has entries, unless it has no more than passable, in which case it returns their number.
// After loading, startValues must come before any are read.
func (c *chunkReader) nextPage(passable int64) (passed int64, err error) {
	for c.unread > 0 {
		header, body, err := c.pages.readHeader(c.offset)
		if err != nil {
			return 0, err
		}
		c.offset = body + int64(header.CompressedPageSize)
		var entries int64
		switch _, isV2 := header.DataPageHeaderV2.Get(); {
		case header.Type == meta.DictionaryPage:
			err = c.loadDictionary(&header, body)
		case header.Type == meta.DataPage:
			entries = int64(header.DataPageHeader.V.NumValues)
		case header.Type == meta.DataPageV2 && isV2:
			entries = int64(header.DataPageHeaderV2.V.NumValues)
		}
		switch c.unread -= entries; {
		case err != nil:
			return 0, err
		case entries < 0 || c.unread < 0:
			return 0, errors.New("a page has more values than its column")
		case entries == 0:
			continue
		case entries <= passable:
			return entries, nil
		}
		if err = c.loadBody(&header, body, entries); err != nil {
			return 0, err
		}
		c.entries, c.entry = int(entries), 0
		return 0, c.splitPage(&header)
	}
	return 0, errors.New("the column has fewer rows than its row group")
}

func (c *chunkReader) loadBody(header *meta.PageHeader, offset, entries int64) (err error) {
	pages := c.pages.shared
	pages.leave(c.shared)
	if c.shared = nil; entries < pages.least {
		c.buffer, err = c.pages.readBody(c.buffer, header, offset, c.codec)
		c.body = c.buffer
		return err
	}
	c.shared = pages.join(pagePlace{c.chunk, offset}, func() ([]byte, error) {
		defer c.pages.close() // or every worker would come to keep room for such a page
		return c.pages.readBody(nil, header, offset, c.codec)
	})
	c.body = c.shared.bytes
	return c.shared.err
}

func (c *chunkReader) loadDictionary(header *meta.PageHeader, body int64) (err error) {
	if c.buffer, err = c.pages.readBody(c.buffer, header, body, c.codec); err != nil {
		return err
	}
	n := int(header.DictionaryPageHeader.V.NumValues)
	if n < 0 || n > len(c.buffer) && c.physical != meta.Boolean || n > 8*len(c.buffer) {
		return errShortPage
	}
	if c.dict = nil; n == 0 {
		return nil
	}
	page := c.buffer
	if c.Type.Kind.HasViews() { // a dictionary outlives its page
		page = append(make([]byte, 0, len(page)+padding), page...)
	}
	values := plainValues{page: page}
	c.dict = new(column.Builder).Start(c.Type, n)
	return values.decode(c.dict, n, c.field)
}

// splitPage finds the page's levels, and where its values start.
func (c *chunkReader) splitPage(header *meta.PageHeader) (err error) {
	c.plain = plainValues{page: c.body}
	if v2 := &header.DataPageHeaderV2.V; header.Type == meta.DataPageV2 {
		c.plain.at, c.encoding = int(v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength), v2.Encoding
		c.repetitions, c.definitions = c.body[:v2.RepetitionLevelsByteLength], c.body[v2.RepetitionLevelsByteLength:c.plain.at]
		return nil
	}
	v1 := &header.DataPageHeader.V
	c.encoding = v1.Encoding
	if c.repetitions, err = c.takeLevels(c.repeated, v1.RepetitionLevelEncoding); err == nil {
		c.definitions, err = c.takeLevels(c.defined, v1.DefinitionLevelEncoding)
	}
	return err
}

// takeLevels returns the runs that come next in a page of version 1.
func (c *chunkReader) takeLevels(highest uint32, encoding meta.Encoding) ([]byte, error) {
	switch rest, width := c.body[c.plain.at:], bits.Len32(highest); {
	case highest == 0:
		return nil, nil
	case encoding == meta.RLE:
		runs, err := lengthPrefixed(rest)
		c.plain.at += 4 + len(runs)
		return runs, err
	case encoding == meta.BitPacked: //nolint:staticcheck // old files use it
		size := (c.entries*width + 7) / 8
		if c.plain.at += size; size > len(rest) {
			return nil, errShortPage
		}
		return repackLevels(rest[:size], c.entries, width), nil
	}
	return nil, fmt.Errorf("levels cannot be in the %v encoding", encoding)
}

// startValues makes the page's n values ready to be read, as codes or in the plain encoding.
func (c *chunkReader) startValues(n int) error {
	c.coded = false
	isText := c.physical == meta.ByteArray || c.physical == meta.FixedLenByteArray
	switch data, encoding := c.body[c.plain.at:], c.encoding; {
	case n == 0 || encoding == meta.Plain:
		return nil
	case encoding == meta.RLEDictionary || encoding == meta.PlainDictionary: //nolint:staticcheck // old files use it
		return c.startCodes(data, n)
	case encoding == meta.DeltaBinaryPacked && (c.physical == meta.Int32 || c.physical == meta.Int64):
		return c.decodeDeltas(data, n)
	case isText && (encoding == meta.DeltaLengthByteArray || encoding == meta.DeltaByteArray):
		return c.decodeDeltaText(data, n, encoding == meta.DeltaByteArray)
	case encoding == meta.ByteStreamSplit && c.physical != meta.ByteArray && c.physical != meta.Boolean:
		return c.decodeStreams(data, n)
	case encoding == meta.RLE && c.physical == meta.Boolean:
		return c.decodeBoolRuns(data, n)
	}
	return unsupported(fmt.Sprintf("it has %v in the %v encoding, which Tenon does not read", c.physical, c.encoding))
}

func lengthPrefixed(data []byte) ([]byte, error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, errShortPage
	}
	return data[4:][:binary.LittleEndian.Uint32(data)], nil
}

// borrow returns n values of arbitrary contents in *block, which it grows from pool.
func borrow[T any](pool *memory.Pool, block *[]byte, n int) (values []T, err error) {
	size := n * len(column.AsBytes(make([]T, 1)))
	if *block, err = pool.Grow((*block)[:0], size+padding); err != nil {
		return nil, err
	}
	return column.As[T]((*block)[:cap(*block)])[:n], nil
}

func (c *chunkReader) startCodes(data []byte, n int) error {
	if c.dict == nil || len(data) == 0 {
		return errors.New("a page refers to a dictionary that is missing")
	}
	c.codes, c.coded = runReader{data: data[1:], width: int(data[0]), unread: n, limit: uint32(c.dict.Len)}, true
	return nil
}

// decodeBoolRuns turns runs into the plain encoding, which is a bitmap.
func (c *chunkReader) decodeBoolRuns(data []byte, n int) error {
	runs, err := lengthPrefixed(data)
	if err != nil {
		return err
	}
	bits, err := borrow[uint64](c.pages.pool, &c.valueBlock, column.BitmapWords(n)+1)
	if err != nil {
		return err
	}
	c.plain = plainValues{page: column.AsBytes(bits)}
	return decodeBits(bits, n, runs)
}

// decodeStreams turns the first bytes of all n values, then all their second bytes and so on, into the plain encoding.
func (c *chunkReader) decodeStreams(data []byte, n int) error {
	size := storedSize(c.physical, c.size)
	if len(data) != n*size {
		return errors.New("a page's streams of bytes do not match its number of values")
	}
	plain, err := borrow[byte](c.pages.pool, &c.valueBlock, len(data))
	if err != nil {
		return err
	}
	at := 0
	for ; at+4 <= size; at += 4 {
		first, second, third, fourth := data[at*n:][:n], data[(at+1)*n:][:n], data[(at+2)*n:][:n], data[(at+3)*n:][:n]
		for i := range first {
			binary.LittleEndian.PutUint32(plain[i*size+at:], uint32(first[i])|uint32(second[i])<<8|uint32(third[i])<<16|uint32(fourth[i])<<24)
		}
	}
	for ; at < size; at++ {
		for i, b := range data[at*n:][:n] {
			plain[i*size+at] = b
		}
	}
	c.plain = plainValues{page: plain}
	return nil
}

// startVector begins n rows in c.builder, for fill to complete once their nulls are marked.
func (c *chunkReader) startVector(n int) *column.Vector {
	if c.coded {
		return c.builder.StartCodes(c.dict, n)
	}
	return c.builder.Start(c.Type, n)
}

// fill gives the valid rows of v the page's next values.
func (c *chunkReader) fill(v *column.Vector) (err error) {
	values := v.Len - v.NullCount()
	if c.coded {
		err = c.codes.read(v.Codes()[:values])
	} else {
		err = c.plain.decode(v, values, c.field)
	}
	if err == nil && values < v.Len {
		gather.Expand(v, values)
	}
	return err
}

// skipValues passes over the page's next n values.
func (c *chunkReader) skipValues(n int) error {
	if c.coded {
		return c.codes.skip(n)
	}
	return c.plain.skip(n, c.field)
}

// picks reports whether fillFrom can be used on the page.
func (c *chunkReader) picks() bool { return c.coded || c.physical != meta.Boolean }

// fillFrom is fill with only the values at some positions among the page's next n. The others are not decoded.
func (c *chunkReader) fillFrom(v *column.Vector, positions []uint32, n int) (err error) {
	if c.coded {
		err = c.codes.pick(v.Codes(), positions, n)
	} else if c.picked.page, err = c.plain.pick(c.picked.page[:0], positions, n, c.field); err == nil {
		c.picked.at = 0
		err = c.picked.decode(v, len(positions), c.field)
	}
	if err == nil && len(positions) < v.Len {
		gather.Expand(v, len(positions))
	}
	return err
}

// release returns the reader's blocks to the pool, and those of its cursor.
func (c *chunkReader) release(blocks ...[]byte) {
	c.pages.shared.leave(c.shared)
	for _, block := range append(blocks, c.buffer, c.valueBlock, c.lengthBlock) {
		c.pages.pool.Put(block)
	}
}
