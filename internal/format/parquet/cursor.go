package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

var errShortPage = errors.New("a page ends too soon")

// cursor reads one column of a row group, a page at a time.
type cursor struct {
	*leaf
	pages   *pageReader
	builder column.Builder

	codec  meta.CompressionCodec
	offset int64 // of the next page
	unread int64 // rows in later pages
	dict   *column.Vector

	// The current page. Its levels and codes are decoded whole; plain values as they are read.
	buffer     []byte
	rows, row  int
	valid      column.Bitmap // nil if the page has no nulls
	codes      []uint32      // those not yet read
	coded      bool
	plain      plainValues
	validBlock []byte
	codeBlock  []byte
}

func (c *cursor) enter(chunk *columnChunk, rows int64) error {
	m := &chunk.MetaData
	switch {
	case chunk.FilePath != "":
		return unsupported("its values are in another file, " + chunk.FilePath)
	case m.NumValues == 0 && m.DataPageOffset == 0:
		return unsupported("its values are encrypted or missing")
	case m.Type != c.physical || m.NumValues != rows:
		return errors.New("the column does not match the schema or the number of rows")
	}
	c.codec, c.offset, c.unread, c.dict, c.rows, c.row = m.Codec, m.DataPageOffset, rows, nil, 0, 0
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < c.offset || c.offset == 0) {
		c.offset = m.DictionaryPageOffset
	}
	return nil
}

// available returns the rows left in the current page, after moving to the next if there are none.
func (c *cursor) available() (int, error) {
	for c.row == c.rows {
		if _, err := c.nextPage(0); err != nil {
			return 0, err
		}
	}
	return c.rows - c.row, nil
}

// skip passes over rows, without reading pages that lie wholly among them.
func (c *cursor) skip(rows int64) error {
	const step = 4096
	for rows > 0 {
		left := int64(c.rows - c.row)
		switch {
		case left == 0:
			passed, err := c.nextPage(rows)
			if err != nil {
				return err
			}
			rows -= passed
		case left <= rows:
			c.row, rows = c.rows, rows-left
		default:
			n := min(rows, step)
			if _, err := c.read(int(n)); err != nil {
				return err
			}
			rows -= n
		}
	}
	return nil
}

// nextPage loads the next page, unless it has no more than passable rows, in which case it returns their number.
func (c *cursor) nextPage(passable int64) (passed int64, err error) {
	header, body, err := c.pages.readHeader(c.offset)
	if err != nil {
		return 0, err
	}
	c.offset = body + int64(header.CompressedPageSize)
	var rows int64
	switch header.Type {
	case meta.DictionaryPage:
		return 0, c.loadDictionary(&header, body)
	case meta.DataPage:
		rows = int64(header.DataPageHeader.V.NumValues)
	case meta.DataPageV2:
		rows = int64(header.DataPageHeaderV2.V.NumValues)
	}
	if rows < 0 || rows > c.unread {
		return 0, errors.New("a page has more rows than its row group")
	}
	if c.unread -= rows; rows <= passable {
		return rows, nil
	}
	if c.buffer, err = c.pages.readBody(c.buffer, &header, body, c.codec); err != nil {
		return 0, err
	}
	c.rows, c.row = int(rows), 0
	return 0, c.decodePage(&header)
}

func (c *cursor) loadDictionary(header *meta.PageHeader, body int64) (err error) {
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
	return values.decode(c.dict, n, c.leaf)
}

func (c *cursor) decodePage(header *meta.PageHeader) (err error) {
	var levels []byte
	at, encoding := 0, header.DataPageHeader.V.Encoding
	switch v2 := &header.DataPageHeaderV2.V; {
	case header.Type == meta.DataPageV2:
		at, encoding = int(v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength), v2.Encoding
		levels = c.buffer[v2.RepetitionLevelsByteLength:at]
	case !c.optional:
	case header.DataPageHeader.V.DefinitionLevelEncoding != meta.RLE:
		return unsupported("its nulls are in the deprecated bit-packed encoding")
	default:
		if levels, err = lengthPrefixed(c.buffer); err != nil {
			return err
		}
		at = 4 + len(levels)
	}
	values := c.rows
	if c.valid = nil; c.optional {
		if values, err = c.decodeLevels(levels); err != nil {
			return err
		}
	}
	c.coded, c.plain = false, plainValues{page: c.buffer, at: at}
	switch {
	case values == 0 || encoding == meta.Plain:
		return nil
	case encoding == meta.RLEDictionary || encoding == meta.PlainDictionary: //nolint:staticcheck // old files use it
		return c.decodeCodes(c.buffer[at:], values)
	case encoding == meta.DeltaBinaryPacked && (c.physical == meta.Int32 || c.physical == meta.Int64):
		return c.decodeDeltas(c.buffer[at:], values)
	case encoding == meta.RLE && c.physical == meta.Boolean:
		return c.decodeBoolRuns(c.buffer[at:], values)
	}
	return unsupported(fmt.Sprintf("the %v encoding cannot be read yet; write the file as version 1", encoding))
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

// decodeLevels sets valid, and returns how many rows have values.
func (c *cursor) decodeLevels(levels []byte) (int, error) {
	valid, err := borrow[uint64](c.pages.pool, &c.validBlock, column.BitmapWords(c.rows)+1)
	if err == nil {
		err = decodeBits(valid, c.rows, levels)
	}
	if err != nil {
		return 0, err
	}
	values := column.Bitmap(valid).Count(c.rows)
	if values < c.rows {
		c.valid = valid
	}
	return values, nil
}

func (c *cursor) decodeCodes(data []byte, n int) (err error) {
	if c.dict == nil || len(data) == 0 {
		return errors.New("a page refers to a dictionary that is missing")
	}
	if c.codes, err = borrow[uint32](c.pages.pool, &c.codeBlock, n); err != nil {
		return err
	}
	c.coded = true
	return decodeRuns(c.codes, data[1:], int(data[0]), uint32(c.dict.Len))
}

// decodeBoolRuns turns runs into the plain encoding, which is a bitmap.
func (c *cursor) decodeBoolRuns(data []byte, n int) error {
	runs, err := lengthPrefixed(data)
	if err != nil {
		return err
	}
	bits, err := borrow[uint64](c.pages.pool, &c.codeBlock, column.BitmapWords(n)+1)
	if err != nil {
		return err
	}
	c.plain = plainValues{page: column.AsBytes(bits)}
	return decodeBits(bits, n, runs)
}

// read returns the next n rows, which must be available.
func (c *cursor) read(n int) (*column.Vector, error) {
	var v *column.Vector
	if c.coded {
		v = c.builder.StartCodes(c.dict, n)
	} else {
		v = c.builder.Start(c.Type, n)
	}
	values := n
	if c.valid != nil {
		extractBits(c.builder.Validity(), c.valid, c.row)
		values = v.Valid.Count(n)
	}
	c.row += n
	if c.coded {
		c.codes = c.codes[copy(v.Codes()[:values], c.codes):]
	} else if err := c.plain.decode(v, values, c.leaf); err != nil {
		return nil, err
	}
	if values < n {
		spread(v, values)
	}
	return v, nil
}

func (c *cursor) close() {
	for _, block := range [][]byte{c.buffer, c.validBlock, c.codeBlock} {
		c.pages.pool.Put(block)
	}
	c.pages.close()
}
