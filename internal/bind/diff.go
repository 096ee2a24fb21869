package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/diff"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// versions is the two sides of a diff, and their columns in pairs.
type versions struct {
	*spec.Diff
	sides [2]relation
	// pairs has each column of the old side, and then those that only the new has. A side that lacks one has nil.
	pairs [][2]*logical.Column
}

// diff is a full join, and the changes among its rows.
func (b *Binder) diff(q *spec.Diff, inputs []relation) (logical.Node, error) {
	tolerance, ok := diff.ParseTolerance(q.Tolerance)
	if !ok {
		return nil, usagef("%v takes a number or a percentage, such as 0.01 or 1%%, and not %q", opt.Tolerance, q.Tolerance)
	} else if q.Tolerance != "" && len(q.Match.Keys) == 0 {
		return nil, usagef("%v needs a key, to know which rows to compare", opt.Tolerance).Hintf("%v", opt.On.Pass())
	}
	v, options := versions{Diff: q, sides: [2]relation(inputs)}, q.Match
	options.NullsEqual, options.EmptyIsValue, options.Identifies = true, q.Exact, true
	keys, err := b.joinKeys(&options, v.sides)
	if err != nil {
		return nil, err
	}
	v.pair(keys)
	ignored, err := v.ignored(b)
	if err != nil {
		return nil, err
	}
	n := &logical.Changes{WholeRows: q.WholeRows || keys == nil, Indicator: b.IDs.New(column.Field{Name: "side", Type: column.Of(column.String)})}
	v.compare(n, len(keys), ignored, tolerance)
	if keys == nil && n.Compared == nil && len(ignored) > 0 {
		return nil, usagef("%v leaves no column to compare", opt.Ignore)
	} else if keys == nil && n.Compared == nil {
		return nil, usagef("the tables have no column in common to compare").Hintf("the old has %s, and the new %s", diag.List(v.sides[left].schema.Names()), diag.List(v.sides[right].schema.Names()))
	}
	j := logical.NewJoin(&b.IDs, spec.Full, v.sides[left].Node, v.sides[right].Node)
	if j.Keys, j.Summary.Exact = keys, true; keys == nil {
		b.matchCopies(j, n)
	} else {
		options.Validate, j.Options = spec.OneToOne, &options
	}
	b.show(n, v, len(keys))
	read := logical.Set{}
	for _, ids := range n.Shown {
		read.Add(ids[:]...)
	}
	for _, c := range n.Compared {
		read.Add(c.From[:]...)
	}
	j.Output = slices.DeleteFunc(j.Output, func(c logical.JoinColumn) bool { return !read[c.ID] })
	j.Output, n.Input = append(j.Output, logical.JoinColumn{Column: n.Indicator, From: [2]int{logical.None, logical.None}}), j
	return n, nil
}

// pair puts the keys first. Other columns match by name, or failing that by name but for case and outer spaces.
func (v *versions) pair(keys []logical.JoinKey) {
	taken := logical.Set{}
	for _, k := range keys {
		v.pairs = append(v.pairs, [2]*logical.Column{&k.Columns[left], &k.Columns[right]})
		taken.Add(k.Columns[left].ID, k.Columns[right].ID)
	}
	for _, c := range v.sides[left].columns {
		if !taken[c.ID] {
			v.pairs = append(v.pairs, [2]*logical.Column{&c, nil})
		}
	}
	for _, exactly := range []bool{true, false} {
		for i, pair := range v.pairs {
			for _, position := range v.sides[right].names.Candidates(pair[left].Name) {
				if c := v.sides[right].columns[position]; v.pairs[i][right] == nil && !taken[c.ID] && (c.Name == pair[left].Name || !exactly) {
					v.pairs[i][right], taken[c.ID] = &c, true
				}
			}
		}
	}
	for _, c := range v.sides[right].columns {
		if !taken[c.ID] {
			v.pairs = append(v.pairs, [2]*logical.Column{nil, &c})
		}
	}
}

// ignored needs each name to be a column of one side at least.
func (v *versions) ignored(b *Binder) (logical.Set, error) {
	set := logical.Set{}
	for _, name := range v.Ignore {
		found := 0
		for _, side := range v.sides {
			for _, position := range side.names.Candidates(name) {
				set[side.columns[position].ID], found = true, found+1
			}
		}
		if found == 0 {
			return nil, b.resolver().MissingColumn(v.sides[left], name)
		}
	}
	return set, nil
}

// compare gives n its rules and its report.
func (v *versions) compare(n *logical.Changes, keys int, ignored logical.Set, tolerance diff.Tolerance) {
	r := spec.DiffReport{
		Old: v.sides[left].Name(), New: v.sides[right].Name(),
		Keys: []string{}, Columns: []spec.ColumnDiff{}, AddedColumns: []string{}, RemovedColumns: []string{}, Retyped: []spec.Retyping{},
	}
	for i, pair := range v.pairs {
		was, is := pair[left], pair[right]
		switch {
		case i >= keys && (was != nil && ignored[was.ID] || is != nil && ignored[is.ID]):
			continue
		case was == nil:
			r.AddedColumns = append(r.AddedColumns, is.Name)
			continue
		case is == nil:
			r.RemovedColumns = append(r.RemovedColumns, was.Name)
			continue
		case i < keys:
			r.Keys = append(r.Keys, was.Name)
		}
		// Keys that match may still be spelt differently.
		if i >= keys || v.Exact && (v.Match.LoosensText() || v.Match.Keys[i].Type != "" || !was.Type.Equal(is.Type)) {
			r.Columns = append(r.Columns, spec.ColumnDiff{Name: was.Name})
			n.Compared = append(n.Compared, logical.ComparedColumn{From: [2]int{was.ID, is.ID}, Rule: diff.NewRule([2]column.Type{was.Type, is.Type}, v.Exact, tolerance)})
		}
		if isRetyped(was.Type, is.Type) {
			r.Retyped = append(r.Retyped, spec.Retyping{Name: was.Name, Old: was.Type.String(), New: is.Type.String()})
		}
	}
	n.Report = r
}

// isRetyped reports whether both types are declared, and differ. Members match by name, and one that a side lacks counts only in its cells.
func isRetyped(was, is column.Type) bool {
	switch {
	case was.Kind == column.Text || was.Kind == column.Null || is.Kind == column.Text || is.Kind == column.Null:
		return false
	case was.Kind != is.Kind || !was.Kind.IsNested():
		return was.String() != is.String()
	}
	for i, member := range was.Fields {
		at := i
		if was.Kind == column.Struct {
			at = slices.IndexFunc(is.Fields, func(other column.Field) bool { return other.Name == member.Name })
		}
		if at >= 0 && isRetyped(member.Type, is.Fields[at].Type) {
			return true
		}
	}
	return false
}

// matchCopies makes the nth copy of a row match the other side's nth.
func (b *Binder) matchCopies(j *logical.Join, n *logical.Changes) {
	var keys [2]logical.Columns
	for side, input := range j.Sides {
		columns, name := input.Columns(), input.Name()
		cells, positionOf := make([]*expr.Expr, len(n.Compared)), columns.Positions()
		for i, c := range n.Compared {
			cells[i] = columns[positionOf(c.From[side])].Reference()
		}
		rows, digest := b.columnsFor(input, []*expr.Expr{expr.Digest(n, cells, func() func([]byte, []*column.Vector, int) ([]byte, error) {
			var comparer diff.Comparer
			return func(dst []byte, cells []*column.Vector, row int) (_ []byte, err error) {
				for i, v := range cells {
					if dst, err = comparer.AppendKey(dst, n.Compared[i].Rule, side, v, row); err != nil {
						return dst, diff.Explain(err, n.Report.Columns[i].Name, [2]string{name, name})
					}
				}
				return dst, nil
			}
		})})
		var copyNumber logical.Column
		j.Sides[side], copyNumber = logical.Numbered(&b.IDs, rows, digest)
		keys[side] = append(digest, copyNumber)
	}
	j.MatchCells(keys[left], keys[right])
}

// show gives n its columns: the keys or, for whole rows, all in the order of the old side.
func (b *Binder) show(n *logical.Changes, v versions, keys int) {
	shown, added := v.pairs[:keys], []string{"change", "column", "old", "new"}
	if n.WholeRows {
		positionOf := slices.Concat(v.sides[left].columns, v.sides[right].columns).Positions()
		shown, added = slices.Clone(v.pairs), added[:1]
		slices.SortStableFunc(shown, func(a, b [2]*logical.Column) int {
			return positionOf(cmp.Or(a[:]...).ID) - positionOf(cmp.Or(b[:]...).ID)
		})
	}
	var schema column.Schema
	for _, pair := range shown {
		field, ids := cmp.Or(pair[:]...).Field, [2]int{logical.None, logical.None}
		for side, c := range pair {
			if c != nil {
				field.Type, ids[side] = column.Common(field.Type, c.Type), c.ID
			}
		}
		schema, n.Shown = append(schema, field), append(n.Shown, ids)
	}
	for _, name := range added {
		schema = withField(schema, name, column.Of(column.String))
	}
	n.Output = b.IDs.NewColumns(schema)
}

// withField appends a column whose name Tenon chooses, and numbers that from 1 if it is taken.
func withField(schema column.Schema, name string, t column.Type) column.Schema {
	free := name
	for number := 1; catalog.Candidates(schema, free) != nil; number++ {
		free = name + "_" + strconv.Itoa(number)
	}
	return append(schema, column.Field{Name: free, Type: t})
}
