package files

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/storage"
)

// Explain returns the error of a run, with what the inputs know of its cause.
func (c *Catalog) Explain(err error) error {
	err = cmp.Or(c.surveyFailure(err), err)
	c.blameHeader(err)
	return err
}

// surveyFailure returns, for the error of a cell, the failure of any survey that left the cell unread.
func (c *Catalog) surveyFailure(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Column == "" && failure.Value == "" {
		return nil
	}
	for _, t := range c.tables {
		for _, field := range t.table.Schema() {
			if cause := field.Type.Spelling.Failure(); cause != nil {
				return cause
			}
		}
	}
	return nil
}

// blameHeader adds to the error for a cell that its row may belong to the header.
func (c *Catalog) blameHeader(err error) {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || failure.Value == "" {
		return
	}
	if slices.ContainsFunc(c.tables, func(t *Table) bool {
		saved, ok := t.table.(interface{ MayBeHeader(line int64) bool })
		return ok && t.input.Path == failure.Place.Path && saved.MayBeHeader(failure.Place.Line)
	}) {
		failure.Hint = diag.Clauses("this line may be a second header row, such as one of units: if so, delete it or filter it out", failure.Hint)
	}
}

// whyMissing returns what a file from which some columns come says of a name that is none of theirs, or "".
func (c *Catalog) whyMissing(schema column.Schema, name string) diag.Text {
	type identity struct {
		name     string
		spelling *column.Spelling
	}
	present := map[identity]bool{}
	for _, f := range schema {
		present[identity{f.Name, f.Type.Spelling}] = true
	}
	for _, scan := range c.tables {
		gives := slices.ContainsFunc(scan.schema, func(own column.Field) bool { return present[identity{own.Name, own.Type.Spelling}] })
		if !gives || catalog.Candidates(scan.schema, name) != nil {
			continue
		}
		if cause := scan.whyMissing(name); cause != "" {
			return cause
		}
	}
	return ""
}

// whyMissing lets the first file of a set speak for all.
func (t *Table) whyMissing(name string) diag.Text {
	table := t.table
	if t.files != nil && t.files.lake == nil {
		file, _ := t.files.openMember(t.files.ctx, t.files.env, t.files.whole[0], func(*storage.Input) {})
		if file == nil { // a failure only costs the hint
			return ""
		}
		defer file.close()
		table = file.table
	}
	if saved, ok := table.(interface{ WhyMissing(name string) diag.Text }); ok {
		return saved.WhyMissing(name)
	}
	return ""
}
