package render

import (
	"bytes"
	"strings"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
)

// lines is text for a terminal. Each line has cells, which line up with those of the lines beside it.
type lines [][]string

// add spells out whatever a terminal would obey or hide.
func (l *lines) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = diag.Visible(cell)
	}
	*l = append(*l, cells)
}

func (l lines) String() string {
	const gap = 2
	var text strings.Builder
	for at, cells := range l {
		for i, cell := range cells {
			if text.WriteString(cell); i+1 < len(cells) {
				text.WriteString(strings.Repeat(" ", l.width(at, i)-screen.Width(cell)+gap))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// within returns the text with long lines broken at spaces, and what follows indented. A longer word stays whole.
func (l lines) within(width int) string {
	var text []byte
	for line := range strings.Lines(l.String()) {
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		text = append(text, indent...)
		used := len(indent)
		for word := range strings.SplitAfterSeq(words, " ") {
			if size := screen.Width(strings.TrimSpace(word)); size > 0 && used > len(indent)+len(hanging) && used+size > width {
				text = append(bytes.TrimRight(text, " "), "\n"+indent+hanging...)
				used = len(indent) + len(hanging)
			}
			text = append(text, word...)
			used += screen.Width(word)
		}
	}
	return string(text)
}

const hanging = "  "

// width returns that of a column, over the lines around a given one in which another cell follows it.
func (l lines) width(at, column int) (width int) {
	for _, step := range []int{-1, 1} {
		for i := at; i >= 0 && i < len(l) && column+1 < len(l[i]); i += step {
			width = max(width, screen.Width(l[i][column]))
		}
	}
	return width
}
