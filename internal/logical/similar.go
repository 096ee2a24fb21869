package logical

import "slices"

// Cluster is its input's rows, each with the number of those that are likely to be one thing with it. Only rows with equal keys can be.
type Cluster struct {
	Unary
	Keys, Similar Columns
	MinScore      float64
	Number        Column
}

// Columns implements Node.
func (c *Cluster) Columns() Columns { return append(slices.Clip(c.Input.Columns()), c.Number) }

func (c *Cluster) describe() (string, []string) {
	return "cluster", slices.Concat(listed("by", c.Keys, nameOf), listed("similar", c.Similar, nameOf))
}
