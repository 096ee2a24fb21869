package files

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// sheetFacts is what a sheet has that its rows do not show. For any other table it is empty.
type sheetFacts struct {
	path, name string
	// By the name of a column, a range in which it has one number for several rows. A figure is a number stored as text.
	numbers, figures map[string]string

	extras []string // what the workbook holds besides the table
}

func factsOf(path string, table format.Table) (facts sheetFacts) {
	if sheet, ok := table.(interface {
		Merged() (numbers, figures map[string]string)
		Extras() []string
		SheetName() string
	}); ok {
		facts.path, facts.name, facts.extras = path, sheet.SheetName(), sheet.Extras()
		facts.numbers, facts.figures = sheet.Merged()
	}
	return facts
}

// eachSheet returns the first error of check, which gets the facts of each of a scan's files.
func (t *Table) eachSheet(check func(sheetFacts, *spec.Scan) error) (err error) {
	if t.files == nil {
		return check(factsOf(t.Name(), t.table), t.spec)
	}
	for _, f := range t.files.whole {
		if f.sheet.path != "" && err == nil {
			err = check(f.sheet, &spec.Scan{Path: f.Path})
		}
	}
	return err
}

// HasMergedNumbers reports whether CheckKey or CheckAddend could refuse any column.
func (t *Table) HasMergedNumbers() (has bool) {
	_ = t.eachSheet(func(sheet sheetFacts, _ *spec.Scan) error { // which never fails
		has = has || len(sheet.numbers)+len(sheet.figures) > 0
		return nil
	})
	return has
}

// refuse returns an error if a column has one of some ranges, which the problem names.
func (s sheetFacts) refuse(name string, ranges map[string]string, problem, hint string) error {
	if ranges[name] == "" {
		return nil
	}
	err := diag.Errorf(diag.DataError, problem, ranges[name])
	err.Column = name
	return err.In(s.path).Hintf("%s", hint)
}

// CheckKey refuses a column that has a merged number. That is given to its first row only, so that an amount counts once,
// and as a key it would part the rows that it is meant to join.
func (t *Table) CheckKey(position int) error {
	return t.eachSheet(func(sheet sheetFacts, _ *spec.Scan) error {
		return sheet.refuse(t.schema[position].Name, sheet.numbers, "the number merged over %s counts once, so it cannot be a key of each of those rows",
			"if it belongs to each, fill the column first, or unmerge the cells and give each the number")
	})
}

// CheckAddend refuses to add up a column that has a merged figure. Like any text, that is given to each of its rows.
func (t *Table) CheckAddend(position int) error {
	return t.eachSheet(func(sheet sheetFacts, _ *spec.Scan) error {
		return sheet.refuse(t.schema[position].Name, sheet.figures,
			"the number merged over %s is stored as text, so it belongs to each of those rows, and would count for each",
			"store it as a number, which counts once, or unmerge the cells")
	})
}

// CheckSparesContainers refuses an output that would replace an archive or a database of which a part was read.
func (c *Catalog) CheckSparesContainers(file *storage.Output) error {
	for _, t := range c.tables {
		container := c.containerOf(t.spec.Path)
		if (t.database != nil || storage.HasExtension(container.Path, ".zip") && t.files != nil) && file.Transaction == nil && file.Replaces(container) {
			return diag.Errorf(diag.UsageError, "the output would replace all that this input holds").In(file.Path).Hintf("give the output a name of its own")
		}
	}
	return nil
}

// Reads reports whether an output would replace an input.
func (c *Catalog) Reads(file *storage.Output) bool {
	return slices.ContainsFunc(c.Sources(), file.Replaces) || slices.ContainsFunc(c.connections, func(t *database.Table) bool { return file.Is(t.Identity) })
}

// CheckSparesWorkbooks refuses an output that would replace a workbook, or one named sheet of it, that was read and holds more than its table.
// Only the result may replace a sheet that was read at all.
func (c *Catalog) CheckSparesWorkbooks(file *storage.Output, name string, isResult bool) (err error) {
	for i := 0; i < len(c.tables) && err == nil; i++ {
		err = c.tables[i].eachSheet(func(sheet sheetFacts, source *spec.Scan) error {
			if name != "" {
				sheet.extras = slices.DeleteFunc(slices.Clone(sheet.extras), func(extra string) bool { return strings.HasPrefix(extra, "other sheets") })
			}
			if source.Reader == nil {
				source = c.containerOf(source.Path)
			}
			if sheet.path == "" || name != "" && !strings.EqualFold(name, sheet.name) || isResult && len(sheet.extras) == 0 || !file.Replaces(source) {
				return nil
			} else if !isResult {
				return diag.Errorf(diag.UsageError, "this is an input, which only a verb's rows may replace").In(sheet.path).Hintf("give this output a name of its own")
			}
			return diag.Errorf(diag.UsageError, "the output would replace this workbook, and lose what it holds besides the table: %s",
				strings.Join(sheet.extras, ", ")).In(sheet.path).Hintf("give the output a name of its own, or a new sheet after a #")
		})
	}
	return err
}
