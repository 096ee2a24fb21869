package avro

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

const (
	// valueBytes is about what an appender takes for a value, apart from its text.
	valueBytes = 24
	// fullBatchBytes of nested values end a batch, however few its rows.
	fullBatchBytes = 2 << 20
)

// nestedDecoder reads values of any type into appenders. They are on Go's heap, and a few bytes of a block may stand for
// many of theirs, so it charges what they take to the pool.
type nestedDecoder struct {
	cursor
	pool           *memory.Pool
	spent, charged int64 // by the current batch, and for the largest so far
}

func (d *nestedDecoder) spend(bytes int) {
	if d.spent += int64(bytes); d.spent <= d.charged {
		return
	}
	if d.spent > format.MaxCellBytes+fullBatchBytes {
		d.fail(errLargeCell)
		return
	}
	more := d.spent + d.spent/4 - d.charged
	if err := d.pool.Charge(more); err != nil {
		d.fail(err)
		return
	}
	d.charged += more
}

func (d *nestedDecoder) release() {
	_ = d.pool.Charge(-d.charged) // giving back cannot fail
	d.charged = 0
}

// decode appends one value. After a failure, what a holds means nothing.
func (d *nestedDecoder) decode(n *node, a *column.Appender) {
	if d.spend(valueBytes); d.err != nil {
		return
	}
	switch n.wire {
	case wireNull:
		a.Null()
	case wireInt, wireLong:
		a.Word(uint64(d.integer(n)))
	case wireEnum:
		if i := d.integer(n); d.err == nil {
			d.text(a, n.symbols.Bytes(int(i)))
		}
	case wireBoolean, wireFloat, wireDouble:
		value := d.bytes(n)
		if len(value) == 1 && value[0] > 1 {
			d.fail(errBoolean)
		}
		a.Fixed(value)
	case wireBytes, wireString, wireFixed:
		if n.readAs.Kind.HasViews() {
			d.text(a, d.bytes(n))
		} else {
			value := d.converted(n)
			a.Fixed(value[:n.readAs.Kind.Width()])
		}
	case wireArray:
		item := n.children[0]
		for count, _ := d.items(item); count > 0; count, _ = d.items(item) {
			for ; count > 0 && d.err == nil; count-- {
				d.decode(item, a.Child(0))
			}
		}
		a.Close()
	case wireRecord:
		for i, child := range n.children {
			d.decode(child, a.Child(i))
		}
		a.Close()
	case wireUnion:
		d.union(n, a)
	}
}

func (d *nestedDecoder) text(a *column.Appender, text []byte) {
	if d.spend(len(text)); d.err == nil {
		a.Bytes(text)
	}
}

func (d *nestedDecoder) null(n *node, a *column.Appender) {
	if d.spend(n.parts * valueBytes); d.err == nil {
		a.Null()
	}
}

func (d *nestedDecoder) union(n *node, a *column.Appender) {
	chosen := d.branch(n)
	switch {
	case chosen < 0:
	case n.children[chosen].wire == wireNull:
		d.null(n, a)
	case !n.merged:
		d.decode(n.children[chosen], a)
	default:
		member := 0
		for i, branch := range n.children {
			if branch.wire == wireNull {
				continue
			}
			if i == chosen {
				d.decode(branch, a.Child(member))
			} else {
				d.null(branch, a.Child(member))
			}
			member++
		}
		a.Close()
	}
}
