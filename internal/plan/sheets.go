package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the planner's part in reading a workbook.

// sheetFacts is what a sheet has that its rows do not show. For any other table it is empty.
type sheetFacts struct {
	path string
	// By the name of a column, a range in which it has one number for several rows. A figure is a number stored as text.
	numbers, figures map[string]string

	extras []string // what the workbook holds besides the table
}

func factsOf(path string, table format.Table) (facts sheetFacts) {
	if sheet, ok := table.(interface {
		Merged() (numbers, figures map[string]string)
		Extras() []string
	}); ok {
		facts.path, facts.extras = path, sheet.Extras()
		facts.numbers, facts.figures = sheet.Merged()
	}
	return facts
}

// eachSheet returns the first error of check, which gets the facts of each of a scan's files.
func (n *scanNode) eachSheet(check func(sheetFacts, *spec.Scan) error) (err error) {
	if n.files == nil {
		return check(factsOf(n.Name(), n.table), n.spec)
	}
	for _, f := range n.files.whole {
		if f.sheet.path != "" && err == nil {
			err = check(f.sheet, &spec.Scan{Path: f.Path})
		}
	}
	return err
}

// resolveKeys is resolveAll for columns by which rows are to be matched.
func (p *Plan) resolveKeys(node Node, names []string) ([]int, error) {
	positions, err := p.resolveAll(node, names)
	if err != nil {
		return nil, err
	}
	return positions, checkKeys(node, positions...)
}

// checkKeys refuses a column that has a merged number. That is given to its first row only, so that an amount counts once,
// and as a key it would part the rows that it is meant to join.
func checkKeys(node Node, positions ...int) (err error) {
	for i := 0; i < len(positions) && err == nil; i++ {
		err = eachSource(node, positions[i], refuseMergedKey)
	}
	return err
}

// checkEquality is checkKeys for a part of a join's condition, if that equates the sides.
func (n *joinNode) checkEquality(e *expr.Expr) (err error) {
	if c, ok := n.across(e); ok && c.Outcomes == expr.Equal {
		for side, operand := range c.Sides {
			err = cmp.Or(err, eachSourceOf(n.sides[side].Node, operand, n.shift(side), refuseMergedKey))
		}
	}
	return err
}

func refuseMergedKey(sheet sheetFacts, name string) error {
	return sheet.refuse(name, sheet.numbers, "the number merged over %s counts once, so it cannot be a key of each of those rows",
		"if it belongs to each, fill the column first, or unmerge the cells and give each the number")
}

// addingUp has the aggregates that a repeated amount would change.
var addingUp = []string{"sum", "sum_overflow", "mean", "avg", "product", "variance", "std", "stddev", "m2", "median", "quantile"}

// checkCountsOnce refuses to add up a column that has a merged figure. Like any text, that is given to each of its rows.
func checkCountsOnce(input Node, c expr.Call) error {
	if !slices.Contains(addingUp, c.Name) || len(c.Args) == 0 {
		return nil
	}
	return eachSourceOf(input, c.Args[0], 0, func(sheet sheetFacts, name string) error {
		return sheet.refuse(name, sheet.figures, "the number merged over %s is stored as text, so it belongs to each of those rows, and would count for each",
			"store it as a number, which counts once, or unmerge the cells")
	})
}

// refuse returns an error if a column has one of some ranges, which the problem names.
func (s sheetFacts) refuse(name string, ranges map[string]string, problem, hint string) error {
	if ranges[name] == "" {
		return nil
	}
	err := spec.Errorf(spec.DataError, problem, ranges[name])
	err.Column = name
	return err.In(s.path).Hintf("%s", hint)
}

// eachSourceOf is eachSource for the columns that an expression reads, which knows them by their positions plus shift.
func eachSourceOf(input Node, e *expr.Expr, shift int, check func(sheetFacts, string) error) (err error) {
	for _, position := range e.Columns() {
		err = cmp.Or(err, eachSource(input, position-shift, check))
	}
	return err
}

// eachSource follows a column back to those of files, for as long as each row's cell comes from that row alone.
// It returns the first error of check.
func eachSource(node Node, position int, check func(sheet sheetFacts, name string) error) error {
	name := node.Schema()[position].Name
	switch n := node.(type) {
	case *scanNode:
		return n.eachSheet(func(sheet sheetFacts, _ *spec.Scan) error { return check(sheet, name) })
	case *titledNode:
		return eachSource(n.Node, position, check)
	case *computeNode:
		return eachSourceOf(n.Node, n.columns[position].Expr, n.shift, check)
	case *windowNode:
		if position < len(n.Node.Schema()) {
			return eachSource(n.Node, position, check)
		}
	case *unpivotNode:
		var sources []int // the names have none
		if position < len(n.kept) {
			sources = n.kept[position : position+1]
		} else if position > len(n.kept) {
			sources = n.stacked
		}
		for _, from := range sources {
			if err := eachSource(n.Node, from, check); err != nil {
				return err
			}
		}
	case *joinNode:
		for side, from := range n.from[position] {
			if from != exec.Absent {
				return eachSource(n.sides[side].Node, from, check)
			}
		}
	case *concatNode:
		for i, input := range n.inputs {
			if from := slices.Index(n.places[i], position); from >= 0 {
				if err := eachSource(input, from, check); err != nil {
					return err
				}
			}
		}
	case *step:
		switch n.Node.(type) {
		case *scanNode, *titledNode, *computeNode, *unpivotNode, *joinNode, *concatNode:
			return eachSource(n.Node, position, check)
		}
		for _, input := range n.inputs { // the other verbs keep the names of the columns that they carry
			if from := slices.Index(input.Schema().Names(), name); from >= 0 {
				return eachSource(input, from, check)
			}
		}
	}
	return nil
}

// checkSparesWorkbooks refuses to replace an input workbook that holds more than the table that was read from it.
func (o *Output) checkSparesWorkbooks() (err error) {
	for i := 0; i < len(o.plan.scans) && o.file != nil && err == nil; i++ {
		err = o.plan.scans[i].eachSheet(func(sheet sheetFacts, source *spec.Scan) error {
			if sheet.extras == nil || !o.file.Replaces(source) {
				return nil
			}
			return spec.Errorf(spec.UsageError, "the output would replace this workbook, and lose what it holds besides the table: %s",
				strings.Join(sheet.extras, ", ")).In(sheet.path).Hintf("give the output a name of its own")
		})
	}
	return err
}
