package bind

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/kernel/similar"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

func checkSimilar(columns int, minScore *float64) error {
	if columns > similar.MostColumns {
		return usagef("%v takes at most %d columns", opt.Similar, similar.MostColumns)
	} else if minScore != nil && !(*minScore >= 0 && *minScore <= 1) {
		return usagef("%v takes a score from 0 to 1, such as 0.8", opt.MinScore)
	}
	return nil
}

// similar gives a join the columns whose likeness it goes by, and its score.
func (b *Binder) similar(j *logical.Join, sides [2]relation) error {
	const mostTop = 1000
	q, s := j.Options, j.Options.Similar
	for option, isSet := range map[diag.Option]bool{opt.AsOf: q.AsOf != nil, opt.Sorted: q.Sorted, opt.Algorithm: q.Algorithm != "", opt.Validate: q.Validate != ""} {
		if isSet {
			return usagef("%v cannot be combined with %v", opt.Similar, option)
		}
	}
	if len(s.Columns) == 0 {
		return usagef("%v and %v are for a join on names that nearly match", opt.MinScore, opt.Top).Hintf("%v", opt.Similar.Pass())
	} else if s.Top < 0 || s.Top > mostTop {
		return usagef("%v takes a number from 1 to %d", opt.Top, mostTop)
	} else if err := checkSimilar(len(s.Columns), s.MinScore); err != nil {
		return err
	}
	for side, input := range sides {
		positions, err := b.KeyColumns(input.Node, side, s.Columns)
		if err != nil {
			return err
		}
		j.Similar[side] = input.columns.Select(positions)
	}
	if !j.Kind.LeftOnly() {
		schema := withField(j.Columns().Schema(), "score", column.Of(column.Float64))
		at := len(j.Output)
		if q.Indicator != "" {
			at--
		}
		j.Output = slices.Insert(j.Output, at, logical.JoinColumn{Column: b.IDs.New(schema[len(schema)-1]), From: [2]int{logical.None, logical.None}})
	}
	j.Summary.Exact = true // so that no filter reaches right's rows, on all of which a score depends
	return nil
}

// dedupSimilar numbers the clusters, and unless it is to show the numbers, keeps a row of each.
func (b *Binder) dedupSimilar(q *spec.Dedup, input relation, keys logical.Columns, keep spec.Keep) (logical.Node, error) {
	switch {
	case len(q.Similar) == 0:
		return nil, usagef("%v and %v are for rows that nearly match", opt.MinScore, opt.Cluster).Hintf("%v", opt.Similar.Pass())
	case q.NullsDistinct:
		return nil, usagef("%v cannot be combined with %v", opt.Similar, opt.NullsDistinct)
	case q.Cluster != "" && keep != spec.KeepFirst:
		return nil, usagef("%v keeps every row, so it cannot be combined with %v", opt.Cluster, opt.Keep)
	case slices.Contains(input.schema.Names(), q.Cluster) && q.Cluster != "":
		return nil, usagef("there is already a column %q", q.Cluster).Hintf("choose another name for %v", opt.Cluster)
	}
	columns, err := b.keys(input, q.Similar)
	if err = cmp.Or(err, checkSimilar(len(columns), q.MinScore), b.checkKeys(keys.IDs()...)); err != nil {
		return nil, err
	}
	c := &logical.Cluster{
		Unary: logical.Over(input.Node), Keys: keys, Similar: columns, MinScore: *cmp.Or(q.MinScore, new(float64(similar.Bar))),
		Number: b.IDs.New(column.Field{Name: cmp.Or(q.Cluster, "cluster"), Type: column.Of(column.Int64)}),
	}
	if q.Cluster != "" {
		return c, nil
	}
	rows, err := b.pickRows(c, logical.Columns{c.Number}, keep, false)
	if err != nil {
		return nil, err
	}
	return b.project(rows, rows.Columns()[:len(input.columns)].References()), nil
}
