package physical

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

const left, right = logical.Left, logical.Right

// Join is a join's operator, and the node that it does.
type Join struct {
	*join.Join
	Node *logical.Join
}

// Account returns the summary of the latest run, with the sides as they were asked for.
func (j *Join) Account() spec.JoinReport {
	report := j.Report
	if report.Partial = report.Partial || j.Node.Summary.Partial; j.Node.Lookup {
		report.Left, report.Right = report.Right, report.Left
	}
	return report
}

// joinPlanner plans one join.
type joinPlanner struct {
	*Planner
	node   *logical.Join
	op     *join.Join
	inputs [2]input
	rows   float64
	// guards are the conditions on each side alone, and passes test a hidden column that says whether a row met them.
	guards, passes [2][]*expr.Expr
	// searches are the lines that describe the operator's Search.
	searches []string
}

func (p *Planner) join(ctx context.Context, s *Step, n *logical.Join, wanted float64) (err error) {
	op := &join.Join{
		Env: p.Env, Kind: n.Kind, Fields: n.Columns().Schema(), Options: n.Options, NamedKeys: len(n.Keys), Leading: n.Leading, CacheRows: n.CacheRows,
		OnCluster: p.Cluster != nil, Exact: n.Summary.Exact, Report: spec.JoinReport{Kind: n.Summary.Kind, Partial: true},
		Unordered: n.Unordered && p.Cluster == nil, // which keeps no order that it does not need, but may need a steady one
	}
	j := &joinPlanner{Planner: p, node: n, op: op, inputs: [2]input{inputOf(s.Inputs[left]), inputOf(s.Inputs[right])}, rows: s.Rows}
	for side, in := range j.inputs {
		own := &op.Sides[side]
		*own = join.Input{Operator: in.Step, Rows: in.Rows, Span: in.Span, Rereadable: in.Rereadable}
		own.Unique = n.Options.Validate == spec.OneToOne || n.Options.Validate == [2]spec.Relation{spec.OneToMany, spec.ManyToOne}[side]
		for _, k := range n.Keys {
			own.Keys, own.Rules = append(own.Keys, in.positionOf(k.Columns[side].ID)), append(own.Rules, k.Rules[side])
		}
	}
	for _, c := range n.Output {
		op.From = append(op.From, [2]int{j.inputs[left].positionOf(c.From[left]), j.inputs[right].positionOf(c.From[right])})
	}
	if len(n.Keys) > 0 {
		first := n.Keys[0]
		t := first.Columns[left].Type
		op.RangesKey = first.Rules[left].Type == "" && !n.Options.LoosensText() && !n.Options.NullsEqual && !first.Rules[left].NullIsValue && t.Kind != column.Text && t.Equal(first.Columns[right].Type)
	}
	var candidates []string
	if n.Options.Similar != nil {
		op.Algorithm, op.Build = "an index of words", right
		op.Similar = &join.Similar{Similar: n.Options.Similar, Positions: [2][]int{j.inputs[left].positions(n.Similar[left]), j.inputs[right].positions(n.Similar[right])}}
	} else {
		candidates, err = j.choose(wanted)
	}
	if err == nil {
		j.useConditions()
	}
	if scan := n.Prepared(); scan != nil && err == nil && op.CanKeep() {
		op.Prepared = &join.Prepared{Builds: spec.KeptOf[join.Builds](catalog.KeptOf(scan.Table)), Positions: scan.Positions}
		candidates = append(candidates, "right is prepared, and keeps its hash table")
	}
	for side := 0; side < len(op.Sides) && err == nil; side++ {
		if unmatched := n.Unmatched(side); unmatched != nil {
			op.Sides[side].Unmatched, err = p.AddOutput(ctx, unmatched, s.Inputs[side])
		}
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Within = append(failure.Within, n.Options)
	}
	s.Operator, s.title, s.details = op, fmt.Sprintf("%s by %s", logical.Title(n), op.Algorithm), candidates
	if n.Lookup {
		s.title = fmt.Sprintf("lookup by %s, with the main rows as left", op.Algorithm)
	}
	s.details = append(s.details, j.searches...)
	for _, e := range op.Residual {
		s.details = append(s.details, "tried on each pair: "+e.Format())
	}
	if !n.Keeps(1-n.Leading) && !n.Unordered {
		s.follow(j.inputs[n.Leading].Properties, func(c int) int {
			if op.From[c][1-n.Leading] != exec.Absent { // a merged key may hold the other side's spelling
				return exec.Absent
			}
			return op.From[c][n.Leading]
		})
	}
	at, _ := slices.BinarySearchFunc(p.Joins, n.Summary.Number, func(other *Join, number int) int { return other.Node.Summary.Number - number })
	p.Joins = slices.Insert(p.Joins, at, &Join{op, n})
	return err
}
