package plan

import "github.com/tenon/tenon/internal/spec"

// lastToOrder returns the last verb of a query that does more than filter and select. Only its order may be given up:
// that of an earlier one could decide which rows come out, as it does before a head or a dedup.
func lastToOrder(query spec.Query) spec.Query {
	switch q := query.(type) {
	case *spec.Filter:
		return lastToOrder(q.Input)
	case *spec.Select:
		return lastToOrder(q.Input)
	}
	return query
}
