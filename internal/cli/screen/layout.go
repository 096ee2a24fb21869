package screen

import (
	"slices"
	"strings"
)

const (
	gap = "  "
	// leastCut is the narrowest that text is cut to so as to make room for another column. It holds a date and a time.
	leastCut = 19
	// widestNumber is the widest column of numbers that is never cut. It holds any decimal.
	widestNumber = 41
)

// layout is the columns that fit on the screen, from the first.
type layout []place

type place struct {
	width   int
	numbers bool // which go on the right
}

// measure returns the room that each column wants, which is at least that of an earlier layout.
func measure(header []cell, rows [][]cell, earlier layout) layout {
	wanted := make(layout, len(header))
	for i := range wanted {
		wanted[i].width = header[i].width
		var numbers, text bool
		if i < len(earlier) {
			wanted[i].width, numbers = max(wanted[i].width, earlier[i].width), earlier[i].numbers
		}
		for _, row := range rows {
			c := row[i]
			wanted[i].width, numbers, text = max(wanted[i].width, c.width), numbers || c.number, text || !c.number && !c.null
		}
		wanted[i].numbers = numbers && !text
	}
	return wanted
}

// fit keeps as many columns as there is room for, and then cuts the widest text as little as it can.
func (l layout) fit(width int) layout {
	shown := 1
	for shown < len(l) && l[:shown+1].cutTo(leastCut).width() <= width {
		shown++
	}
	l = l[:shown]
	limit := width
	for limit > leastCut && l.cutTo(limit).width() > width {
		limit--
	}
	l = l.cutTo(limit)
	l[0].width = min(l[0].width, width)
	return l
}

func (l layout) cutTo(limit int) layout {
	l = slices.Clone(l)
	for i, p := range l {
		if !p.numbers || p.width > widestNumber {
			l[i].width = min(p.width, limit)
		}
	}
	return l
}

func (l layout) width() int {
	width := len(gap) * (len(l) - 1)
	for _, p := range l {
		width += p.width
	}
	return width
}

// line returns a row with each cell in its place, and in the style that style gives it.
func (l layout) line(s Screen, row []cell, style func(column int, text string) string) string {
	var line strings.Builder
	for i, p := range l {
		text := s.Cut(row[i].text, p.width)
		padding := strings.Repeat(" ", max(p.width-Width(text), 0))
		if text = style(i, text); p.numbers {
			line.WriteString(padding + text + gap)
		} else {
			line.WriteString(text + padding + gap)
		}
	}
	return strings.TrimRight(line.String(), " ") + "\n"
}

func (l layout) rule(s Screen) string {
	strokes := make([]string, len(l))
	for i, p := range l {
		strokes[i] = strings.Repeat(s.mark("─", "-"), p.width)
	}
	return s.Faint(strings.Join(strokes, gap)) + "\n"
}

// Grid returns a header and some rows as a table, with as many of the first columns as fit, and a line that names the others.
func Grid(s Screen, rows [][]string) string {
	cells := make([][]cell, len(rows))
	for i, row := range rows {
		for _, text := range row {
			c := cell{null: true}
			if text != "" {
				c = newCell([]byte(text), true)
			}
			cells[i] = append(cells[i], c)
		}
	}
	l := measure(cells[0], cells[1:], nil).fit(s.Width)
	text := l.line(s, cells[0], func(_ int, name string) string { return s.Bold(name) }) + l.rule(s)
	for _, row := range cells[1:] {
		text += l.line(s, row, func(_ int, value string) string { return value })
	}
	if hidden := rows[0][len(l):]; len(hidden) > 0 {
		text += s.Faint(s.Cut("Not shown: "+strings.Join(hidden, ", ")+" (add -o FILE)", s.Width)) + "\n"
	}
	return text
}
