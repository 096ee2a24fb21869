package syntax

import (
	"fmt"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
)

// Span is a part of the text of an expression or a statement.
type Span struct {
	source      string
	start, end  int
	inStatement bool
}

// Whole returns the span of all of a text.
func Whole(text string) Span { return Span{source: text, end: len(text)} }

func (s Span) String() string { return s.source[s.start:s.end] }

// Excerpt is the span as messages show it.
func (s Span) Excerpt() string { return diag.Excerpt(s.String(), 0) }

// Errorf returns an error that points at the span.
func (s Span) Errorf(format string, args ...any) *diag.Error {
	return s.Blame(diag.Errorf(diag.UsageError, format, args...))
}

// Blame makes an error point at the span.
func (s Span) Blame(err *diag.Error) *diag.Error {
	if s.inStatement {
		err.Pointer = diag.PointAt(s.source, s.start, s.end)
		return err
	}
	place := "at its end"
	if s.start < len(s.source) {
		place = fmt.Sprintf("at character %d (%s)", 1+utf8.RuneCountInString(s.source[:s.start]), s.Excerpt())
	}
	err.Problem = diag.Textf("in `%s`, %s: %s", diag.Excerpt(s.source, s.start), place, err.Problem)
	return err
}
