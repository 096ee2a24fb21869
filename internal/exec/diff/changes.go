// Package diff has the operator that finds the changes in the full join of two versions of a table.
package diff

import (
	"context"
	"slices"
	"sync"

	kernel "github.com/tenon/tenon/internal/kernel/diff"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Changes gives some columns of the rows that differ, and then what became of each row. Unless it gives WholeRows, a row comes once
// for each cell that changed, and ends in that cell's column and its old and new text.
type Changes struct {
	exec.Unary
	Env    exec.Env
	Fields column.Schema
	// Shown has where each of the first fields is in the input, for the old rows and for the new, or exec.Absent.
	Shown    [][2]int
	Compared []Column
	// Indicator is where the join's is.
	Indicator int
	WholeRows bool
	// Blank is the report before any row has been counted, and Report that of the latest run.
	Blank, Report spec.DiffReport
}

// Column is where the old and the new cells of one are in the input, and how they compare.
type Column struct {
	From [2]int
	*kernel.Rule
}

// Schema implements exec.Operator.
func (n *Changes) Schema() column.Schema { return n.Fields }

// Needs implements exec.Pipe.
func (n *Changes) Needs([]int) []int { return n.Input.Schema().Positions() }

// Run implements exec.Operator.
func (n *Changes) Run(ctx context.Context, want exec.Request, sink exec.Sink) error {
	var mutex sync.Mutex
	var workers []*worker
	names := make([]string, len(n.Blank.Columns))
	for i, c := range n.Blank.Columns {
		names[i] = c.Name
	}
	labels := [2]*column.Vector{column.TextVector(fates[:]), column.TextVector(append(names, ""))}
	err := n.Input.Run(ctx, want.With(n.Needs(nil)), &exec.Transform{Next: exec.Pick(want.Columns, sink), Start: func(push exec.Push) exec.Push {
		w := &worker{Changes: n, push: push, labels: labels, shown: make([][2]shownColumn, len(n.Shown))}
		w.counts.Columns = make([]spec.ColumnDiff, len(n.Compared))
		mutex.Lock()
		defer mutex.Unlock()
		workers = append(workers, w)
		return w.take
	}})
	n.Report = n.Blank
	for _, w := range workers {
		n.Report = n.Report.Plus(w.counts)
	}
	return err
}

// The fates of a row.
const (
	matched = iota
	added
	removed
)

var fates = [...]string{matched: spec.Changed, added: spec.Added, removed: spec.Removed}

type worker struct {
	*Changes
	push     exec.Push
	labels   [2]*column.Vector // the fates, and the compared columns' names
	comparer kernel.Comparer
	counts   spec.DiffReport
	fates    []uint32 // of a batch's rows
	// found has a row's number above 32 bits and, if a cell has changed, its column's below.
	found []uint64

	rows, codes []uint32
	flags       column.Bitmap
	shown       [][2]shownColumn
	made        [4]column.Builder
}

type shownColumn struct {
	taken column.Builder
	exec.Converter
}

func (w *worker) take(batch *column.Batch) error {
	w.findFates(batch.Columns[w.Indicator])
	alone := len(w.found)
	for i, c := range w.Compared {
		if err := w.compare(batch, i, c); err != nil {
			return err
		}
	}
	slices.Sort(w.found)
	differing := 0
	for i, cell := range w.found {
		if i == 0 || cell>>32 != w.found[i-1]>>32 {
			differing++
		}
	}
	w.counts.Same, w.counts.Changed = w.counts.Same+int64(batch.Len-differing), w.counts.Changed+int64(differing-alone)
	if w.WholeRows {
		w.found = slices.CompactFunc(w.found, func(a, b uint64) bool { return a>>32 == b>>32 })
	}
	for cells := range slices.Chunk(w.found, w.Env.Settings.BatchRows) {
		if err := w.emit(batch, cells); err != nil {
			return err
		}
	}
	return nil
}

// findFates starts found with the rows that only one side has.
func (w *worker) findFates(indicator *column.Vector) {
	w.fates, w.found = column.Resize(w.fates, indicator.Len), w.found[:0]
	clear(w.fates)
	for row := range indicator.Len {
		switch entries, at := indicator.Entry(row); entries.Views()[at].Len() { // which the compiler holds to be distinct
		case len(spec.Both):
		case len("left" + spec.Only):
			w.fates[row], w.found = removed, append(w.found, uint64(row)<<32)
			w.counts.Removed++
		case len("right" + spec.Only):
			w.fates[row], w.found = added, append(w.found, uint64(row)<<32)
			w.counts.Added++
		}
	}
}

func (w *worker) compare(batch *column.Batch, number int, c Column) error {
	cells, counts := [2]*column.Vector{batch.Columns[c.From[0]], batch.Columns[c.From[1]]}, &w.counts.Columns[number]
	rows, err := w.comparer.Suspects(c.Rule, cells)
	for i := 0; i < len(rows) && err == nil; i++ {
		if w.fates[rows[i]] != matched {
			continue
		}
		var verdict kernel.Verdict
		switch verdict, err = w.comparer.Judge(c.Rule, cells, int(rows[i])); verdict {
		case kernel.Changed:
			counts.Changed, w.found = counts.Changed+1, append(w.found, uint64(rows[i])<<32|uint64(number))
		case kernel.Respelt:
			counts.Respelt++
		case kernel.Tolerated:
			counts.Tolerated++
		}
	}
	return kernel.Explain(err, w.Blank.Columns[number].Name, [2]string{w.Blank.Old, w.Blank.New})
}

func (w *worker) emit(batch *column.Batch, cells []uint64) error {
	out := &column.Batch{Len: len(cells)}
	w.rows, w.codes = w.rows[:0], w.codes[:0]
	for _, cell := range cells {
		w.rows, w.codes = append(w.rows, uint32(cell>>32)), append(w.codes, w.fates[cell>>32])
	}
	for i := range w.Shown {
		v, err := w.show(batch, i)
		if err != nil {
			return err
		}
		out.Columns = append(out.Columns, v)
	}
	if out.Columns = append(out.Columns, gather.Refer(&w.made[0], w.labels[0], w.codes, nil)); w.WholeRows {
		return w.push(out)
	}
	w.flag(func(fate uint32) bool { return fate == matched })
	for i, cell := range cells {
		w.codes[i] = uint32(cell)
	}
	out.Columns = append(out.Columns, gather.Refer(&w.made[1], w.labels[1], w.codes, w.flags), w.print(batch, cells, 0), w.print(batch, cells, 1))
	return w.push(out)
}

// flag sets the flags of the rows being emitted whose fates meet a test.
func (w *worker) flag(test func(fate uint32) bool) {
	w.flags = w.flags.Filled(len(w.rows))
	for i, row := range w.rows {
		if !test(w.fates[row]) {
			w.flags.Clear(i)
		}
	}
}

// show takes a whole row's cells from the new side, and a key from the old, unless the row is missing there.
func (w *worker) show(batch *column.Batch, number int) (*column.Vector, error) {
	var sides [2]*column.Vector
	for side, position := range w.Shown[number] {
		c := &w.shown[number][side]
		if position != exec.Absent {
			sides[side] = gather.Take(&c.taken, batch.Columns[position], w.rows, nil)
		}
		var failure *diag.Error
		if sides[side], failure = c.Convert(sides[side], w.Fields[number], &column.Batch{Len: len(w.rows)}); failure != nil {
			return nil, failure
		}
	}
	w.flag(func(fate uint32) bool { return fate == added || fate == matched && w.WholeRows })
	switch w.flags.Count(len(w.rows)) {
	case 0:
		return sides[0], nil
	case len(w.rows):
		return sides[1], nil
	}
	return gather.Choose(w.flags, sides[1], sides[0]), nil
}

func (w *worker) print(batch *column.Batch, cells []uint64, side int) *column.Vector {
	out := &w.made[2+side]
	out.Start(column.Of(column.String), len(cells))
	for i, cell := range cells {
		if row := int(cell >> 32); w.fates[row] != matched || batch.Columns[w.Compared[uint32(cell)].From[side]].IsNull(row) {
			out.SetNull(i)
		} else {
			out.SetAppended(i, column.AppendPrintable(out.Text(), batch.Columns[w.Compared[uint32(cell)].From[side]], row))
		}
	}
	return out.Finish()
}
