// Package page makes the web pages of reports. Each is one file, which has no script and asks for nothing else.
package page

import (
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

//go:embed page.css
var style template

// Write writes a page that has some parts.
func Write(out io.Writer, title string, parts ...Markup) error {
	page := Fill(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
<main>
{}
</main>
</body>
</html>
`, title, Fill(style), Each(parts, func(part Markup) Markup { return part }))
	_, err := io.WriteString(out, page.html)
	return err
}

// Section returns a part under a heading.
func Section(heading string, content Markup) Markup {
	return Fill("\n<section>\n<h2>{}</h2>\n{}\n</section>\n", heading, content)
}

// Footer returns a run's notes.
func Footer(notes []string) Markup {
	return When(len(notes) > 0, Fill(`<footer>{}</footer>`, Each(notes, func(note string) Markup { return Fill(`<p>Note: {}</p>`, note) })))
}

// Percent returns a share as a percentage, for a length.
func Percent(part, whole int64) string {
	return fmt.Sprintf("%.2f", 100*float64(part)/float64(max(whole, 1)))
}

// cut returns the start of text that is too long to show.
func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// leftOut says what a page has no room for, if anything.
func leftOut(shown, all int64, noun string) Markup {
	return When(shown < all, Fill(`<p class="notice absent">These are the first {} of {}. To get them all, write a table such as a CSV file.</p>`,
		diag.Thousands(shown), diag.Count(all, noun)))
}
