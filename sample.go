package tenon

import "github.com/tenon/tenon/internal/spec"

// SampleOptions say how to draw rows.
type SampleOptions struct {
	// Seed decides which. The same seed draws the same positions from as many rows, whatever the settings.
	Seed uint64
	// Replace lets a row be drawn more than once.
	Replace bool

	_ growing
}

// Sample gives rows drawn at random, in q's order. Without Replace, it gives all if there are no more, with a note.
func (q Query) Sample(rows int64, options SampleOptions) Query {
	return Query{q.engine, &spec.Sample{Input: q.spec, Rows: rows, Seed: options.Seed, Replace: options.Replace}}
}
