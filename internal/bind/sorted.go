package bind

import (
	"slices"

	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// declaredOrder returns the order that an input is said to have, by positions among some keys. Unless it names some, it is that of them all.
func (b *Binder) declaredOrder(input relation, keys logical.Columns, named []spec.SortKey) (order []key.SortKey, _ error) {
	for i := 0; i < len(keys) && named == nil; i++ {
		order = append(order, key.SortKey{Position: i})
	}
	for _, k := range named {
		c, err := b.column(input, k.Column)
		if err != nil {
			return nil, err
		}
		at := slices.Index(keys.IDs(), c.ID)
		if at < 0 {
			return nil, usagef("%v names %q, which is not a key", opt.SortedBy, k.Column).Hintf("name only the keys that the order begins with")
		}
		order = append(order, key.SortKey{Position: at, Order: key.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}})
	}
	return order, nil
}
