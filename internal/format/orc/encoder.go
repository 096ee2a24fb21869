package orc

import (
	"cmp"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/hash"
)

// encoder makes a stripe of each call, one column after another.
type encoder struct {
	*writer
	part    *format.Part
	name    string // of the table's column that is being encoded
	layout  message
	columns []statistics
	err     error

	data, extra streamWriter // a column's values, and their lengths, scales or nanoseconds
	runs        runEncoder
	dictionary  dictionary

	vectors         []*column.Vector
	bits            []byte
	bitCount        int
	numbers, others []int64
	validRows       []uint32
	dense, flat     column.Builder
}

func (w *writer) Encoder() format.Encoder {
	stream := streamWriter{pool: w.env.Pool, compressor: &codec.Compressor{Codec: w.codec}}
	return &encoder{writer: w, data: stream, extra: stream, dictionary: dictionary{pool: w.env.Pool, hasher: hash.New()}}
}

func (e *encoder) Encode(part *format.Part, batches ...*column.Batch) error {
	s := encodedStripe{stripeInfo: stripeInfo{offset: uint64(len(part.Bytes))}}
	for _, batch := range batches {
		s.rows += uint64(batch.Len)
	}
	e.part, e.columns = part, []statistics{{t: e.root, values: s.rows}}
	e.layout = e.layout[:0].bytes(stripeFooterEncoding, message{}.uint(encodingKind, 0))
	for i, field := range e.root.Fields {
		e.name, e.vectors = field.Name, e.vectors[:0]
		for _, batch := range batches {
			e.vectors = append(e.vectors, batch.Columns[i])
		}
		e.encodeColumn(field.Type, e.vectors)
	}
	s.dataLength, s.statistics = uint64(len(part.Bytes))-s.offset, e.columns
	e.data.write(e.layout.bytes(stripeFooterZone, []byte("GMT")))
	s.footerLength = e.finish(&e.data)
	stripes, _ := part.Meta.([]encodedStripe)
	part.Meta = append(stripes, s)
	return e.err
}

// finish moves a stream to the part, and returns its length.
func (e *encoder) finish(s *streamWriter) uint64 {
	stored, err := s.finish()
	if e.err = cmp.Or(e.err, err); e.err != nil {
		return 0
	}
	if e.part.Bytes, e.err = e.env.Pool.Grow(e.part.Bytes, len(stored)); e.err == nil {
		e.part.Bytes = append(e.part.Bytes, stored...)
	}
	return uint64(len(stored))
}

// endStream makes s a stream of the latest column.
func (e *encoder) endStream(s *streamWriter, kind uint64) {
	e.layout = e.layout.bytes(stripeFooterStream,
		message{}.uint(streamKindField, kind).uint(streamColumn, uint64(len(e.columns)-1)).uint(streamLength, e.finish(s)))
}

func (e *encoder) setEncoding(encoding uint64, dictionarySize int) {
	m := message{}.uint(encodingKind, encoding)
	if dictionarySize > 0 {
		m = m.uint(encodingDictionarySize, uint64(dictionarySize))
	}
	e.layout = e.layout.bytes(stripeFooterEncoding, m)
}

func (e *encoder) encodeColumn(t column.Type, vectors []*column.Vector) {
	e.columns = append(e.columns, statistics{t: t})
	stats := &e.columns[len(e.columns)-1]
	for _, v := range vectors {
		nulls := v.NullCount()
		stats.values, stats.hasNull = stats.values+uint64(v.Len-nulls), stats.hasNull || nulls > 0
		if t.Kind == column.Text && !column.IsUTF8(e.values(v)) {
			e.err = &diag.Error{Kind: diag.DataError, Column: e.name, Problem: "some of its text is not UTF-8, which ORC requires", Hint: "save the input as UTF-8"}
		}
	}
	if stats.hasNull {
		e.encodeValidity(vectors)
	}
	switch kind := storedKind(t); {
	case e.err != nil:
	case kind == kindStruct:
		e.setEncoding(0, 0)
		e.encodeMembers(t, vectors)
	case t.Kind.IsNested():
		e.encodeLists(t, vectors)
	case kind == kindString && e.encodeDictionary(vectors, stats):
	default:
		e.encodeValues(kind, vectors, stats)
	}
}

func (e *encoder) encodeValidity(vectors []*column.Vector) {
	for _, v := range vectors {
		for i := range v.Len {
			bit := byte(1)
			if v.Valid != nil {
				bit = byte(v.Valid[i/64] >> (i & 63) & 1)
			}
			e.addBit(bit)
		}
	}
	e.endBits(presentStream)
}

func (e *encoder) addBit(bit byte) {
	if e.bitCount%8 == 0 {
		e.bits = append(e.bits, 0)
	}
	e.bits[len(e.bits)-1] |= bit << (^e.bitCount & 7)
	e.bitCount++
}

func (e *encoder) endBits(kind uint64) {
	e.data.pending = appendByteRuns(e.data.pending, e.bits)
	e.bits, e.bitCount = e.bits[:0], 0
	e.endStream(&e.data, kind)
}

func (e *encoder) addNumbers(s *streamWriter, numbers []int64, signed bool) {
	e.runs.signed = signed
	s.pending = e.runs.append(s.pending, numbers)
	s.drain()
}

// withoutNulls returns the valid rows of v, built in b if that is not all of them.
func (e *encoder) withoutNulls(b *column.Builder, v *column.Vector) *column.Vector {
	if v.Valid == nil {
		return v
	}
	e.validRows = v.Valid.Ones(e.validRows, v.Len)
	all := *v
	all.Valid = nil
	return gather.Take(b, &all, e.validRows, nil)
}

// values returns the valid rows of v without a dictionary, until the next call.
func (e *encoder) values(v *column.Vector) *column.Vector {
	return gather.Flatten(&e.flat, e.withoutNulls(&e.dense, v))
}

// encodeMembers encodes the members of the structs that are not null.
func (e *encoder) encodeMembers(t column.Type, structs []*column.Vector) {
	children := make([]*column.Vector, len(structs))
	for m, member := range t.Fields {
		for i, v := range structs {
			v = gather.Flatten(new(column.Builder), v)
			if children[i] = v.Children[m]; v.Valid != nil {
				e.validRows = v.Valid.Ones(e.validRows, v.Len)
				children[i] = gather.Take(new(column.Builder), v.Children[m], e.validRows, nil)
			}
		}
		e.encodeColumn(member.Type, children)
	}
}

func (e *encoder) encodeLists(t column.Type, lists []*column.Vector) {
	var elements []*column.Vector
	for _, v := range lists {
		if v = e.values(v); v.Len == 0 {
			continue
		}
		spans := column.Values[column.Span](v)
		e.numbers = column.Resize(e.numbers, len(spans))
		for i, span := range spans {
			e.numbers[i] = int64(span.Len)
		}
		e.addNumbers(&e.extra, e.numbers, false)
		elements = append(elements, e.elementsOf(spans, v.Children[0]))
	}
	e.setEncoding(usesVersion2, 0)
	if e.endStream(&e.extra, lengthStream); t.Kind == column.Map {
		e.encodeMembers(t.Element(), elements)
	} else {
		e.encodeColumn(t.Element(), elements)
	}
}

// elementsOf returns the rows of all that the spans hold, in their order.
func (e *encoder) elementsOf(spans []column.Span, all *column.Vector) *column.Vector {
	rows, inOrder := e.validRows[:0], true
	for _, span := range spans {
		inOrder = inOrder && (span.Len == 0 || int(span.Start) == len(rows))
		for i := range span.Len {
			rows = append(rows, span.Start+i)
		}
	}
	if e.validRows = rows; inOrder && len(rows) == all.Len {
		return all
	}
	return gather.Take(new(column.Builder), all, rows, nil)
}

func (e *encoder) Close() {
	e.data.close()
	e.extra.close()
	e.dictionary.close()
}
