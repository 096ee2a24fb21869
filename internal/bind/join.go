package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

const left, right = logical.Left, logical.Right

// CheckJoin refuses a kind, and flags, that no join can have.
func CheckJoin(j *spec.Join) error {
	switch kind := cmp.Or(j.Kind, spec.Inner); {
	case !slices.Contains([]spec.JoinKind{spec.Inner, spec.Left, spec.Right, spec.Full, spec.Semi, spec.Anti}, kind):
		return usagef("%q is not a kind of join", kind).Hintf("%v takes inner, left, right, full, semi or anti", opt.How)
	case !slices.Contains([]spec.Relation{"", spec.OneToOne, spec.OneToMany, spec.ManyToOne}, j.Validate):
		return usagef("%q is not a relation", j.Validate).Hintf("%v takes 1:1, 1:m or m:1", opt.Validate)
	case j.MaxRows != nil && *j.MaxRows < 0:
		return usagef("%v cannot be negative", opt.MaxRows)
	case j.Indicator != "" && kind.LeftOnly():
		return usagef("%v does not apply to %v, which gives only left's columns", opt.Indicator, opt.How.Is(kind))
	}
	return nil
}

// newJoin returns a join with no keys, conditions or columns.
func (b *Binder) newJoin(sides [2]logical.Node, kind spec.JoinKind, options *spec.Join) *logical.Join {
	checks := options.Validate != "" || options.MaxRows != nil || options.UnmatchedLeft != nil || options.UnmatchedRight != nil

	return &logical.Join{Sides: sides, Kind: kind, Options: options, Summary: logical.Summary{Number: b.IDs.NextJoin(), Kind: kind, Exact: b.Accountable || checks}}
}

func (b *Binder) join(q *spec.Join, inputs []relation) (_ logical.Node, err error) {
	sides := [2]relation(inputs)
	if err := CheckJoin(q); err != nil {
		return nil, err
	}
	if len(q.Keys) == 0 && q.Similar == nil && (q.Where.Text == "" && q.AsOf == nil || q.Validate != "") {
		return nil, noKeys(sides)
	}
	j := b.newJoin([2]logical.Node{sides[left].Node, sides[right].Node}, cmp.Or(q.Kind, spec.Inner), q)
	if j.Kind == spec.Right {
		j.Leading = right
	}
	if j.Keys, err = b.joinKeys(q, sides); err == nil && q.Sorted {
		var keys logical.Columns
		for _, k := range j.Keys {
			keys = append(keys, k.Columns[left])
		}
		j.SortedBy, err = b.declaredOrder(sides[left], keys, q.SortedBy)
	}
	if err != nil {
		return nil, err
	}
	if err := b.joinColumns(j, sides); err != nil {
		return nil, err
	}
	if q.Similar != nil {
		if err := b.similar(j, sides); err != nil {
			return nil, err
		}
	}
	if q.AsOf != nil {
		j.AsOf, err = b.asOf(q, sides)
	} else if q.Where.Text != "" {
		j.Conditions, err = b.joinConditions(q.Where, sides)
	}
	return j, err
}

func noKeys(sides [2]relation) error {
	shared := slices.DeleteFunc(sides[left].schema.Names(), func(name string) bool { return sides[right].names.Candidates(name) == nil })
	hint := opt.Condition.Pass()
	if len(shared) > 0 {
		hint += diag.Textf("; both sides have %s", diag.List(shared))
	}
	return usagef("the join has no keys").Hintf("%s", hint)
}

// joinColumns lays out the result: left's columns, then right's but for merged keys, then the indicator.
func (b *Binder) joinColumns(j *logical.Join, sides [2]relation) error {
	if j.Output = logical.Passing(left, sides[left].columns); j.Kind.LeftOnly() {
		return nil
	}
	var merged logical.Columns
	filled := logical.Set{}
	for i, k := range j.Keys {
		l, r, asked := k.Columns[left], k.Columns[right], j.Options.Keys[i]
		if asked.Left != asked.Right && l.Name != r.Name || filled[l.ID] {
			continue
		}
		if merged, filled[l.ID] = append(merged, r), true; !j.Keeps(right) {
			continue
		}
		if common := b.mergeKey(j, l, r); common.String() != l.Type.String() {
			b.Notes.Addf("the key %q is held as %s, not %s, so that the keys of both sides stay as they are", l.Name, common, l.Type)
		}
	}
	j.Output = append(j.Output, logical.Passing(right, b.suffixed(j, sides, sides[right].without(merged)))...)
	if name := j.Options.Indicator; name != "" {
		if slices.Contains(j.Columns().Schema().Names(), name) {
			return usagef("there is already a column %q", name).Hintf("choose another name for %v", opt.Indicator)
		}
		indicator := b.IDs.New(column.Field{Name: name, Type: column.Of(column.String)})
		j.Output = append(j.Output, logical.JoinColumn{Column: indicator, From: [2]int{logical.None, logical.None}})
	}
	return nil
}

// mergeKey gives a column of left's the cells of one of right's in the rows that only right has, and returns the type that holds both.
func (b *Binder) mergeKey(j *logical.Join, l, r logical.Column) column.Type {
	c := &j.Output[slices.IndexFunc(j.Output, func(c logical.JoinColumn) bool { return c.From[left] == l.ID })]
	c.Column, c.From[right] = b.IDs.New(column.Field{Name: l.Name, Type: column.Common(c.Type, r.Type)}), r.ID
	b.derive(c.ID, l.ID)
	return c.Type
}

// suffixed renames those of right's columns whose names left has. The suffix is numbered from 2 if need be, as it is for a third input.
func (b *Binder) suffixed(j *logical.Join, sides [2]relation, columns logical.Columns) logical.Columns {
	ofLeft, taken := map[string]bool{}, map[string]bool{}
	for side, input := range sides {
		for _, c := range input.columns {
			ofLeft[c.Name], taken[c.Name] = ofLeft[c.Name] || side == left, true
		}
	}
	var suffixes []string
	usual, clashing := cmp.Or(j.Options.Suffix, "_right"), map[string][]string{}
	for i, c := range columns {
		if !ofLeft[c.Name] {
			continue
		}
		suffix := usual
		for number := 2; taken[c.Name+suffix]; number++ {
			suffix = usual + strconv.Itoa(number)
		}
		if clashing[suffix] == nil {
			suffixes = append(suffixes, suffix)
		}
		clashing[suffix], columns[i].Name, taken[c.Name+suffix] = append(clashing[suffix], c.Name), c.Name+suffix, true
	}
	for _, suffix := range suffixes {
		b.Notes.Addf("both sides have %s, so right's is named with %s", diag.List(clashing[suffix]), suffix)
	}
	return columns
}
