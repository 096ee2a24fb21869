package files

import (
	"maps"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// This file makes a column's spelling of numbers and dates that of all the files in a set, and not of the first.
// A place is a position among the flat types of a layout, of which its keys are the last.

// keySpelling returns that of the keys of a file's folders. Those of delimited text are spelt as its cells are.
func keySpelling(file *tableFile) *column.Spelling {
	key := new(column.Spelling)
	if own := file.table.Schema(); !file.format.Typed && len(own) > 0 {
		first := own[0].Type.Spelling
		if first == nil { // a pipeline reads it literally
			return nil
		}
		key.Declared, key.Dates, key.Wary = first.Declared, first.Dates, first.Wary
	}
	key.Key = true
	return key
}

// shareSpellings gives a new layout spellings that outlive the file it came from.
func (s *fileSet) shareSpellings(l *layout) {
	l.schema = column.StructOf(l.schema...).Replace(func(flat column.Type) column.Type { return flat }).Fields
	for place, t := range l.schema.Flats() {
		if t.Spelling != nil {
			t.Spelling = &column.Spelling{Outlook: t.Spelling.Outlook, Survey: func() (column.Reading, error) { return s.surveyColumn(l, place) }}
		}
	}
}

// allowFor adds what the first rows of another file show.
func (l *layout) allowFor(schema column.Schema) {
	flats := l.schema.Flats()
	for place, t := range schema.Flats() {
		if all := flats[place].Spelling; all == nil || t.Spelling == nil {
			flats[place].Spelling = nil // a string is declared text if any file declares it
		} else {
			all.Allow(t.Spelling.Outlook)
		}
	}
}

// surveyColumn allows every style that any file does, so a cell whose value depends on its file is an error.
// One pass over the files serves every column whose values are needed.
func (s *fileSet) surveyColumn(l *layout, place int) (column.Reading, error) {
	own := l.schema[:l.own].Flats()
	if place >= len(own) {
		return s.surveyKey(l, place-len(own)), nil
	}
	s.surveying.Lock()
	defer s.surveying.Unlock()
	if reading, known := l.readings[place]; known {
		return reading, nil
	}
	if s.closed { // the run is over, and its table lives on
		return own[place].Spelling.Unsurveyed(), nil
	}
	readings := map[int]column.Reading{place: {}}
	for other, t := range own {
		if _, known := l.readings[other]; !known && t.Spelling.MayNeedSurvey() {
			readings[other] = column.Reading{}
		}
	}
	for _, f := range s.whole {
		if f.layout != l {
			continue
		}
		if err := s.addReadings(readings, f); err != nil {
			return column.Reading{}, err
		}
	}
	maps.Copy(l.readings, readings)
	return readings[place], nil
}

// addReadings widens the reading of each of some places by a file's.
func (s *fileSet) addReadings(readings map[int]column.Reading, f *setFile) error {
	file, err := s.openMember(s.ctx, s.env, f, func(*storage.Input) {})
	if err != nil {
		return err
	}
	defer file.close()
	flats := file.table.Schema().Flats()
	for place := range readings {
		flats[place].Spelling.Want()
	}
	for place, all := range readings {
		own, err := flats[place].Spelling.Settle()
		if readings[place] = all.Or(own); err != nil {
			return err
		}
	}
	return nil
}

func (s *fileSet) surveyKey(l *layout, key int) column.Reading {
	var evidence column.Evidence
	spelling := l.schema[l.own+key].Type.Spelling
	for _, f := range s.whole {
		if f.layout == l {
			evidence.ObserveAll(keyVector(f.keys[key]), spelling.Dates)
		}
	}
	return evidence.Reading(spelling.Wary)
}

func (s *fileSet) spellingNotes() (notes []diag.Text) {
	if s.lake != nil { // which has types, and may have no file
		return nil
	}
	path, spellings := andOthers(s.whole[0].Path, int64(len(s.whole)-1)), make([]*column.Spelling, len(s.schema))
	for i, field := range s.schema {
		spelling := field.Type.Spelling
		if spellings[i] = spelling; spelling == nil {
			continue
		}
		used, keptAsText := spelling.Used()
		if used &= (column.NumberStyles | column.DateStyles) &^ spelling.Declared; used != 0 {
			// The cells may have been those of another input that shares the column.
			own, _ := spelling.Settle() // which reading them has done
			used &= own.Styles
		}
		how := "was read as " + describeStyles(used)
		if keptAsText {
			how = "stays text, since its spelling leaves its values in doubt"
		}
		if keptAsText || used != 0 {
			notes = append(notes, diag.Textf("%s: column %q %s (to choose, %v or %v)", path, field.Name, how, opt.DecimalComma.Pass(), opt.DateFormat))
		}
	}
	return append(notes, format.MissingNotes(path, s.schema.Names(), spellings)...)
}

func describeStyles(styles column.Styles) string {
	var ways []string
	for i, way := range []string{"numbers like 1,299.99", "numbers with a decimal comma", "dates with the day first", "dates with the month first", "dates with the year first"} {
		if styles&(column.DecimalPoint<<i) != 0 {
			ways = append(ways, way)
		}
	}
	return strings.Join(ways, " or ")
}
