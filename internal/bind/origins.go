package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
)

// A workbook's merged cell is one value for several rows, which suits some uses and not others. So the binder follows each column
// back to those of files, for as long as each row's cell comes from that row alone.

// origin is a column of a file.
type origin struct {
	table    *files.Table
	position int
}

// derive records that a column's cells are made of those of others.
func (b *Binder) derive(id int, from ...int) {
	for _, source := range from {
		for _, o := range b.origins[source] {
			if !slices.Contains(b.origins[id], o) {
				b.origins[id] = append(b.origins[id], o)
			}
		}
	}
}

// deriveByName is derive for a node that keeps the names of the columns that it carries.
func (b *Binder) deriveByName(node logical.Node, input relation) {
	byName := map[string]int{}
	for _, c := range slices.Backward(input.columns) {
		byName[c.Name] = c.ID
	}
	for _, c := range node.Columns() {
		if id, carried := byName[c.Name]; carried {
			b.derive(c.ID, id)
		}
	}
}

func (b *Binder) checkOrigins(ids []int, check func(*files.Table, int) error) error {
	for _, id := range ids {
		for _, o := range b.origins[id] {
			if err := check(o.table, o.position); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKeys refuses to match rows by a column that has a merged number.
func (b *Binder) checkKeys(ids ...int) error { return b.checkOrigins(ids, (*files.Table).CheckKey) }

// checkAddend refuses to add up a column that has a merged number stored as text.
func (b *Binder) checkAddend(e *expr.Expr) error {
	return b.checkOrigins(e.Columns(), (*files.Table).CheckAddend)
}
