package files

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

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

// adopt makes the catalog close a table that was just opened, and commit its bad rows.
func (c *Catalog) adopt(ctx context.Context, scan *spec.Scan, table format.Table) (err error) {
	saved, ok := table.(savedTable)
	if !ok {
		return nil
	}
	c.saved = append(c.saved, saved)
	output, added := scan.Options.BadRows, badRows{scan: scan, table: saved}
	if output == nil || slices.ContainsFunc(c.badRows, func(b badRows) bool { return b.scan == scan }) {
		return nil
	}
	for _, earlier := range c.badRows {
		other := earlier.scan.Options.BadRows
		if other == output || other.Writer == nil && output.Writer == nil && filepath.Clean(other.Path) == filepath.Clean(output.Path) {
			added.file = earlier.file
		}
	}
	if added.file == nil {
		added.file, err = c.CreateFile(ctx, output)
	}
	c.badRows = append(c.badRows, added)
	return err
}

// WriteBadRows writes the rows that the tables have set aside.
func (c *Catalog) WriteBadRows() error {
	for _, b := range c.badRows {
		if err := b.table.WriteBadRows(b.file); err != nil {
			return err
		}
	}
	return nil
}
