package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

const (
	// maxEmptyValues bounds a count of values that take no bytes, which nothing else could bear out.
	maxEmptyValues = 1 << 20
	// maxSkipDepth bounds the stack that passing over a recursive value takes.
	maxSkipDepth = 100_000
)

var (
	errOverrun  = errors.New("a value runs past the end of its block")
	errNegative = errors.New("a length is negative")
	errBranch   = errors.New("a union has no such branch")
	errBoolean  = errors.New("a boolean is neither 0 nor 1")
)

// unreadable is something that Tenon does not take in a file that may well be sound.
type unreadable string

func (u unreadable) Error() string { return string(u) }

const errLargeCell unreadable = "a value takes more than 512MB"

// cursor reads values. After its first failure it gives only zeros.
type cursor struct {
	data []byte
	at   int // may be past the end
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

func (c *cursor) long() int64 {
	value, size := binary.Varint(c.data[min(c.at, len(c.data)):])
	switch {
	case size == 0:
		c.fail(errOverrun)
	case size < 0:
		c.fail(errors.New("a number has more than 64 bits"))
	default:
		c.at += size
	}
	return value
}

func (c *cursor) take(size int64) []byte {
	switch {
	case size < 0:
		c.fail(errNegative)
	case size > int64(len(c.data)-c.at):
		c.fail(errOverrun)
	default:
		c.at += int(size)
		return c.data[c.at-int(size) : c.at]
	}
	return nil
}

// bytes reads a value of any wire that is neither a varint nor nested.
func (c *cursor) bytes(n *node) []byte {
	if n.wire != wireBytes && n.wire != wireString {
		return c.take(int64(n.size))
	}
	value := c.take(c.long())
	if len(value) > format.MaxCellBytes {
		c.fail(errLargeCell)
		return nil
	}
	return value
}

// integer reads an int, a long or the position of an enum's symbol.
func (c *cursor) integer(n *node) int64 {
	value := c.long()
	if value >= n.low && value <= n.high {
		return value
	}
	if n.wire == wireEnum {
		c.fail(fmt.Errorf("enum %s has no symbol %d", diag.Quote(n.name), value))
	} else {
		c.fail(unreadable(fmt.Sprintf("%d is out of range for %s", value, n.readAs)))
	}
	return 0
}

// branch reads which of a union's follows, or gives -1.
func (c *cursor) branch(union *node) int {
	i := c.long()
	if i < 0 || i >= int64(len(union.children)) {
		c.fail(errBranch)
	}
	if c.err != nil {
		return -1
	}
	return int(i)
}

// items reads the head of a run of an array's items: how many they are, and their bytes or else -1. An empty run is the last.
func (c *cursor) items(item *node) (count, size int64) {
	if count, size = c.long(), -1; count < 0 {
		if count, size = -count, c.long(); count < 0 || size < 0 {
			c.fail(errNegative)
		}
	}
	if err := checkCount(count, item, len(c.data)-c.at); err != nil {
		c.fail(err)
	}
	if c.err != nil {
		return 0, 0
	}
	return count, size
}

// checkCount refuses more values than the bytes could hold.
func checkCount(count int64, of *node, bytes int) error {
	switch {
	case of.empty && count > maxEmptyValues:
		return unreadable(fmt.Sprintf("%d values in a row take no bytes, and Tenon reads at most %d such", count, maxEmptyValues))
	case !of.empty && count > int64(bytes):
		return errOverrun
	}
	return nil
}

// skip passes over a value that lies within depth others.
func (c *cursor) skip(n *node, depth int) {
	switch {
	case n.empty:
	case depth > maxSkipDepth:
		c.fail(unreadable(fmt.Sprintf("a value nests more than %d deep", maxSkipDepth)))
	case n.wire == wireInt || n.wire == wireLong || n.wire == wireEnum:
		c.long()
	case n.wire == wireUnion:
		if i := c.branch(n); i >= 0 {
			c.skip(n.children[i], depth+1)
		}
	case n.wire == wireRecord:
		for i := 0; i < len(n.children) && c.err == nil; i++ {
			c.skip(n.children[i], depth+1)
		}
	case n.wire == wireArray:
		c.skipItems(n.children[0], depth+1)
	default:
		c.bytes(n)
	}
}

func (c *cursor) skipItems(item *node, depth int) {
	for count, size := c.items(item); count > 0; count, size = c.items(item) {
		if size >= 0 {
			c.take(size)
			continue
		}
		for ; count > 0 && !item.empty && c.err == nil; count-- {
			c.skip(item, depth)
		}
	}
}

// converted reads bytes that stand for a decimal, a uint64 or a UUID, and returns the value as a vector holds it.
func (c *cursor) converted(n *node) (value [16]byte) {
	stored := c.bytes(n)
	if n.readAs.Kind == column.UUID {
		var err error
		if n.wire == wireFixed {
			copy(value[:], stored)
		} else if value, err = uuid.ParseBytes(stored); err != nil {
			c.fail(unreadable(diag.Quote(string(stored)) + " is not a UUID"))
		}
		return value
	}
	number, fits := bigEndian(stored)
	if n.readAs.Kind == column.Uint64 {
		fits = fits && number.Hi == 0
	} else {
		fits = fits && number.Less(n.beyond) && n.beyond.Negated().Less(number)
	}
	if !fits {
		c.fail(unreadable("a value is out of range for " + n.readAs.String()))
	}
	binary.LittleEndian.PutUint64(value[:], number.Lo)
	binary.LittleEndian.PutUint64(value[8:], uint64(number.Hi))
	return value
}

// bigEndian reads a two's-complement integer of any length.
func bigEndian(stored []byte) (number column.Int128, fits bool) {
	if len(stored) > 0 && stored[0] >= 0x80 {
		number = column.Int128Of(-1)
	}
	for _, next := range stored {
		if number.Hi>>55 != number.Hi>>63 {
			return number, false
		}
		number = column.Int128{Lo: number.Lo<<8 | uint64(next), Hi: number.Hi<<8 | int64(number.Lo>>56)}
	}
	return number, true
}
