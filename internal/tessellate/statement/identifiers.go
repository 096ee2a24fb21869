package statement

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/dchest/siphash"
	"github.com/twmb/murmur3"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the functions that give a row an identifier.

// identifier returns the result's field, and its type, which must be a string or, if it may be, a long.
func (c *call) identifier(mayBeLong bool) (spec.Field, *fieldType, error) {
	f, err := c.result()
	if err != nil {
		return f, nil, err
	}
	if f.Type == "" && mayBeLong {
		f.Type = "Long"
	}
	t, err := declaredType(f, stringType)
	switch {
	case err != nil || t.isText() && !t.isChar || mayBeLong && t.stored.Kind == column.Int64:
		return f, t, err
	case mayBeLong:
		return f, nil, usageError(c.At, "^%s gives a Long or a string, and not %s", c.Function, f.Type)
	}
	return f, nil, usageError(c.At, "with these parameters, ^%s gives a string, and not %s", c.Function, f.Type)
}

func (p *Program) hash(c *call) ([]entry, error) {
	size, err := c.integer("bits", 64)
	modulo, otherErr := c.integer("modulo", 0)
	switch {
	case err != nil || otherErr != nil:
		return nil, cmp.Or(err, otherErr)
	case size != 64 && size != 128:
		return nil, usageError(c.At, "^hash takes 64 or 128 for bits, and not %d", size)
	case modulo < 0 || modulo > 0 && size != 64:
		return nil, usageError(c.At, "modulo needs 64 bits, and cannot be negative")
	}
	f, t, err := c.identifier(size == 64)
	if err != nil {
		return nil, err
	}
	slots := slotsOf(c.arguments)
	present, reads := p.presenceOf(c)
	return []entry{{f.Name, p.produce(f.Name, t, reads, func() source {
		var message, digits []byte
		present, readers := present, p.readers(slots)
		return func(r *rows, row int) value {
			var hasValue bool
			if message, hasValue = appendMessage(message[:0], readers, slots, present.in(r, row), r, row); !hasValue {
				return value{}
			}
			first, second := murmur3.Sum128(message)
			switch {
			case modulo > 0:
				rest := int64(first) % modulo
				return value{class: whole, integer: rest + rest>>63&modulo}
			case t.stored.Kind == column.Int64:
				return value{class: whole, integer: int64(first)}
			}
			var digest [16]byte
			binary.LittleEndian.PutUint64(digest[:], first)
			binary.LittleEndian.PutUint64(digest[8:], second)
			digits = hex.AppendEncode(digits[:0], digest[:size/8])
			return value{class: text, bytes: digits}
		}
	}), none}}, nil
}

// appendMessage appends what is hashed for a row: one value's text, or each of several behind a mark and a length.
func appendMessage(dst []byte, readers []cells, slots, had []int, r *rows, row int) (_ []byte, hasValue bool) {
	for _, i := range had {
		v := readers[i].read(r.vectors[slots[i]], row)
		switch hasValue = hasValue || v.class != null; {
		case len(had) == 1:
			dst = v.appendText(dst)
		case v.class == null:
			dst = append(dst, 0)
		default:
			start := len(dst) + 5
			dst = v.appendText(append(dst, 1, 0, 0, 0, 0))
			binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst, hasValue
}

// tsidMaker makes identifiers of 42 bits of milliseconds, and then 22 that a node and a counter share.
type tsidMaker struct {
	epoch, node   int64
	counterBits   int
	startsAtZero  bool
	millis, count int64
}

const tsidLowBits = 22

// next borrows from the following millisecond when the counter runs out, and never goes back with the clock.
func (m *tsidMaker) next(now int64) int64 {
	if now -= m.epoch; now > m.millis {
		if m.millis, m.count = now, 0; !m.startsAtZero {
			m.count = rand.Int64N(1 << m.counterBits)
		}
	} else if m.count++; m.count>>m.counterBits > 0 {
		m.millis, m.count = m.millis+1, 0
	}
	return m.millis<<tsidLowBits | m.node<<m.counterBits | m.count
}

func newTSIDMaker(c *call) (*tsidMaker, error) {
	const usualNodes, maxNodes, year2020 = 1024, 1 << 20, 1577836800000
	nodes, err := c.integer("nodeCount", usualNodes)
	epoch, otherErr := c.integer("epoch", year2020)
	switch age := time.Now().UnixMilli() - epoch; {
	case err != nil || otherErr != nil:
		return nil, cmp.Or(err, otherErr)
	case nodes < 1 || nodes > maxNodes:
		return nil, usageError(c.At, "nodeCount must be from 1 to %s", diag.Thousands(maxNodes))
	case age < 0 || age >= 1<<(63-tsidLowBits):
		return nil, usageError(c.At, "epoch must be a time within the last 69 years, in milliseconds")
	}
	m := &tsidMaker{
		epoch: epoch, node: rand.Int64N(nodes), counterBits: tsidLowBits - bits.Len64(uint64(nodes-1)), millis: -1,
		startsAtZero: strings.EqualFold(c.Parameters["counterToZero"], "true"),
	}
	name, isGiven := c.Parameters["node"]
	number, err := strconv.ParseInt(name, 10, 64)
	switch _, isCounted := c.Parameters["nodeCount"]; {
	case !isGiven:
	case err == nil && (number < 0 || number >= nodes):
		return nil, usageError(c.At, "node must be from 0 to %d", nodes-1)
	case err == nil:
		m.node = number
	case !isCounted:
		return nil, usageError(c.At, "a node that is not a number needs nodeCount")
	default:
		const key0, key1 = 0x0706050403020100, 0x0f0e0d0c0b0a0908 // the bytes from 0 to 15, as in SipHash's paper
		hashed := int64(int32(siphash.Hash(key0, key1, []byte(name))))
		m.node = max(hashed, -hashed) % nodes
	}
	return m, nil
}

func (p *Program) tsid(c *call) ([]entry, error) {
	maker, err := newTSIDMaker(c)
	if err != nil {
		return nil, err
	}
	format, isFormatted := c.Parameters["format"]
	f, t, err := c.identifier(!isFormatted)
	if err != nil {
		return nil, err
	}
	before, after, _ := strings.Cut(cmp.Or(format, "%S"), "%")
	if after == "" || strings.IndexByte("SsXxdz", after[0]) < 0 {
		return nil, usageError(c.At, "the format %q needs one of %%S, %%s, %%X, %%x, %%d and %%z", format)
	}
	p.InOrder = true
	return []entry{{f.Name, p.produce(f.Name, t, nil, func() source {
		var spelt []byte
		var now int64
		return func(_ *rows, row int) value {
			if row == 0 {
				now = time.Now().UnixMilli()
			}
			id := maker.next(now)
			if t.stored.Kind == column.Int64 {
				return value{class: whole, integer: id}
			}
			spelt = append(appendTSID(append(spelt[:0], before...), id, after[0]), after[1:]...)
			return value{class: text, bytes: spelt}
		}
	}), none}}, nil
}

func appendTSID(dst []byte, id int64, verb byte) []byte {
	const crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	switch verb {
	case 'S':
		return appendDigits(dst, id, crockford, 13)
	case 's':
		return appendDigits(dst, id, "0123456789abcdefghjkmnpqrstvwxyz", 13)
	case 'z':
		return appendDigits(dst, id, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 11)
	case 'X':
		return appendDigits(dst, id, "0123456789ABCDEF", 16)
	case 'd':
		return strconv.AppendInt(dst, id, 10)
	}
	return appendDigits(dst, id, "0123456789abcdef", 16)
}

func appendDigits(dst []byte, n int64, alphabet string, width int) []byte {
	dst = append(dst, make([]byte, width)...)
	for at := len(dst) - 1; at >= len(dst)-width; at-- {
		dst[at], n = alphabet[n%int64(len(alphabet))], n/int64(len(alphabet))
	}
	return dst
}
