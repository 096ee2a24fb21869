package plan

import (
	"fmt"
	"maps"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/storage"
)

// This file makes a column's spelling of numbers and dates that of all the files in a set, and not of the first.

// shareSpellings gives a new layout spellings that outlive the file it came from.
func (s *fileSet) shareSpellings(l *layout) {
	for i, field := range l.schema {
		if own := field.Type.Spelling; own != nil {
			l.schema[i].Type.Spelling = &column.Spelling{
				Declared: own.Declared, Dates: own.Dates, Wary: own.Wary, Wordy: own.Wordy && i < l.own, Marked: own.Marked, Doubted: own.Doubted,
				Survey: func() (column.Reading, error) { return s.surveyColumn(l, i) },
			}
		}
	}
}

// allowFor adds what the first rows of another file show.
func (l *layout) allowFor(schema column.Schema) {
	for i, field := range schema {
		if all, own := l.schema[i].Type.Spelling, field.Type.Spelling; all != nil && own != nil {
			all.Wary, all.Wordy, all.Marked = all.Wary || own.Wary, all.Wordy || own.Wordy && i < l.own, all.Marked || own.Marked
			all.Doubted = all.Doubted || own.Doubted
		}
	}
}

// surveyColumn allows every style that any file does, so a cell whose value depends on its file is an error.
// One pass over the files serves every column whose values are needed.
func (s *fileSet) surveyColumn(l *layout, position int) (column.Reading, error) {
	if position >= l.own {
		return s.surveyKey(l, position), nil
	}
	s.surveying.Lock()
	defer s.surveying.Unlock()
	if reading, known := l.readings[position]; known {
		return reading, nil
	}
	if s.closed { // the run is over, and its table lives on
		return column.Reading{Unknown: column.NumberStyles | column.DateStyles, Mixed: l.schema[position].Type.Spelling.Wordy}, nil
	}
	readings := map[int]column.Reading{position: {}}
	for i, field := range l.schema[:l.own] {
		_, known := l.readings[i]
		if spelling := field.Type.Spelling; !known && spelling != nil && spelling.Wanted() && !spelling.Wordy {
			readings[i] = column.Reading{}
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
	return readings[position], nil
}

// addReadings widens the reading of each of some columns by a file's.
func (s *fileSet) addReadings(readings map[int]column.Reading, f *setFile) error {
	file, err := s.openMember(s.ctx, f, func(*storage.Input) {})
	if err != nil {
		return err
	}
	defer file.close()
	schema := file.table.Schema()
	for position := range readings {
		schema[position].Type.Spelling.Want()
	}
	for position, all := range readings {
		own, err := schema[position].Type.Spelling.Settle()
		if readings[position] = all.Or(own); err != nil {
			return err
		}
	}
	return nil
}

func (s *fileSet) surveyKey(l *layout, position int) column.Reading {
	var evidence column.Evidence
	spelling := l.schema[position].Type.Spelling
	for _, f := range s.whole {
		if f.layout == l {
			evidence.ObserveAll(keyVector(f.keys[position-l.own]), spelling.Dates)
		}
	}
	return evidence.Reading(spelling.Wary)
}

func (s *fileSet) spellingNotes() (notes []string) {
	for _, field := range s.schema {
		spelling := field.Type.Spelling
		if spelling == nil {
			continue
		}
		used, keptAsText := spelling.Used()
		how := "was read as " + describeStyles(used&^spelling.Declared)
		if keptAsText {
			how = "stays text, since its spelling leaves its values in doubt"
		}
		if keptAsText || used&^spelling.Declared != 0 {
			notes = append(notes, fmt.Sprintf("%s: column %q %s (to choose, pass --decimal-comma or --date-format)",
				andOthers(s.whole[0].Path, int64(len(s.whole)-1)), field.Name, how))
		}
	}
	return notes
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
