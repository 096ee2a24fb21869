package diagnose

import (
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/key"
)

// survey takes a cheap look at the cells as they are read, to rule out the loosenings that could equate no two keys.
// Clean ids rule out all, and are then never loosened.
type survey struct {
	mutex   sync.Mutex
	workers []*signs
}

// signs is what one worker has seen.
type signs struct {
	bytes [256]bool
	// suspected needs only the cell that showed it. The others are the parts that have cells like 2024-12-31, and like
	// 20241231, which matter only together.
	suspected, isoDates, compactDates loosening

	rounded  []roundedIDs // by part
	side     int
	damage   damageSigns
	anyStyle column.Spelling
	space    []byte
}

// watch returns the stage that surveys the key columns of a side.
func (s *survey) watch(side int, rules []key.Rule, next exec.Sink) exec.Sink {
	return &exec.Transform{Next: next, Start: func(push exec.Push) exec.Push {
		own := &signs{side: side, rounded: make([]roundedIDs, len(rules)), anyStyle: column.Spelling{Outlook: column.Outlook{
			Declared: column.NumberStyles | column.DateStyles, Dates: column.DatePattern{Order: column.DayFirst, ShortYear: true},
		}}}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.workers = append(s.workers, own)
		var flat column.Builder
		return func(batch *column.Batch) error {
			for part, v := range batch.Columns {
				own.observeDamage(v)
				switch kind := v.Type.Kind; {
				case kind.HasViews():
					cells, isText := gather.Flatten(&flat, v), rules[part].IsText()
					if isText {
						own.observe(cells, valueOf(part))
					}
					if !isText || own.bytes['+'] {
						own.rounded[part].observe(side, cells)
					}
				case rules[part].IsText() && !kind.IsInteger() && kind != column.Null:
					own.suspected |= letterCase | valueOf(part)
				}
			}
			return push(batch)
		}
	}}
}

func (s *signs) observeDamage(v *column.Vector) {
	switch kind := v.Type.Kind; {
	case kind.HasViews():
		for i := range v.Len {
			if cells, at := v.Entry(i); !v.IsNull(i) {
				s.damage.observe(cells.Bytes(at))
			}
		}
	case kind == column.Int64:
		for i := 0; i < v.Len && !s.damage.wholeIDs; i++ {
			if cells, at := v.Entry(i); !v.IsNull(i) && cells.Int(at) >= 1e15 {
				s.damage.observe(strconv.AppendInt(s.space[:0], cells.Int(at), 10))
			}
		}
	case kind.IsDateTime():
		s.damage.dates = true
	}
}

func (s *signs) observe(v *column.Vector, value loosening) {
	for i := range v.Len {
		cell := v.Bytes(i)
		if _, whole := column.PlainInt(cell); whole || len(cell) == 0 || v.IsNull(i) {
			if whole && len(cell) == len("20241231") && !v.IsNull(i) {
				s.compactDates |= value
			}
			continue
		}
		for _, c := range cell {
			s.bytes[c] = true
		}
		if first, last := cell[0], cell[len(cell)-1]; min(first, last) <= ' ' || max(first, last) >= utf8.RuneSelf || first == '=' {
			s.suspected |= spaces | value
		} else if s.suspected&value == 0 {
			s.observeValue(cell, value)
		}
	}
}

func (s *signs) observeValue(cell []byte, value loosening) {
	const isoDate = len("2024-12-31")
	var number column.Number
	_, dated := column.ParseDateTime(cell[:min(len(cell), isoDate)])
	if dated && len(cell) == isoDate {
		s.isoDates |= value
	} else if dated || cell[0] <= '9' && number.Scan(cell) {
		s.suspected |= value
	} else if plain, doubt := s.anyStyle.Plain(&s.space, cell, s.anyStyle.Declared); doubt != "" || &plain[0] != &cell[0] {
		s.suspected |= value
	}
}

// rounded returns what has been seen in each part, once all cells have passed.
func (s *survey) rounded(width int) []roundedIDs {
	all := make([]roundedIDs, width)
	for _, w := range s.workers {
		for part, ids := range w.rounded {
			for side, cell := range ids {
				all[part].add(side, []byte(cell))
			}
		}
	}
	return all
}

// suspected returns the loosenings that have not been ruled out, once all cells have passed.
func (s *survey) suspected() loosening {
	var all signs
	var damage [2]damageSigns
	for _, w := range s.workers {
		damage[w.side].merge(w.damage)
		all.suspected, all.isoDates, all.compactDates = all.suspected|w.suspected, all.isoDates|w.isoDates, all.compactDates|w.compactDates
		for c, seen := range w.bytes {
			all.bytes[c] = all.bytes[c] || seen
		}
	}
	for c := 'a'; c <= 'z'; c++ {
		if all.bytes[c] && all.bytes[c-'a'+'A'] {
			all.suspected |= letterCase
		}
	}
	if slices.Contains(all.bytes[utf8.RuneSelf:], true) {
		all.suspected |= letterCase | composition | accents | innerSpaces
	}
	if slices.Contains(all.bytes[:' '+1], true) {
		all.suspected |= innerSpaces
	}
	all.suspected |= suspectedDamage(damage)
	return all.suspected | all.isoDates&all.compactDates
}
