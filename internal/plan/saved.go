package plan

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file has the planner's part in reading text as people save it.

// savedTable is a table that can set rows aside, and whose columns' spellings may read it again until it is closed.
type savedTable interface {
	WriteBadRows(out io.Writer) error
	Close()
}

// badRows is where one input's rows of the wrong width go.
type badRows struct {
	scan  *spec.Scan
	table savedTable
	file  io.Writer
}

// adopt makes the plan close a table that was just opened, and commit its bad rows.
func (p *Plan) adopt(ctx context.Context, scan *spec.Scan, table format.Table) (err error) {
	saved, ok := table.(savedTable)
	if !ok {
		return nil
	}
	p.releases = append(p.releases, saved.Close)
	output, added := scan.Options.BadRows, badRows{scan: scan, table: saved}
	if output == nil || slices.ContainsFunc(p.badRows, func(b badRows) bool { return b.scan == scan }) {
		return nil
	}
	for _, earlier := range p.badRows {
		other := earlier.scan.Options.BadRows
		if other == output || other.Writer == nil && output.Writer == nil && filepath.Clean(other.Path) == filepath.Clean(output.Path) {
			added.file = earlier.file
		}
	}
	if added.file == nil {
		added.file, err = p.AddFile(ctx, output)
	}
	p.badRows = append(p.badRows, added)
	return err
}

func (p *Plan) writeBadRows() error {
	for _, b := range p.badRows {
		if err := b.table.WriteBadRows(b.file); err != nil {
			return err
		}
	}
	return nil
}

// whyMissing returns what a file from which some columns come says of a name that is none of theirs, or "".
func (p *Plan) whyMissing(schema column.Schema, name string) string {
	for _, scan := range p.scans {
		gives := slices.ContainsFunc(scan.schema, func(own column.Field) bool {
			return slices.ContainsFunc(schema, func(f column.Field) bool { return f.Name == own.Name && f.Type.Spelling == own.Type.Spelling })
		})
		if !gives || candidates(scan.schema, name) != nil {
			continue
		}
		if cause := scan.whyMissing(name); cause != "" {
			return cause
		}
	}
	return ""
}

// whyMissing lets the first file of a set speak for all.
func (n *scanNode) whyMissing(name string) string {
	table := n.table
	if n.files != nil {
		file, _ := n.files.openMember(n.files.ctx, n.files.whole[0], func(*storage.Input) {})
		if file == nil { // a failure only costs the hint
			return ""
		}
		defer file.close()
		table = file.table
	}
	if saved, ok := table.(interface{ WhyMissing(name string) string }); ok {
		return saved.WhyMissing(name)
	}
	return ""
}

// mayBeTitle reports whether columns of a text file could have been named by a title, and not by the header.
func mayBeTitle(schema column.Schema) bool {
	named := slices.DeleteFunc(schema.Names(), func(name string) bool { return name == "" })
	return len(schema) > 0 && schema[0].Type.Kind == column.Text && schema[0].Type.Spelling != nil && (len(named) == 1 || 2*len(named) <= len(schema))
}
