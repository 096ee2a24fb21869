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

func checkSimilar(columns logical.Columns, minScore *float64) error {
	if at := slices.IndexFunc(columns, func(c logical.Column) bool { return c.Type.Kind.IsNested() }); at >= 0 {
		return usagef("%v compares text, and %q is %s", opt.Similar, columns[at].Name, columns[at].Type).Hintf("name its members, or make text of it with %v", opt.Select)
	} else if len(columns) > similar.MostColumns {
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
	if at := slices.Index([]bool{q.AsOf != nil, q.Sorted, q.Algorithm != "", q.Validate != ""}, true); at >= 0 {
		return usagef("%v cannot be combined with %v", opt.Similar, []diag.Option{opt.AsOf, opt.Sorted, opt.Algorithm, opt.Validate}[at])
	}
	if len(s.Columns) == 0 {
		return usagef("a join on names that nearly match needs their columns").Hintf("%v", opt.Similar.Pass())
	} else if s.Top < 0 || s.Top > mostTop {
		return usagef("%v takes a number from 1 to %d", opt.Top, mostTop)
	}
	for side, input := range sides {
		positions, err := b.KeyColumns(input.Node, side, s.Columns)
		if err != nil {
			return err
		}
		j.Similar[side] = input.columns.Select(positions)
		if err := checkSimilar(j.Similar[side], s.MinScore); err != nil {
			return err
		}
	}
	if !j.Kind.LeftOnly() {
		schema := withField(j.Columns().Schema(), "score", column.Of(column.Float64))
		if name := schema[len(schema)-1].Name; name != "score" {
			b.Notes.Addf("there is already a column \"score\", so the match's is named %q", name)
		}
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
		return nil, usagef("to find rows that nearly match, their columns are needed").Hintf("%v", opt.Similar.Pass())
	case q.NullsDistinct:
		return nil, usagef("%v cannot be combined with %v", opt.Similar, opt.NullsDistinct)
	case q.Cluster != "" && keep != spec.KeepFirst:
		return nil, usagef("%v keeps every row, so it cannot be combined with %v", opt.Cluster, opt.Keep)
	case slices.Contains(input.schema.Names(), q.Cluster) && q.Cluster != "":
		return nil, usagef("there is already a column %q", q.Cluster).Hintf("choose another name for %v", opt.Cluster)
	}
	columns, err := b.keys(input, q.Similar)
	if err = cmp.Or(err, checkSimilar(columns, q.MinScore), b.checkKeys(keys.IDs()...)); err != nil {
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
