// Package diag has errors and notes as data, and the wording that they share.
package diag

import (
	"context"
	"errors"
	"fmt"
	"strconv"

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

// Place is a position in an input. Line and Row count from 1; delimited text has lines, other formats have rows,
// and JSON has both.
type Place struct {
	Path      string
	Line, Row int64
}

// String returns the place as messages give it, or "" for the zero Place.
func (p Place) String() string {
	switch {
	case p.Line > 0:
		return p.Path + ":" + strconv.FormatInt(p.Line, 10)
	case p.Row > 0:
		return p.Path + ": row " + strconv.FormatInt(p.Row, 10)
	}
	return p.Path
}

// Error says where something went wrong, what, and what to do about it.
type Error struct {
	Kind    ErrorKind
	Place   Place
	Column  string
	Value   string
	Problem Text
	Hint    Text
	Cause   error `json:"-"`

	// Pointer is the part of a statement that is to blame, which a front end shows below the message.
	Pointer Pointer
	// Asked is the place in a pipeline file that asked for what failed.
	Asked Place
	// Within are the queries that were being bound, innermost first.
	Within []any `json:"-"`
	// Flowing says that rows had begun to flow.
	Flowing bool
}

// Errorf returns an error of the kind with the given problem.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Problem: Textf(format, args...)}
}

// At sets where the error lies.
func (e *Error) At(place Place) *Error {
	e.Place = place
	return e
}

// In sets the file in which the error lies.
func (e *Error) In(path string) *Error { return e.At(Place{Path: path}) }

// Hintf sets what to do about the error.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = Textf(format, args...)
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

// Blame turns a panic in a caller's code into an error that says whose it is. It must be deferred.
func Blame(err *error, whose any) {
	if cause := recover(); cause != nil {
		blame := Errorf(UsageError, "the program's %s panicked: %s", fmt.Sprint(whose), fmt.Sprint(cause))
		blame.Cause, _ = cause.(error)
		*err = blame
	}
}

// CheckContext returns an error if a caller's context is nil or has ended.
func CheckContext(ctx context.Context) error {
	if ctx == nil {
		return Errorf(UsageError, "the context is nil").Hintf("pass context.Background() if there is no other")
	}
	return ctx.Err()
}

// Message returns the whole of the error.
func (e *Error) Message() (text Text) {
	for _, place := range []string{e.Asked.String(), e.Place.String()} {
		if place != "" {
			text += Plain(place + ": ")
		}
	}
	if e.Column != "" {
		text += Plain("column " + strconv.Quote(e.Column) + ": ")
	}
	if e.Hint == "" {
		return text + e.Problem
	}
	return text + e.Problem + " (" + e.Hint + ")"
}

func (e *Error) Error() string { return e.Message().String() }

func (e *Error) Unwrap() error { return e.Cause }

// MarkFlowing says of a failure that it came once rows were flowing. It must be deferred.
func MarkFlowing(err *error) {
	if failure, ok := errors.AsType[*Error](*err); ok {
		failure.Flowing = true
	}
}
