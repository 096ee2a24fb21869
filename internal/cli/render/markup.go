package render

import (
	"fmt"
	"html"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// markup is HTML in which all data is text. Only this file makes one.
type markup struct{ html string }

// pattern is HTML from the program's own source. A constant converts to it, and a string that holds data does not.
// Each {} in it must stand in an element's content, or within an attribute's double quotes.
type pattern string

// fill puts a value in place of each {}. Whatever is not markup is escaped, with its hidden characters spelt out.
func fill(p pattern, values ...any) markup {
	pieces := strings.Split(string(p), "{}")
	if len(pieces) != len(values)+1 {
		panic(fmt.Sprintf("%d values for %q", len(values), p))
	}
	for i, value := range values {
		if m, ok := value.(markup); ok {
			pieces[i] += m.html
		} else {
			pieces[i] += html.EscapeString(diag.Visible(fmt.Sprint(value)))
		}
	}
	return markup{strings.Join(pieces, "")}
}

// each returns the markup of every item, one after another.
func each[T any](items []T, of func(T) markup) markup {
	var all strings.Builder
	for _, item := range items {
		all.WriteString(of(item).html)
	}
	return markup{all.String()}
}

// when returns the markup, or nothing.
func when(shown bool, m markup) markup {
	if shown {
		return m
	}
	return markup{}
}
