package plan

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
)

// The sides of a join, as indices.
const (
	left = iota
	right
)

var sideNames = [2]string{"left", "right"}

type joinNode struct {
	env       exec.Env
	spec      *spec.Join
	kind      spec.JoinKind
	sides     [2]joinSide
	schema    column.Schema
	from      [][2]int // for each column, its position in each side, or exec.Absent
	report    spec.JoinReport
	unordered bool // its result need not be sorted back into order

	bids        []bid
	chosen      int
	build       int      // the side that is held
	merge       *merging // nil unless the join is by merge
	accountable bool
	cluster     *spec.Cluster // nil unless the plan is for one
	cacheRows   *int64

	residual   []*expr.Expr
	keyed      bool // only rows with equal keys match, be those named or found in the condition
	loops      bool // every row is tried against every other
	asOf       *join.AsOf
	checkBuild func() error // if not nil, what to check once the build side's cells have been seen
}

type joinSide struct {
	Node
	keys      []int
	rules     []key.Rule
	unique    bool // a repeated key is an error
	unmatched *output.Output
	// hasOrdinals says that the node gives its own, as a column after the last of its schema.
	hasOrdinals bool

	guards  []*expr.Expr // conditions on this side alone
	hidden  []expr.Named
	checked []int // hidden columns that are computed only for their errors
	points  []int
}

func checkJoin(j *spec.Join, kind spec.JoinKind) error {
	switch {
	case !slices.Contains([]spec.JoinKind{spec.Inner, spec.Left, spec.Right, spec.Full, spec.Semi, spec.Anti}, kind):
		return spec.Errorf(spec.UsageError, "%q is not a kind of join", kind).Hintf("--how takes inner, left, right, full, semi or anti")
	case !slices.Contains([]spec.Relation{"", spec.OneToOne, spec.OneToMany, spec.ManyToOne}, j.Validate):
		return spec.Errorf(spec.UsageError, "%q is not a relation", j.Validate).Hintf("--validate takes 1:1, 1:m or m:1")
	case j.MaxRows != nil && *j.MaxRows < 0:
		return spec.Errorf(spec.UsageError, "--max-rows cannot be negative")
	case j.Indicator != "" && leftOnly(kind):
		return spec.Errorf(spec.UsageError, "--indicator does not apply to --how %s, which gives only left's columns", kind)
	}
	return nil
}

func leftOnly(kind spec.JoinKind) bool { return kind == spec.Semi || kind == spec.Anti }

func (p *Plan) bindJoin(ctx context.Context, j *spec.Join) (_ Node, err error) {
	n := &joinNode{env: p.env, accountable: p.accountable, cluster: p.cluster(), spec: j, kind: cmp.Or(j.Kind, spec.Inner)}
	n.unordered = p.unordered == j
	n.report = spec.JoinReport{Kind: n.kind, Partial: true}
	if err := checkJoin(j, n.kind); err != nil {
		return nil, err
	}
	for side, query := range []spec.Query{j.Left, j.Right} {
		if n.sides[side].Node, err = p.bind(ctx, query); err != nil {
			return nil, err
		}
	}
	n.sides[left].unique = j.Validate == spec.OneToOne || j.Validate == spec.OneToMany
	n.sides[right].unique = j.Validate == spec.OneToOne || j.Validate == spec.ManyToOne
	if err := p.bindKeys(n); err != nil {
		return nil, err
	}
	if err := p.bindColumns(n); err != nil {
		return nil, err
	}
	if err := p.bindConditions(n); err != nil {
		return nil, err
	}
	for side, to := range []*spec.Output{j.UnmatchedLeft, j.UnmatchedRight} {
		if to != nil {
			if n.sides[side].unmatched, err = p.Outputs.Add(ctx, to, p.Rows(n.sides[side].Node)); err != nil {
				return nil, err
			}
		}
	}
	if n, err = p.regroup(n); err != nil {
		return nil, err
	}
	p.joins = append(p.joins, n)
	return n, nil
}

func (p *Plan) bindKeys(n *joinNode) (err error) {
	if len(n.spec.Keys) == 0 && (n.spec.Where.Text == "" && n.spec.AsOf == nil || n.spec.Validate != "") {
		return noKeys(n.sides[left].Schema(), n.sides[right].Schema())
	}
	var fields [2]column.Schema
	for side := range n.sides {
		s := &n.sides[side]
		if s.keys, err = p.KeyColumns(s.Node, side, n.spec.Keys); err != nil {
			return err
		}
		fields[side] = s.Schema().Select(s.keys)
	}
	for i, k := range n.spec.Keys {
		if kinds := []column.Kind{fields[left][i].Type.Kind, fields[right][i].Type.Kind}; k.Type == "" && slices.Contains(kinds, column.Decimal) && slices.ContainsFunc(kinds, column.Kind.IsFloat) {
			p.notes.Addf("the key %q is a decimal on one side and a float on the other, and few floats are exactly a decimal (to compare them as they print, pass --key-type number)", fields[left][i].Name)
		}
	}
	rules, err := KeyRules(n.spec, fields)
	n.sides[left].rules, n.sides[right].rules = rules[left], rules[right]
	return err
}

func (p *Plan) bindConditions(n *joinNode) (err error) {
	var conditions []*expr.Expr
	if n.spec.AsOf != nil {
		err = p.bindAsOf(n)
	} else if n.spec.Where.Text != "" {
		conditions, err = expr.BindCondition(n.spec.Where, p.joinScope(n), n.shift(right))
	}
	for i := 0; i < len(conditions) && err == nil; i++ {
		err = n.checkEquality(conditions[i])
	}
	if err == nil {
		err = n.choose(conditions, p.wantedRows)
	}
	if err == nil {
		n.useConditions(conditions)
	}
	return err
}

func noKeys(leftSchema, rightSchema column.Schema) error {
	shared := slices.DeleteFunc(slices.Clone(leftSchema), func(f column.Field) bool { return catalog.Candidates(rightSchema, f.Name) == nil })
	hint := "pass --on, --left-on with --right-on, or --where"
	if len(shared) > 0 {
		hint += "; both sides have " + listNames(shared)
	}
	return spec.Errorf(spec.UsageError, "the join has no keys").Hintf("%s", hint)
}

// bindColumns lays out the result: left's columns, then right's but for merged keys, then the indicator.
func (p *Plan) bindColumns(n *joinNode) error {
	n.schema = slices.Clone(n.sides[left].Schema())
	n.from = sideBySide(len(n.schema), 0)
	if leftOnly(n.kind) {
		return nil
	}
	merged := p.mergeKeys(n)
	leftNames, rightNames := n.schema.Names(), n.sides[right].Schema().Names()
	var suffixes []string
	clashing := map[string]column.Schema{}
	for position, field := range n.sides[right].Schema() {
		if merged[position] {
			continue
		}
		if slices.Contains(leftNames, field.Name) {
			suffix := freeSuffix(field.Name, cmp.Or(n.spec.Suffix, "_right"), slices.Concat(n.schema.Names(), rightNames))
			if clashing[suffix] == nil {
				suffixes = append(suffixes, suffix)
			}
			clashing[suffix], field.Name = append(clashing[suffix], field), field.Name+suffix
		}
		n.schema, n.from = append(n.schema, field), append(n.from, [2]int{exec.Absent, position})
	}
	for _, suffix := range suffixes {
		p.notes.Addf("both sides have %s, so right's is named with %s", listNames(clashing[suffix]), suffix)
	}
	if name := n.spec.Indicator; name != "" {
		if slices.Contains(n.schema.Names(), name) {
			return spec.Errorf(spec.UsageError, "there is already a column %q", name).Hintf("choose another name for --indicator")
		}
		n.schema = append(n.schema, column.Field{Name: name, Type: column.Of(column.String)})
		n.from = append(n.from, [2]int{exec.Absent, exec.Absent})
	}
	return nil
}

// freeSuffix numbers a suffix from 2, if a name with it is taken, as it is for a third input.
func freeSuffix(name, suffix string, taken []string) string {
	free := suffix
	for number := 2; slices.Contains(taken, name+free); number++ {
		free = suffix + strconv.Itoa(number)
	}
	return free
}

// mergeKeys makes one column of each key that has one name, and returns right's columns that are thereby gone.
func (p *Plan) mergeKeys(n *joinNode) map[int]bool {
	merged, filled := map[int]bool{}, map[int]bool{}
	for i, k := range n.spec.Keys {
		l, r := n.sides[left].keys[i], n.sides[right].keys[i]
		field, other := &n.schema[l], n.sides[right].Schema()[r]
		if k.Left != k.Right && field.Name != other.Name || filled[l] {
			continue
		}
		merged[r], filled[l] = true, true
		if n.kind != spec.Right && n.kind != spec.Full {
			continue
		}
		// Rows that only right has put right's cells in the column, so its type must hold them.
		n.from[l][right] = r
		common := column.Common(field.Type, other.Type)
		if common.String() != field.Type.String() {
			p.notes.Addf("the key %q is held as %s, not %s, so that the keys of both sides stay as they are", field.Name, common, field.Type)
		}
		field.Type = common
	}
	return merged
}

func (n *joinNode) Schema() column.Schema { return n.schema }
func (n *joinNode) Name() string          { return "the join" }

// mustFinish reports whether the join promises something about all its rows, even if few are wanted.
func (n *joinNode) mustFinish() bool {
	return n.accountable || n.spec.Validate != "" || n.spec.MaxRows != nil || n.spec.UnmatchedLeft != nil || n.spec.UnmatchedRight != nil
}
