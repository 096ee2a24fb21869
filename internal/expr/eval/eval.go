// Package eval has the values that expressions work on, and the kernels that work on them a batch at a time. It knows no trees.
//
// A function that makes a kernel is go:noinline, here and in package function: where one is inlined, the compiler inlines nothing
// within its closure, which runs for each row.
package eval

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
)

// Func returns a value for each row of a batch, valid until its next call.
// Only rows in active, which is nil for all, may cause an error; the others' values mean nothing.
type Func func(active column.Bitmap) (*column.Vector, error)

// Then returns what passes the results of input through next.
func (input Func) Then(next func(v *column.Vector, active column.Bitmap) (*column.Vector, error)) Func {
	return func(active column.Bitmap) (*column.Vector, error) {
		v, err := input(active)
		if err != nil {
			return nil, err
		}
		return next(v, active)
	}
}

// Context is what the kernels of one goroutine share.
type Context struct {
	Batch *column.Batch
	Numbers
	// MostText, if not 0, is the text that the kernels may make for a batch of several rows. Beyond it they fail with ErrMuchText.
	MostText int
	made     int
}

// ErrMuchText asks for a batch to be evaluated in smaller parts.
var ErrMuchText = errors.New("the results of a batch are too long")

// Begin moves to another batch.
func (c *Context) Begin(batch *column.Batch) { c.Batch, c.large, c.made = batch, c.large[:0], 0 }

// Class is the form that values take while an expression works on them.
type Class uint8

// The classes.
const (
	NullClass       Class = iota
	BoolClass             // a Bool vector
	ExactClass            // a narrow vector, or one of Exact: it may differ from batch to batch
	FloatClass            // a Float64 vector
	TextClass             // a flat vector of views
	DateTimeClass         // a vector of column.DateTime
	IntervalClass         // a vector of column.Interval
	CoordinateClass       // a vector of column.Coordinate, for a join to search by
)

// wide is the kind of the vectors of 16-byte values that exist only within an expression.
const wide = column.UUID

var classes = [...]struct {
	name          string
	vector, spelt column.Kind
}{
	{"null", column.Null, column.Null}, {"true or false", column.Bool, column.Bool},
	{"a number", wide, column.Decimal}, {"a number", column.Float64, column.Float64}, {"text", column.Text, column.Text},
	{"a date or time", wide, column.Timestamp}, {"an interval", wide, column.Duration}, {"a coordinate", wide, column.Null},
}

func (c Class) String() string { return classes[c].name }

// Type returns that of the class's vectors.
func (c Class) Type() column.Type { return column.Of(classes[c].vector) }

// IsNumber reports whether the class is one of the two of numbers.
func (c Class) IsNumber() bool { return c == ExactClass || c == FloatClass }

// ClassOf returns the class in which a column's values are worked on.
func ClassOf(t column.Type) Class {
	switch kind := t.Kind; {
	case kind == column.Null:
		return NullClass
	case kind == column.Bool:
		return BoolClass
	case kind.IsFloat():
		return FloatClass
	case t.HoldsNumbers():
		return ExactClass
	case kind.IsDateTime() || kind == column.Time:
		return DateTimeClass
	case kind == column.Duration:
		return IntervalClass
	}
	return TextClass
}

// Bit returns 1 for true, and 0 for false.
func Bit(value bool) byte {
	if value {
		return 1
	}
	return 0
}
