package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
)

// This file has the planner's part in reading a workbook.

// sheetFacts is what a sheet has that its rows do not show. For any other table it is empty.
type sheetFacts struct {
	path   string
	merged map[string]string // by the name of a column, a range in which it has one number for several rows
	extras []string          // what the workbook holds besides the table
}

func factsOf(path string, table format.Table) (facts sheetFacts) {
	if sheet, ok := table.(interface {
		MergedNumbers() map[string]string
		Extras() []string
	}); ok {
		return sheetFacts{path, sheet.MergedNumbers(), sheet.Extras()}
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
		err = checkKey(node, positions[i])
	}
	return err
}

// checkEquality is checkKeys for a part of a join's condition, if that equates the sides.
func (n *joinNode) checkEquality(e *expr.Expr) (err error) {
	if c, ok := n.across(e); ok && c.Outcomes == expr.Equal {
		for side, operand := range c.Sides {
			for _, position := range operand.Columns() {
				err = cmp.Or(err, checkKey(n.sides[side].Node, position-n.shift(side)))
			}
		}
	}
	return err
}

// checkKey follows a column back to its files, for as long as it is only carried along.
func checkKey(node Node, position int) error {
	name := node.Schema()[position].Name
	switch n := node.(type) {
	case *scanNode:
		return n.eachSheet(func(sheet sheetFacts, _ *spec.Scan) error {
			if sheet.merged[name] == "" {
				return nil
			}
			err := spec.Errorf(spec.DataError, "the number merged over %s counts once, so it cannot be a key of each of those rows", sheet.merged[name])
			err.Column = name
			return err.In(sheet.path).Hintf("if it belongs to each, fill the column first, or unmerge the cells and give each the number")
		})
	case *titledNode:
		return checkKey(n.Node, position)
	case *computeNode:
		if from, ok := n.columns[position].Column(); ok {
			return checkKey(n.Node, from-n.shift)
		}
	case *windowNode:
		if position < len(n.Node.Schema()) {
			return checkKey(n.Node, position)
		}
	case *concatNode:
		for i, input := range n.inputs {
			if from := slices.Index(n.places[i], position); from >= 0 {
				if err := checkKey(input, from); err != nil {
					return err
				}
			}
		}
	case *step:
		switch n.Node.(type) {
		case *scanNode, *titledNode, *computeNode, *concatNode:
			return checkKey(n.Node, position)
		}
		for _, input := range n.inputs { // the other verbs keep the names of the columns that they carry
			if from := slices.Index(input.Schema().Names(), name); from >= 0 {
				return checkKey(input, from)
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
