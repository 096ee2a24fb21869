// Package screen draws for a person at a terminal: tables, a line of progress, and text that is wrapped and safe to show.
package screen

import (
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/spec"
	"golang.org/x/term"
)

// usualWidth serves where no terminal tells its own.
const usualWidth = 80

// Screen is what a stream can show.
type Screen struct {
	// Terminal is false for a file or a pipe.
	Terminal bool
	// Width is the number of columns.
	Width int
	// Dumb terminals get nothing but ASCII marks, and no line is drawn twice.
	Dumb bool
	// Styled terminals get bold and faint text.
	Styled bool
}

// Of returns the screen behind a stream, as it is now.
func Of(stream any) Screen {
	s := Screen{Width: usualWidth}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		s.Width = width
	}
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return s
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		s.Width = width
	}
	s.Terminal, s.Dumb = true, os.Getenv("TERM") == "dumb"
	s.Styled = !s.Dumb && os.Getenv("NO_COLOR") == "" && enableStyles(file)
	return s
}

// Coloured returns text in the colour of what became of it, if anything did.
func (s Screen) Coloured(change, text string) string {
	if code := map[string]string{spec.Removed: "31", spec.Added: "32", spec.Changed: "33"}[change]; code != "" {
		return s.style(code, text)
	}
	return text
}

// Bars returns a character for each count, as tall as that is among them.
func (s Screen) Bars(counts []int64) string {
	heights, bars := []rune(s.mark("·▁▂▃▄▅▆▇█", "_.:-=+*#@")), make([]rune, len(counts))
	for i, count := range counts {
		bars[i] = heights[int(math.Ceil(float64(count)/float64(slices.Max(counts))*float64(len(heights)-1)))]
	}
	return string(bars)
}

// Bold returns text that stands out. Weight reads well on every background.
func (s Screen) Bold(text string) string { return s.style("1", text) }

// Faint returns text that stands back.
func (s Screen) Faint(text string) string { return s.style("2", text) }

func (s Screen) style(code, text string) string {
	if !s.Styled || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// mark returns a symbol, or what stands for it on a dumb terminal.
func (s Screen) mark(symbol, ascii string) string {
	if s.Dumb {
		return ascii
	}
	return symbol
}

func (s Screen) ellipsis() string { return s.mark("…", "...") }
