package csv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// spelt is what is known of how one column spells numbers and dates.
type spelt struct {
	column.Spelling
	evidence column.Evidence
	complete bool // evidence is of every row
}

// declaredSpelling returns what the options say of every column.
func declaredSpelling(options spec.Read) (styles column.Styles, dates column.DatePattern, err error) {
	if options.DateFormat != "" {
		if dates, err = column.ParseDatePattern(options.DateFormat); err != nil {
			return 0, dates, spec.Errorf(spec.UsageError, "%v", err).Hintf("--date-format takes one such as DD/MM/YYYY, MM/DD/YY or YYYYMMDD")
		}
	}
	if styles = dates.Order; options.DecimalComma != nil && *options.DecimalComma {
		styles |= column.DecimalComma
	} else if options.DecimalComma != nil {
		styles |= column.DecimalPoint
	}
	return styles, dates, nil
}

// takeSpellings gives each column its spelling. The sample only says whether to be wary, unless it is the whole file.
// A survey that a later call sets off runs within ctx.
func (t *table) takeSpellings(ctx context.Context, s *sample, isWhole bool) error {
	declared, dates, err := declaredSpelling(t.options)
	t.spellings = make([]spelt, len(t.schema))
	rows := s.later
	if t.options.NoHeader {
		rows = append(rows, s.first)
	}
	hasCommas := t.dialect.delimiter == ';' // as decimal marks, which puts every column's points in doubt
	for i := range t.spellings {
		c := &t.spellings[i]
		for _, row := range rows {
			cell := s.cell(row, i)
			if !slices.ContainsFunc(t.nulls, func(token []byte) bool { return bytes.Equal(token, cell) }) {
				c.evidence.Observe(cell, dates)
			}
		}
		r := c.evidence.Reading(true)
		hasCommas = hasCommas || !r.Mixed && r.Styles&column.NumberStyles == column.DecimalComma
	}
	for i := range t.spellings {
		c := &t.spellings[i]
		suspect := hasCommas || c.evidence.Spelt()&column.NumberStyles != 0
		c.Wary = declared&column.DecimalComma != 0 || declared&column.DecimalPoint == 0 && suspect
		c.Declared, c.Dates, c.Wordy, c.complete = declared, dates, c.evidence.Reading(c.Wary).Mixed, isWhole
		c.Doubted = c.isDoubted()
		c.Survey = func() (column.Reading, error) { return t.survey(ctx, c) }
		t.schema[i].Type.Spelling = &c.Spelling
	}
	return err
}

// mayNeedSurvey reports whether the column's values are needed, and its first cells or its file give cause for doubt.
func (c *spelt) mayNeedSurvey() bool { return c.Wanted() && !c.complete && c.Doubted }

func (c *spelt) isDoubted() bool {
	doubted := c.evidence.Spelt()
	if c.Wary && !c.Wordy {
		doubted |= column.NumberStyles
	}
	return slices.ContainsFunc([]column.Styles{column.NumberStyles, column.DateStyles},
		func(family column.Styles) bool { return doubted&family != 0 && c.Declared&family == 0 })
}

// begin comes before a scan's first read. It lets a stream be read again if it may have to be.
func (t *table) begin(ctx context.Context) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	first := !t.begun
	t.begun = true
	for i := 0; first && i < len(t.spellings); i++ {
		if t.spellings[i].mayNeedSurvey() {
			return t.env.Store.Spool(ctx, t.in)
		}
	}
	return nil
}

// survey reads all of a column, and with it every other whose values are needed.
func (t *table) survey(ctx context.Context, c *spelt) (column.Reading, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !c.complete && (t.closed || t.begun && t.in.IsStream()) {
		return column.Reading{Unknown: column.NumberStyles | column.DateStyles, Mixed: c.Wordy}, nil
	}
	if !c.complete {
		var columns []int
		for i := range t.spellings {
			if other := &t.spellings[i]; other == c || other.Wanted() && !other.complete && !other.Wordy {
				columns = append(columns, i)
			}
		}
		if err := t.env.Store.Spool(ctx, t.in); err != nil {
			return column.Reading{}, err
		}
		if err := t.gatherEvidence(ctx, columns); err != nil {
			return column.Reading{}, err
		}
	}
	return c.evidence.Reading(c.Wary), nil
}

// gatherEvidence passes over rows of the wrong width, and stops at broken quoting. The scan that wants them reports them.
func (t *table) gatherEvidence(ctx context.Context, columns []int) error {
	s := t.newSource(format.Request{Columns: columns})
	s.surveying = true
	var claiming sync.Mutex
	var workers sync.WaitGroup
	var failure error
	for range t.env.Settings.Threads {
		workers.Go(func() {
			evidence, err := s.observe(ctx, &claiming)
			claiming.Lock()
			defer claiming.Unlock()
			failure = cmp.Or(failure, err)
			for i := range evidence {
				t.spellings[columns[i]].evidence.Merge(evidence[i])
			}
		})
	}
	workers.Wait()
	if fault, ok := errors.AsType[*spec.Error](failure); ok && fault.Kind == spec.DataError && fault.Place.Line > 0 {
		failure = nil
	}
	for _, position := range columns {
		t.spellings[position].complete = failure == nil
	}
	return failure
}

// observe is one worker's share of a survey.
func (s *source) observe(ctx context.Context, claiming *sync.Mutex) (evidence []column.Evidence, err error) {
	defer spec.Recover(&err)
	evidence = make([]column.Evidence, len(s.columns))
	r, dates := s.Reader(), s.spellings[0].Dates
	defer r.Close()
	claim := func() (claimed bool, err error) {
		claiming.Lock()
		defer claiming.Unlock()
		if err = ctx.Err(); err == nil && !s.exhausted {
			claimed, err = r.Claim(ctx)
		}
		s.exhausted = !claimed
		return claimed, err
	}
	for {
		if claimed, err := claim(); !claimed {
			return evidence, err
		}
		if err := r.Read(func(batch *column.Batch) error {
			for i, v := range batch.Columns {
				evidence[i].ObserveAll(v, dates)
			}
			return nil
		}); err != nil {
			return evidence, err
		}
	}
}

// spellingNotes tells of each column whose spelling was found out, or could not be.
func (t *table) spellingNotes() (notes []string) {
	for i := range t.spellings {
		c := &t.spellings[i]
		used, keptAsText := c.Used()
		reading := c.evidence.Reading(c.Wary)
		own := reading.Styles
		var how string
		switch used &= own; {
		case keptAsText && !reading.Mixed:
			how = "stays text, since its spelling leaves its values in doubt (to give it a type, pass --decimal-comma, --decimal-comma=false or --date-format)"
		case used&column.NumberStyles != 0 && c.Declared&column.NumberStyles == 0:
			how = "was read as numbers like 1,299.99 (to choose, pass --decimal-comma)"
			if own&column.DecimalPoint == 0 {
				how = "was read as numbers with a decimal comma, like 1.299,99 (to choose, pass --decimal-comma=false)"
			}
		case used&column.DateStyles != 0 && c.Declared&column.DateStyles == 0:
			order := map[column.Styles]string{column.DayFirst: " with the day first", column.MonthFirst: " with the month first", column.YearFirst: " with the year first"}
			how = "was read as dates" + order[used&column.DateStyles] + " (to choose, pass --date-format)"
		default:
			continue
		}
		notes = append(notes, fmt.Sprintf("%s: column %q %s", t.in.Path, t.schema[i].Name, how))
	}
	return notes
}
