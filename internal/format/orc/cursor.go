package orc

import (
	"errors"
	"math"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// cursor reads one column of a stripe, and those within it.
type cursor struct {
	*node
	chunks   *chunkReader
	children []*cursor
	culprit  *cursor // the child that failed
	builder  column.Builder
	charged  int // the rows whose memory the pool knows of

	stored     *stripeColumn
	dictionary *column.Vector // nil unless the stripe uses one
	clock      clock

	// The streams. Which of them a column has depends on its kind.
	present byteReader
	bytes   byteReader // bools and bytes
	plain   stream     // floats, text, and the digits of decimals
	numbers intReader  // integers, seconds, lengths, scales or positions in the dictionary
	nanos   intReader

	bits    column.Bitmap
	scratch []int64
	buffers [1][]byte
}

func newCursor(n *node, chunks *chunkReader) *cursor {
	c := &cursor{node: n, chunks: chunks, stored: new(stripeColumn)}
	for _, child := range n.children {
		c.children = append(c.children, newCursor(child, chunks))
	}
	return c
}

// walk visits the cursors of stored columns, up to the first that fails.
func (c *cursor) walk(visit func(*cursor) error) error {
	if c.id != unstored {
		if err := visit(c); err != nil {
			return err
		}
	}
	for _, child := range c.children {
		if err := child.walk(visit); err != nil {
			c.culprit = child
			return err
		}
	}
	return nil
}

func (c *cursor) enter(s *stripe) (err error) {
	c.stored, c.dictionary = &s.columns[c.id], nil
	streams, encoding := &c.stored.streams, c.stored.encoding
	c.present.open(c.chunks, streams[presentStream])
	if encoding&usesDictionary != 0 {
		if !c.Type.Kind.HasViews() {
			return errors.New("it has a dictionary, but is not text")
		}
		c.numbers.open(c.chunks, streams[dataStream], encoding, false)
		c.dictionary, err = c.stored.loadDictionary(c.chunks, c.Type)
		return err
	}
	switch c.kind {
	case kindBool, kindByte:
		c.bytes.open(c.chunks, streams[dataStream])
	case kindShort, kindInt, kindLong, kindDate:
		c.numbers.open(c.chunks, streams[dataStream], encoding, true)
	case kindTimestamp, kindInstant:
		c.numbers.open(c.chunks, streams[dataStream], encoding, true)
		if c.nanos.open(c.chunks, streams[secondaryStream], encoding, false); c.kind == kindTimestamp {
			return c.clock.set(s.zone, c.chunks.byJava)
		}
	case kindDecimal:
		c.plain.open(c.chunks, streams[dataStream])
		c.numbers.open(c.chunks, streams[secondaryStream], encoding, true)
	default:
		c.plain.open(c.chunks, streams[dataStream])
		c.numbers.open(c.chunks, streams[lengthStream], encoding, false)
	}
	return nil
}

// hasStreams reports whether the column has any streams of its own.
func (c *cursor) hasStreams() bool { return c.kind != kindStruct || c.stored.has(presentStream) }

func (c *cursor) seek(strides uint64) error {
	if !c.hasStreams() {
		return nil
	}
	entry, err := c.stored.entry(c.chunks, strides)
	then := func(seek func(*positions) error) {
		if err == nil {
			err = seek(&entry)
		}
	}
	if c.stored.has(presentStream) {
		then(c.present.seekBits)
	}
	switch c.kind {
	case kindStruct:
	case kindBool:
		then(c.bytes.seekBits)
	case kindByte:
		then(c.bytes.seek)
	case kindFloat, kindDouble:
		then(c.plain.seek)
	case kindTimestamp, kindInstant:
		then(c.numbers.seek)
		then(c.nanos.seek)
	case kindString, kindVarchar, kindChar, kindBinary, kindDecimal:
		if c.dictionary == nil {
			then(c.plain.seek)
		}
		fallthrough
	default:
		then(c.numbers.seek)
	}
	if err == nil && len(entry) > 0 {
		return errBadIndex
	}
	return err
}

// read returns the next n rows. The file has nothing for those that a struct around them makes null, by its bitmap outer.
func (c *cursor) read(n int, outer column.Bitmap) (v *column.Vector, err error) {
	if err := c.reserve(n, outer); err != nil {
		return nil, err
	}
	if c.dictionary != nil && c.dictionary.Len > 0 {
		v = c.builder.StartCodes(c.dictionary, n)
	} else {
		v = c.builder.Start(c.Type, n)
	}
	if err := c.readValidity(n, outer); err != nil {
		return nil, err
	}
	values := n - v.NullCount()
	if values == n {
		v.Valid = nil
	}
	if c.kind == kindStruct {
		return v, c.readChildren(v, n, v.Valid)
	}
	if err := c.decode(v, values); err != nil {
		return nil, err
	}
	if values < n {
		gather.Expand(v, values)
	}
	return v, nil
}

// reserve checks a long run of elements, which only their lists vouch for, against the bytes that could hold them and
// against the memory limit.
func (c *cursor) reserve(n int, outer column.Bitmap) error {
	const unchecked, mostPerByte = 1 << 14, 1 << 10
	if n <= max(unchecked, c.charged) || !c.hasStreams() {
		return nil
	}
	if outer == nil {
		held := 0
		for _, s := range c.streams() {
			data, err := s.peek(n / mostPerByte)
			if held += len(data); err != nil {
				return err
			}
		}
		if held < (n-unchecked)/mostPerByte {
			return errShortStream
		}
	}
	if err := c.chunks.env.Pool.Charge(int64(n-c.charged) * elementBytes); err != nil {
		return err
	}
	c.charged = n
	return nil
}

// elementBytes is the most that a cursor holds for a row, text apart.
const elementBytes = 28

func (c *cursor) streams() [5]*stream {
	return [...]*stream{&c.present.stream, &c.bytes.stream, &c.plain, &c.numbers.stream, &c.nanos.stream}
}

func (c *cursor) readValidity(n int, outer column.Bitmap) error {
	switch {
	case !c.stored.has(presentStream):
		if outer != nil {
			copy(c.builder.Validity(), outer)
		}
		return nil
	case outer == nil:
		return c.present.readBits(c.builder.Validity(), n)
	}
	stored := outer.Count(n)
	c.bits = column.Resize(c.bits, column.BitmapWords(stored))
	if err := c.present.readBits(c.bits, stored); err != nil {
		return err
	}
	valid, at := c.builder.Validity(), 0
	for w := range valid {
		valid[w] = 0
		for word := outer[w]; word != 0 && at < stored; word, at = word&(word-1), at+1 {
			if c.bits.Get(at) {
				valid[w] |= 1 << bits.TrailingZeros64(word)
			}
		}
	}
	return nil
}

func (c *cursor) readChildren(v *column.Vector, n int, outer column.Bitmap) error {
	for _, child := range c.children {
		member, err := child.read(n, outer)
		if err != nil {
			c.culprit = child
			return err
		}
		v.Children = append(v.Children, member)
	}
	return nil
}

func (c *cursor) decodeLists(v *column.Vector, lengths []int64) error {
	spans, end := column.Values[column.Span](v), uint64(0)
	for i, length := range lengths {
		if uint64(length) > math.MaxInt32-end {
			return unsupported("neighbouring lists have more than two billion elements together")
		}
		spans[i], end = column.Span{Start: uint32(end), Len: uint32(length)}, end+uint64(length)
	}
	return c.readChildren(v, int(end), nil)
}

func (c *cursor) close() {
	for _, s := range c.streams() {
		s.close()
	}
	_ = c.chunks.env.Pool.Charge(-int64(c.charged) * elementBytes) // taking a charge off cannot fail
	for _, child := range c.children {
		child.close()
	}
}
