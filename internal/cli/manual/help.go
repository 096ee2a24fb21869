package manual

import (
	"strings"

	"github.com/tenon/tenon/internal/cli/screen"
)

const (
	// widestHelp keeps lines readable on a wide terminal.
	widestHelp = 110
	// leastMeaning is the narrowest that a meaning gets beside its term, before it moves below.
	leastMeaning = 30
	indent       = "  "
)

// Help returns the page for a screen. If it is to be brief, it leaves out the paragraphs, and only names the shared flags.
func (p Page) Help(s screen.Screen, brief bool) string {
	h := help{Screen: s}
	h.Width = min(s.Width, widestHelp)
	h.prose("", p.Purpose+".")
	h.heading("Usage")
	h.prose(indent, p.Usage)
	if p.Examples != nil {
		h.heading("Examples")
		h.commands(p.Examples)
	}
	for _, paragraph := range p.Paragraphs {
		if !brief {
			h.line("")
			h.prose("", paragraph.Prose)
			h.commands(paragraph.Lines)
		}
	}
	h.lists(p.Commands, false)
	h.lists(p.Flags, brief)
	if len(p.Commands) > 0 {
		h.line("")
		h.prose("", "For a command's examples and flags, add -h to it, or --help for more.")
	} else if brief {
		h.line("")
		h.prose("", "For more, see "+p.Path+" --help.")
	}
	return h.text.String()
}

type help struct {
	screen.Screen
	text strings.Builder
}

func (h *help) line(text string)     { h.text.WriteString(text + "\n") }
func (h *help) heading(title string) { h.line("\n" + h.Bold(title+":")) }

func (h *help) prose(margin, text string) {
	for _, line := range screen.Wrap(text, h.Width-len(margin)) {
		h.line(margin + line)
	}
}

// commands breaks a long one before a flag or a "then", with a backslash, so that it can still be pasted.
func (h *help) commands(lines []string) {
	for _, line := range lines {
		if comment, ok := strings.CutPrefix(line, "# "); ok {
			for _, part := range screen.Wrap(comment, h.Width-len(indent+"# ")) {
				h.line(indent + h.Faint("# "+part))
			}
			continue
		}
		margin := indent
		for len(margin+line) > h.Width {
			head := line[:max(h.Width-len(margin+` \`), 0)]
			at := max(strings.LastIndex(head, " --"), strings.LastIndex(head, " then "))
			if at <= 0 {
				break
			}
			h.line(margin + line[:at] + ` \`)
			margin, line = indent+indent+indent, line[at+1:]
		}
		h.line(margin + line)
	}
}

// lists lines up the meanings of all.
func (h *help) lists(lists []List, brief bool) {
	column := 0
	for _, list := range lists {
		for _, entry := range list.Entries {
			if !brief || !list.Shared {
				column = max(column, len(indent+entry.Term+indent))
			}
		}
	}
	for _, list := range lists {
		if h.heading(list.Title); brief && list.Shared {
			var names []string
			for _, entry := range list.Entries {
				names = append(names, entry.Name)
			}
			h.prose(indent, strings.Join(names, " "))
			continue
		}
		for _, entry := range list.Entries {
			h.entry(entry, column)
		}
		h.prose(indent, list.Note)
	}
}

func (h *help) entry(entry Entry, column int) {
	if h.Width-column < leastMeaning {
		h.line(indent + h.Bold(entry.Term))
		h.prose(indent+indent+indent, entry.Meaning)
		return
	}
	margin := indent + h.Bold(entry.Term) + strings.Repeat(" ", column-len(indent+entry.Term))
	for _, line := range screen.Wrap(entry.Meaning, h.Width-column) {
		h.line(margin + line)
		margin = strings.Repeat(" ", column)
	}
}
