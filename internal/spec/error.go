package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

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

// Remedy is a change to a request that a hint proposes.
type Remedy int

// The remedies.
const (
	ReadAsNull Remedy = iota // of the error's Value
	TypeTheKeys
)

// Error says where something went wrong, what, and what to do about it. Its texts, like notes, name an option by its flag,
// and put whatever comes from the user in double quotes, so that the Go API can give the option its own name.
type Error struct {
	Kind    ErrorKind
	Place   column.Place
	Column  string
	Value   string
	Problem string
	Hint    string
	Cause   error

	// Remedies are those of the hint's that a caller may have to offer in other words.
	Remedies []Remedy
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

// Offering records a remedy that the hint proposes.
func (e *Error) Offering(remedy Remedy) *Error {
	e.Remedies = append(e.Remedies, remedy)
	return e
}

// OrNull sets the hint for a cell that does not convert: to read it as null, if it is in delimited text and holds no
// value, or the other remedy.
func (e *Error) OrNull(other string) *Error {
	if e.Hint = other; e.Place.Line > 0 && e.Place.Row == 0 && !holdsValue(e.Value) {
		e.Hint = strings.TrimSuffix("to read it as null, pass --null "+Quote(e.Value)+"; or "+other, "; or ")
		return e.Offering(ReadAsNull)
	}
	return e
}

// holdsValue reports whether a cell says something that null would lose, as 12% and yes do, and #DIV/0! and 0000-00-00 do not.
func holdsValue(cell string) bool {
	cell = strings.ToLower(strings.TrimSpace(cell))
	hasFigures := strings.ContainsFunc(cell, unicode.IsNumber) && !strings.HasPrefix(cell, "#div/0") && !strings.HasPrefix(cell, "0000-00-00")
	return hasFigures || column.IsValue([]byte(cell)) || slices.Contains([]string{"yes", "no", "y", "n", "on", "off", "infinity", "-infinity"}, cell)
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

// MarkFlowing says of a failure that it came once rows were flowing. It must be deferred.
func MarkFlowing(err *error) {
	if failure, ok := errors.AsType[*Error](*err); ok {
		failure.Flowing = true
	}
}
