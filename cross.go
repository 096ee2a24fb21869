package tenon

import "github.com/tenon/tenon/internal/spec"

// CrossOptions describe a cross join.
type CrossOptions struct {
	// Where keeps only the combinations that meet it. It knows columns by their names in the result.
	Where Expr
	// CacheRows, if set, sends an input of more rows than this to a temporary file, even if it would fit in memory.
	CacheRows *int64
}

// Cross combines every row of q with every row of the others, with the last changing fastest. q streams, and the others
// are held. A name that is taken gets _1, _2 and so on.
func (q Query) Cross(others []Query, options CrossOptions) Query {
	cross := &spec.Cross{Inputs: q.with(others), Where: options.Where.spec()}
	if options.CacheRows != nil {
		cross.CacheRows = new(*options.CacheRows)
	}
	return Query{q.engine, cross}
}
