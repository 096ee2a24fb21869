package logical

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// This file makes the joins that a statement's clauses come down to.

// NewJoin returns a join that has no summary, and every column that its kind can. Conditions become keys where they can.
func NewJoin(ids *IDs, kind spec.JoinKind, left, right Node, conditions ...*expr.Expr) *Join {
	j := &Join{Sides: [2]Node{left, right}, Kind: kind, Options: new(spec.Join), Summary: Summary{Number: ids.NextJoin(), Kind: kind, Hidden: true}}
	sides := [2]Columns{left.Columns(), right.Columns()}
	if j.Output = Passing(Left, sides[Left]); !kind.LeftOnly() {
		j.Output = append(j.Output, Passing(Right, sides[Right])...)
	}
	if kind == spec.Right {
		j.Leading = Right
	}
	isLeft, isRight := SetOf(sides[Left].IDs()...).Has, SetOf(sides[Right].IDs()...).Has
	for _, e := range conditions {
		if k, ok := KeyOf(e, isLeft); ok && isRight(k.Columns[Right].ID) {
			j.Keys = append(j.Keys, k)
		} else if always, _ := e.Truth(); !always {
			j.Conditions = append(j.Conditions, e)
		}
	}
	return j
}

// KeyOf returns an equality of a column of each side as a key, if that matches the same pairs and cannot fail.
func KeyOf(e *expr.Expr, isLeft func(id int) bool) (k JoinKey, ok bool) {
	c, ok := e.Across(isLeft)
	if ok {
		_, _, ok = c.Keys()
	}
	for side := 0; ok && side < len(c.Sides); side++ {
		k.Columns[side].ID, ok = c.Sides[side].Column()
		k.Columns[side].Field = column.Field{Name: c.Sides[side].Format(), Type: c.Sides[side].Type}
	}
	l, r := k.Columns[Left].Type, k.Columns[Right].Type
	if !ok || l.Kind.IsFloat() || r.Kind.IsFloat() || l.Kind == column.Null || l.Kind.IsDateTime() && !l.Equal(r) {
		return k, false
	}
	var err error
	k.Rules, err = key.Bind(l, r, key.Options{EmptyIsValue: l.Kind.HasViews()})
	return k, err == nil && !k.CanFail()
}

// MatchCells adds keys under which columns of the same types match if their cells are the same, nulls included.
func (j *Join) MatchCells(left, right Columns) *Join {
	for i, l := range left {
		rules, _ := key.Bind(l.Type, l.Type, key.Options{EmptyIsValue: true, Derived: true, NullIsValue: true}) // a type compares with itself
		j.Keys = append(j.Keys, JoinKey{Columns: [2]Column{l, right[i]}, Rules: rules})
	}
	return j
}

// Padded returns an outer join of an aggregate, in which a row that has no group has the measures of no rows: 0 for a count.
// join is to make it, once the aggregate has its last columns.
func Padded(ids *IDs, a *Aggregate, join func() Node) Node {
	counts := map[int]Column{}
	for i, m := range a.Measures {
		if m.Call.Kind == aggregates.Count || m.Call.Collecting.Counted {
			a.Measures[i].Column = ids.New(m.Field)
			counts[a.Measures[i].ID] = m.Column
		}
	}
	joined := join()
	p := NewProject(ids, joined, joined.Columns().References())
	for i, c := range p.Output {
		if count, ok := counts[c.ID]; ok {
			p.Output[i] = count
			p.Values[i], _ = expr.If(expr.IsNullCell(p.Values[i]), expr.Int(0), p.Values[i]) // whose types agree
		}
	}
	return p
}

// Where returns the rows of a node that meet some conditions, of which there may be none.
func Where(node Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return node
	}
	return &Filter{Unary: Over(node), Conditions: conditions}
}

// Extend returns a node's columns and then a new one for each of some expressions, and those new ones.
func Extend(ids *IDs, node Node, values ...*expr.Expr) (*Project, Columns) {
	columns := node.Columns().References()
	for _, e := range values {
		columns = append(columns, expr.Named{Name: e.Format(), Expr: e})
	}
	p := NewProject(ids, node, columns)
	return p, slices.Clone(p.Output[len(columns)-len(values):])
}

// Numbered returns the window that numbers, from 1, the rows that have the same values in some columns, and the column of the numbers.
func Numbered(ids *IDs, node Node, by Columns) (*Window, Column) {
	call := aggregates.RowNumber()
	number := ids.New(column.Field{Name: call.Text, Type: call.Type})
	return &Window{Unary: Over(node), Verb: "window", By: by, Measures: []Measure{{number, call}}}, number
}

// Distinct returns the first of each set of rows that have the same values in some columns, with only those.
func Distinct(node Node, columns Columns) *Aggregate {
	return &Aggregate{Unary: Over(node), Verb: "dedup", Keys: columns, PicksRows: true}
}

// IsOneRow reports whether a node is the row of no columns that a select without a from reads.
func IsOneRow(node Node) bool {
	scan, ok := node.(*Scan)
	return ok && len(scan.Table.Schema()) == 0 && scan.Table.Properties().Exact && scan.Table.Properties().Rows == 1
}
