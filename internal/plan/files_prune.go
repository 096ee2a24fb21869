package plan

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// pruneFiles spares a filter's input the files whose keys alone fail its conditions. The filter still tests every row that
// is read, and the same evaluator tests the keys, so pruning cannot change which rows come out.
func pruneFiles(input Node, conditions []*expr.Expr) {
	scan, places := scanBelow(input)
	if scan == nil || scan.files == nil {
		return
	}
	evaluators := make([]*expr.Evaluator, len(conditions))
	for i, condition := range conditions {
		evaluators[i] = condition.Evaluator(condition.Columns())
	}
	for _, f := range scan.files.files {
		for i := 0; i < len(conditions) && !f.pruned; i++ {
			row, known := scan.keyRow(f, conditions[i].Columns(), places)
			if !known {
				continue
			}
			kept, err := evaluators[i].Select(nil, row)
			if err != nil { // the filter reports it, if a row gets that far
				break
			}
			f.pruned = len(kept) == 0
		}
	}
}

// scanBelow returns the scan that a node's rows come from one for one, if any, and each column's position in it, or exec.Absent.
func scanBelow(node Node) (*scanNode, []int) {
	switch n := node.(type) {
	case *step:
		return scanBelow(n.Node)
	case *scanNode:
		return n, n.schema.Positions()
	case *filterNode:
		return scanBelow(n.Node)
	case *computeNode:
		scan, below := scanBelow(n.Node)
		places := slices.Repeat([]int{exec.Absent}, len(n.columns))
		for i, c := range n.columns {
			if position, ok := c.Column(); ok && scan != nil {
				places[i] = below[position-n.shift]
			}
		}
		return scan, places
	}
	return nil, nil
}

// keyRow returns some columns as they are in every row of a file, if they are all its keys and convert to their types.
func (n *scanNode) keyRow(f *setFile, columns, places []int) (row *column.Batch, known bool) {
	row = &column.Batch{Len: 1}
	for _, c := range columns {
		place := places[c]
		at := slices.Index(f.layout.places[f.layout.own:], place)
		if at < 0 {
			return nil, false
		}
		v, inSet := keyVector(f.keys[at]), n.files.schema[place].Type
		for _, t := range []column.Type{inSet, n.schema[place].Type} {
			var err error
			if v, err = (&column.Caster{To: t, Spelling: inSet.Spelling}).Cast(v); err != nil {
				return nil, false
			}
		}
		row.Columns = append(row.Columns, v)
	}
	return row, true
}

// details tells how many files a scan reads.
func (n *scanNode) details() []string {
	if n.files == nil {
		return nil
	}
	var read int64
	for _, f := range n.files.files {
		if !f.pruned {
			read++
		}
	}
	return []string{fmt.Sprintf("reads %s of %s", spec.Thousands(read), spec.Count(int64(len(n.files.files)), "file"))}
}
