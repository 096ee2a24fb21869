package main

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/cli/manual"
)

// roffMarks keeps hyphens and quotes as they are typed, so that what is copied from a page works in a shell.
var roffMarks = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)

// roff returns a line of text, which cannot be taken for a request.
func roff(text string) string { return `\&` + roffMarks.Replace(text) }

// manPage returns a page for section 1 of man. It has no date, so that a build can be repeated exactly.
func manPage(page manual.Page) string {
	lines := []string{
		".TH " + strings.ToUpper(slug(page.Path)) + ` 1 "" Tenon "Tenon Manual"`, ".nh", ".ad l",
		".SH NAME", roffMarks.Replace(slug(page.Path) + " - " + page.Purpose), ".SH SYNOPSIS", roff(page.Usage),
	}
	if page.Paragraphs != nil {
		lines = append(lines, ".SH DESCRIPTION")
	}
	for i, paragraph := range page.Paragraphs {
		if i > 0 {
			lines = append(lines, ".PP")
		}
		if paragraph.Lines == nil {
			lines = append(lines, roff(paragraph.Prose))
		} else {
			lines = append(lines, verbatim(paragraph.Lines)...)
		}
	}
	if page.Examples != nil {
		lines = append(append(lines, ".SH EXAMPLES"), verbatim(page.Examples)...)
	}
	for _, list := range slices.Concat(page.Commands, page.Flags) {
		lines = append(lines, ".SH "+strings.ToUpper(list.Title))
		for _, entry := range list.Entries {
			lines = append(lines, ".TP", `\fB`+roff(entry.Term)+`\fR`, roff(entry.Meaning))
		}
		if list.Note != "" {
			lines = append(lines, ".PP", roff(list.Note))
		}
	}
	var related []string
	if at := strings.LastIndexByte(page.Path, ' '); at >= 0 {
		related = append(related, slug(page.Path[:at])+"(1)")
	}
	for _, list := range page.Commands {
		for _, entry := range list.Entries {
			related = append(related, slug(page.Path+" "+entry.Name)+"(1)")
		}
	}
	return strings.Join(append(lines, ".SH SEE ALSO", roff(strings.Join(related, ", "))), "\n") + "\n"
}

func verbatim(text []string) []string {
	lines := []string{".EX"}
	for _, line := range text {
		lines = append(lines, roff(line))
	}
	return append(lines, ".EE")
}
