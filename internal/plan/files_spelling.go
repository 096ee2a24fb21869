package plan

import (
	"fmt"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/storage"
)

// This file makes a column's spelling of numbers and dates that of all the files in a set, and not of the first.

// shareSpellings gives a new layout spellings that outlive the file it came from.
func (s *fileSet) shareSpellings(l *layout) {
	for i, field := range l.schema {
		if own := field.Type.Spelling; own != nil {
			l.schema[i].Type.Spelling = &column.Spelling{
				Declared: own.Declared, Dates: own.Dates, Wary: own.Wary, Wordy: own.Wordy,
				Survey: func() (column.Reading, error) { return s.surveyColumn(l, i) },
			}
		}
	}
}

// allowFor adds what the first rows of another file show.
func (l *layout) allowFor(schema column.Schema) {
	for i, field := range schema {
		if all, own := l.schema[i].Type.Spelling, field.Type.Spelling; all != nil && own != nil {
			all.Wary, all.Wordy = all.Wary || own.Wary, all.Wordy || own.Wordy
		}
	}
}

// surveyColumn allows every style that any file does, so a cell whose value depends on its file is an error.
func (s *fileSet) surveyColumn(l *layout, position int) (all column.Reading, err error) {
	select {
	case <-s.ctx.Done(): // the run is over, and its table lives on
		return column.Reading{Unknown: column.NumberStyles | column.DateStyles}, nil
	default:
	}
	for i := 0; i < len(s.files) && err == nil; i++ {
		if s.files[i].layout == l {
			var r column.Reading
			r, err = s.readingOf(s.files[i], position)
			all = all.Or(r)
		}
	}
	return all, err
}

func (s *fileSet) readingOf(f *setFile, position int) (none column.Reading, err error) {
	in, err := s.places.Open(s.ctx, &f.Member)
	if err != nil {
		return none, err
	}
	defer in.Close()
	_, table, err := openTable(s.ctx, s.env, in, s.optionsOf(f))
	if err != nil {
		return none, err
	}
	defer closeTable(table)
	if !sameColumns(table.Schema(), f.layout.schema[:f.layout.own]) {
		return none, storage.Changed(f.Path)
	}
	return table.Schema()[position].Type.Spelling.Settle()
}

func (s *fileSet) spellingNotes() (notes []string) {
	for _, field := range s.schema {
		spelling := field.Type.Spelling
		if spelling == nil {
			continue
		}
		how := "has numbers or dates that are not spelt plainly, which were read as all the files allow"
		used, keptAsText := spelling.Used()
		if keptAsText {
			how = "stays text, since its spelling leaves its values in doubt"
		}
		if keptAsText || used&^spelling.Declared != 0 {
			notes = append(notes, fmt.Sprintf("%s: column %q %s (to choose, pass --decimal-comma or --date-format)",
				andOthers(s.files[0].Path, int64(len(s.files)-1)), field.Name, how))
		}
	}
	return notes
}
