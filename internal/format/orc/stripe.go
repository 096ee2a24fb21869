package orc

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// stripe is what the workers that read parts of one stripe share. Whoever first needs a piece of it loads that.
type stripe struct {
	stripeInfo
	number int
	before uint64 // rows in earlier stripes

	once    sync.Once
	err     error
	zone    string
	columns []stripeColumn
}

// stripeColumn is how a stripe stores a column.
type stripeColumn struct {
	streams                  [indexStream + 1]extent // by kind; one that is absent is empty
	encoding, dictionarySize uint64

	mutex      sync.Mutex
	dictionary *column.Vector
	index      []positions
}

func (c *stripeColumn) has(kind int) bool { return c.streams[kind].end > c.streams[kind].start }

func (s *stripe) load(chunks *chunkReader) error {
	s.once.Do(func() { s.err = s.readFooter(chunks) })
	return s.err
}

func (s *stripe) readFooter(chunks *chunkReader) error {
	at, end := int64(s.offset), int64(s.offset+s.indexLength+s.dataLength)
	encoded, err := chunks.readWhole(extent{end, end + int64(s.footerLength)})
	if err != nil {
		return err
	}
	var p parser
	var encodings int
	s.columns = make([]stripeColumn, chunks.types)
	for f := range p.fields(encoded) {
		switch f.number {
		case stripeFooterStream:
			v := p.values(f.bytes)
			if v[streamLength] > uint64(end-at) || v[streamColumn] >= uint64(len(s.columns)) {
				return errors.New("a stream lies outside it")
			}
			start := at
			if at += int64(v[streamLength]); v[streamKindField] <= indexStream {
				s.columns[v[streamColumn]].streams[v[streamKindField]] = extent{start, at}
			}
		case stripeFooterEncoding:
			v := p.values(f.bytes)
			if encodings == len(s.columns) || v[encodingKind] > usesDictionary+usesVersion2 {
				return errMalformed
			}
			s.columns[encodings].encoding, s.columns[encodings].dictionarySize = v[encodingKind], v[encodingDictionarySize]
			encodings++
		case stripeFooterZone:
			s.zone = string(f.bytes)
		}
	}
	if encodings < len(s.columns) {
		return errMalformed
	}
	return p.err
}

// entry returns where the column's streams are after a number of strides.
func (c *stripeColumn) entry(chunks *chunkReader, strides uint64) (positions, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.index == nil {
		encoded, err := chunks.readWhole(c.streams[indexStream])
		if err != nil {
			return nil, err
		}
		var p parser
		var index []positions
		for entry := range p.fields(encoded) {
			var places positions
			for f := range p.fields(entry.bytes) {
				if f.number == onlyField {
					places = p.numbers(places, f)
				}
			}
			index = append(index, places)
		}
		if p.err != nil {
			return nil, p.err
		}
		c.index = index
	}
	if strides >= uint64(len(c.index)) {
		return nil, errBadIndex
	}
	return c.index[strides], nil
}

// loadDictionary returns the column's dictionary, which may be empty. It grows only as the streams bear out its size.
func (c *stripeColumn) loadDictionary(chunks *chunkReader, t column.Type) (*column.Vector, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.dictionary != nil {
		return c.dictionary, nil
	}
	var text stream
	var lengths intReader
	defer text.close()
	defer lengths.close()
	text.open(chunks, c.streams[dictionaryStream])
	lengths.open(chunks, c.streams[lengthStream], c.encoding, false)
	entries, size, charged := column.NewAppender(t), int64(0), int64(0)
	defer func() { _ = chunks.env.Pool.Charge(-charged) }() // taking a charge off cannot fail
	var space [maxRun]int64
	for left := c.dictionarySize; left > 0; left -= min(left, maxRun) {
		part := space[:min(left, maxRun)]
		if err := lengths.read(part); err != nil {
			return nil, err
		}
		data, err := takeText(&text, part, t)
		if err != nil {
			return nil, err
		}
		if size += int64(len(data)); int64(entries.Len()) > size {
			return nil, errors.New("its dictionary repeats itself")
		}
		cost := int64(len(data) + t.Kind.Width()*len(part))
		if err := chunks.env.Pool.Charge(cost); err != nil {
			return nil, err
		}
		charged += cost
		for _, length := range part {
			entries.Bytes(data[:length])
			data = data[length:]
		}
	}
	c.dictionary = entries.Finish()
	return c.dictionary, nil
}

// takeText returns the bytes of values of type t that have the given lengths.
func takeText(text *stream, lengths []int64, t column.Type) ([]byte, error) {
	const maxBatchText = 1<<31 - 1 // the reach of a view
	var size, longest uint64
	for _, length := range lengths {
		size, longest = size+uint64(length), max(longest, uint64(length))
	}
	fixed := uint64(t.Size)
	if t.Kind == column.UUID {
		fixed = uint64(t.Kind.Width())
	}
	switch {
	case longest > format.MaxCellBytes || size > maxBatchText:
		return nil, unsupported(fmt.Sprintf("a value is longer than %d MB, or neighbouring values than 2 GB together", format.MaxCellBytes>>20))
	case fixed > 0 && (longest > fixed || size != fixed*uint64(len(lengths))):
		return nil, errOutOfRange
	}
	return text.take(int(size))
}
