package spec

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/invariants"
)

// ErrorKind says whose fault an error is.
type ErrorKind string

// The kinds of error.
const (
	UsageError    ErrorKind = "usage"    // the request is wrong, whatever the rows hold
	DataError     ErrorKind = "data"     // an input is damaged, or a cell does not convert
	CheckError    ErrorKind = "check"    // the rows fail a check that the request asked for
	IOError       ErrorKind = "io"       // a file could not be read or written
	MemoryError   ErrorKind = "memory"   // the work does not fit in the memory limit
	InternalError ErrorKind = "internal" // Tenon has a bug
)

// Error says where something went wrong, what, and what to do about it.
type Error struct {
	Kind    ErrorKind
	Place   column.Place
	Column  string
	Value   string
	Problem string
	Hint    string
	Cause   error

	// Asked is the place in a pipeline file that asked for what failed.
	Asked column.Place
	// Within are the queries that were being bound, innermost first.
	Within []Query
	// Flowing says that rows had begun to flow.
	Flowing bool
}

// Errorf returns an error of the kind with the given problem.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Problem: fmt.Sprintf(format, args...)}
}

// At sets where the error lies.
func (e *Error) At(place column.Place) *Error {
	e.Place = place
	return e
}

// In sets the file in which the error lies.
func (e *Error) In(path string) *Error { return e.At(column.Place{Path: path}) }

// Hintf sets what to do about the error.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// OrNull sets the hint for a cell that does not convert: to read it as null, if it is in delimited text, or the other remedy.
func (e *Error) OrNull(other string) *Error {
	if e.Hint = other; e.Place.Line > 0 && e.Place.Row == 0 {
		e.Hint = strings.TrimSuffix("to read it as null, pass --null "+Quote(e.Value)+"; or "+other, "; or ")
	}
	return e
}

// Recover turns a panic into an error in *err. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		if invariants.Enabled {
			panic(cause)
		}
		*err = Errorf(InternalError, "internal error: %v", cause).Hintf("this is a bug in Tenon; please report it")
	}
}

// CheckContext returns an error if a caller's context is nil or has ended.
func CheckContext(ctx context.Context) error {
	if ctx == nil {
		return Errorf(UsageError, "the context is nil").Hintf("pass context.Background() if there is no other")
	}
	return ctx.Err()
}

// maxQuoted bounds how much of a cell a message quotes.
const maxQuoted = 80

// Quote returns a cell as messages show it.
func Quote(cell string) string {
	if len(cell) > maxQuoted {
		cell = strings.ToValidUTF8(cell[:maxQuoted], "") + "…"
	}
	return fmt.Sprintf("%q", cell)
}

// BadCell returns the error for a cell of batch, in the named column, that does not convert.
func BadCell(batch *column.Batch, name string, cell *column.CellError) *Error {
	return &Error{
		Kind: DataError, Place: batch.Locate(cell.Row), Column: name, Value: cell.Text,
		Problem: Quote(cell.Text) + " " + cell.Problem,
	}
}

func (e *Error) Error() string {
	var text strings.Builder
	for _, place := range []string{e.Asked.String(), e.Place.String()} {
		if place != "" {
			text.WriteString(place + ": ")
		}
	}
	if e.Column != "" {
		fmt.Fprintf(&text, "column %q: ", e.Column)
	}
	text.WriteString(e.Problem)
	if e.Hint != "" {
		fmt.Fprintf(&text, " (%s)", e.Hint)
	}
	return text.String()
}

func (e *Error) Unwrap() error { return e.Cause }

// Count returns n with thousands marks and the noun, which takes an s unless n is 1.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}

// Thousands returns n, which is not negative, with thousands marks.
func Thousands(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}
