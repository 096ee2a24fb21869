package page

import (
	"fmt"
	"html"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// Markup is HTML in which all data is text. Only this file makes one.
type Markup struct{ html string }

// template is HTML from the program's own source. A constant converts to it, and a string that holds data does not.
// Each {} in it must stand in an element's content, or within an attribute's double quotes.
type template string

// Fill puts a value in place of each {}. Whatever is not markup is escaped, with its hidden characters spelt out.
func Fill(p template, values ...any) Markup {
	pieces := strings.Split(string(p), "{}")
	if len(pieces) != len(values)+1 {
		panic(fmt.Sprintf("%d values for %q", len(values), p))
	}
	for i, value := range values {
		if m, ok := value.(Markup); ok {
			pieces[i] += m.html
		} else {
			pieces[i] += html.EscapeString(diag.Visible(fmt.Sprint(value)))
		}
	}
	return Markup{strings.Join(pieces, "")}
}

// Each returns the markup of every item, one after another.
func Each[T any](items []T, of func(T) Markup) Markup {
	var all strings.Builder
	for _, item := range items {
		all.WriteString(of(item).html)
	}
	return Markup{all.String()}
}

// When returns the markup, or nothing.
func When(shown bool, m Markup) Markup {
	if shown {
		return m
	}
	return Markup{}
}
