package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

const (
	// patience is how long work goes on before its progress is shown.
	patience = time.Second
	// paceSpan is how far back the pace is measured: long enough to be steady, and short enough to follow a change.
	paceSpan = 10 * time.Second
	// leastSpan is the shortest time from which a pace is told.
	leastSpan = 500 * time.Millisecond
	barWidth  = 16
)

// Meter words a run's progress. It tells a rate and the time left only where it has measured them, for the current step.
type Meter struct{ samples []sample }

type sample struct {
	spec.Progress
	at time.Duration
}

// Line takes the progress at some time since the start, and returns the line that shows it, or nothing if it is too soon.
func (m *Meter) Line(s Screen, p spec.Progress, elapsed time.Duration) string {
	m.samples = slices.DeleteFunc(m.samples, func(old sample) bool {
		idle := old.Rows == 0 && old.Done == 0 // a sort's wait for its first row says nothing of its pace
		return idle || old.Step != p.Step || old.Rows > p.Rows || old.Done > p.Done && p.Done > 0 || elapsed-old.at > paceSpan
	})
	if m.samples = append(m.samples, sample{p, elapsed}); elapsed < patience {
		return ""
	}
	rate, left := m.pace()
	var bar, percent, rows, spilled string
	if p.Done > 0 {
		filled := int(p.Done * barWidth)
		bar, percent = strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled), fmt.Sprintf("%d%%", int(p.Done*100))
	}
	if p.Rows > 0 {
		rows = roughly(float64(p.Rows)) + " rows"
	}
	if p.Spilled > 0 {
		spilled = memory.FormatSize(p.Spilled) + " spilled"
	}
	if left == "" {
		left = clock(elapsed) + " so far"
	}
	// The last column stays empty, since writing there makes some terminals wrap.
	step, width := s.Cut(diag.Visible(p.Step), max(s.Width/2, s.Width-60)), s.Width-1
	line := func() string {
		parts := []string{step, bar, percent, rows, rate, spilled, left}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), gap)
	}
	for _, least := range []*string{&rows, &bar, &spilled, &rate} {
		if Width(line()) > width {
			*least = ""
		}
	}
	return s.Cut(line(), width)
}

func (m *Meter) pace() (rate, left string) {
	first, last := m.samples[0], m.samples[len(m.samples)-1]
	span := last.at - first.at
	if span < leastSpan {
		return "", ""
	}
	if last.Rows > first.Rows {
		rate = roughly(float64(last.Rows-first.Rows)/span.Seconds()) + " rows/s"
	}
	if last.Done > first.Done {
		const longest = 1000 * time.Hour
		left = clock(time.Duration(min(float64(span)*(1-last.Done)/(last.Done-first.Done), float64(longest)))+time.Second/2) + " left"
	}
	return rate, left
}

func clock(d time.Duration) string {
	if d >= time.Hour {
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	}
	return d.Round(time.Second).String()
}

// roughly returns a count as in 950, 1.2k and 34.5M.
func roughly(count float64) string {
	if count < 999.5 {
		return strconv.FormatFloat(count, 'f', 0, 64)
	}
	units := "kMGT"
	for count /= 1000; count >= 999.95 && len(units) > 1; count /= 1000 {
		units = units[1:]
	}
	return strconv.FormatFloat(count, 'f', 1, 64) + units[:1]
}
