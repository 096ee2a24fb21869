package tenon

import (
	"errors"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/storage"
)

// ErrorKind says whose fault an error is.
type ErrorKind string

// The kinds of error.
const (
	UsageError    ErrorKind = "usage"    // the request is wrong, whatever the rows hold
	DataError     ErrorKind = "data"     // an input is damaged, or a cell does not convert
	CheckError    ErrorKind = "check"    // the rows fail Validate or MaxRows
	IOError       ErrorKind = "io"       // a file could not be read or written
	MemoryError   ErrorKind = "memory"   // the work does not fit in the memory limit
	InternalError ErrorKind = "internal" // Tenon has a bug
)

// Error says where something went wrong, what, and what to do about it. Fields that do not apply are zero.
type Error struct {
	Kind ErrorKind
	Path string
	// Line is of a text file, and Row of any other. Both count from 1.
	Line, Row int64
	Column    string
	// Value is the cell at fault.
	Value string
	// Problem and Hint are for people, and their wording may change.
	Problem, Hint string

	cause   error
	pointer string // the lines that show a part of a statement
	_       growing
}

func (e *Error) Error() string {
	return (&diag.Error{
		Place: diag.Place{Path: e.Path, Line: e.Line, Row: e.Row}, Column: e.Column, Problem: diag.Plain(e.Problem), Hint: diag.Plain(e.Hint),
	}).Error() + e.pointer
}

// Unwrap returns the system's error behind this one, or that of the program's own stream, function or method.
func (e *Error) Unwrap() error { return e.cause }

func publicError(err error) error {
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	return &Error{
		Kind: ErrorKind(e.Kind), Path: storage.Redact(e.Place.Path), Line: e.Place.Line, Row: e.Place.Row, Column: e.Column, Value: e.Value,
		Problem: storage.Redact(e.Problem.In(goTerms)), Hint: storage.Redact(e.Hint.In(goTerms)), cause: e.Cause,
		pointer: e.Pointer.Lines(storage.Redact),
	}
}
