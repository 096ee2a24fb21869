package statement

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

// This file has what deals with rows that differ in width. They are held padded to the widest.

// presence tells one worker which of a function's arguments a row has.
type presence struct {
	arguments []entry
	cellCount int
	had       []int
}

// presenceOf returns what each worker copies, and the slots that it and the arguments need.
// A column that the statement names is had by every row.
func (p *Program) presenceOf(c *call) (_ presence, reads []int) {
	arguments, reads := slices.Clone(c.arguments), slotsOf(c.arguments)
	for i := range c.Arguments {
		arguments[i].cell = none
	}
	if p.cellCount != none {
		reads = append(reads, p.cellCount)
	}
	return presence{arguments: arguments, cellCount: p.cellCount}, reads
}

func (s *presence) varies() bool {
	return slices.ContainsFunc(s.arguments, func(e entry) bool { return e.cell != none })
}

// in returns the positions among the arguments of those that a row has. They are valid until the next call.
func (s *presence) in(r *rows, row int) []int {
	s.had = s.had[:0]
	for i, e := range s.arguments {
		if e.cell == none || int64(e.cell) < r.vectors[s.cellCount].Int(row) {
			s.had = append(s.had, i)
		}
	}
	return s.had
}

// maxPadding keeps the nulls that ^fixedWidth adds to a batch within 64 MB.
const maxPadding = 4096

func (p *Program) fixedWidth(c *call) (results []entry, _ error) {
	width, err := c.integer("width", int64(len(c.Results)))
	if err != nil {
		return nil, err
	}
	at, err := c.integer("insertAt", -1)
	if at < 0 {
		at += width
	}
	switch widest := int64(len(c.arguments) + maxPadding); {
	case err != nil:
		return nil, err
	case width < 1 || width > widest:
		return nil, usageError(c.At, "^fixedWidth needs a width from 1 to %s, or the names of its results", diag.Thousands(widest))
	case at < 0 || at > width:
		return nil, usageError(c.At, "insertAt is outside the width of %d", width)
	}
	for i, slot := range p.pad(c, int(width), int(at)) {
		if results = append(results, entry{"", slot, none}); len(c.Results) == 0 && !c.Replaces {
			results[i].name = positionalName(len(p.row) + i)
		}
	}
	return results, nil
}

// padded returns what fills a place when nulls go at a position among fewer values than the width, or else none.
func padded(values []int, width, at, place int) int {
	missing := max(width-len(values), 0)
	switch at = min(at, len(values)); {
	case place < at:
		return values[place]
	case place < at+missing:
		return none
	}
	return values[place-missing]
}

// pad returns the slots of ^fixedWidth's results. Where every row is padded alike, columns only move, and keep their types.
func (p *Program) pad(c *call, width, at int) []int {
	present, reads := p.presenceOf(c)
	slots, results := slotsOf(c.arguments), make([]int, width)
	if !present.varies() && len(slots) <= width {
		nulls := p.constant("", stringType, value{})
		for place := range results {
			if results[place] = padded(slots, width, at, place); results[place] == none {
				results[place] = nulls
			}
		}
		return results
	}
	for place := range results {
		results[place] = p.newSlot(plainText)
	}
	p.add(reads, func() func(*rows) error {
		present, readers, builders := present, p.readers(slots), make([]column.Builder, width)
		return func(r *rows) error {
			for place := range builders {
				builders[place].Start(column.Of(column.Text), r.count)
			}
			for row := range r.count {
				had := present.in(r, row)
				if len(had) > width {
					r.faults = append(r.faults, fault{row, diag.Errorf(diag.DataError, "the row has %d cells, and the fixed width is %d", len(had), width)})
				}
				for place := range builders {
					if b, from := &builders[place], padded(had, width, at, place); from == none || r.vectors[slots[from]].IsNull(row) {
						b.SetNull(row)
					} else {
						v := readers[from].read(r.vectors[slots[from]], row)
						b.SetAppended(row, v.appendText(b.Text()))
					}
				}
			}
			for place, slot := range results {
				r.vectors[slot] = builders[place].Finish()
			}
			return nil
		}
	})
	return results
}
