package reshape

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/aggregate"
	"github.com/tenon/tenon/internal/expr/aggregates"
	"github.com/tenon/tenon/internal/format"
	folds "github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	kernel "github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spill"
)

// transposeHeader is the names of a transposed table's columns, of which there may be more than memory holds.
type transposeHeader struct {
	input  exec.Operator
	column int // of the input, or exec.Absent
	// first is the first column's name, and given what that was before it was made safe.
	first, given string
	safe         bool
	names        *spill.Buffer
}

var nameField = column.Field{Type: column.Of(column.Text)}

// read keeps the names in the rows that run pushes, and checks that each is there and is not repeated.
func (h *transposeHeader) read(ctx context.Context, env exec.Env, run func(exec.Sink) error) error {
	if h.column == exec.Absent {
		return run(new(exec.Count))
	}
	// The rows have the name, the cell that it was made of, and the ordinal.
	place := column.Schema{nameField, exec.OrdinalField}
	functions := []folds.Function{folds.Pick(place, folds.Choice{}, false), folds.Pick(place, folds.Choice{Last: true}, false)}
	distinct := aggregate.NewGroups(env, place[:1], functions, make([]aggregates.Label, len(functions)))
	defer distinct.Release()
	number := &exec.Number{Next: exec.Tee{exec.Pick([]int{0}, h.names), distinct.Feed(group.Rows{Keys: []int{0}, Args: map[int][]int{0: {1, 2}, 1: {1, 2}}})}}
	if err := run(&exec.Transform{Next: number, Start: h.namer}); err != nil {
		return err
	}
	h.names.Seal()

	var mutex sync.Mutex
	var earliest error
	earliestRow, rowOf := int64(0), number.Rows()
	err := distinct.Emit(ctx, exec.Keep(func(names *column.Batch, i int) bool {
		if row, fault := h.fault(names, i, rowOf); fault != nil {
			mutex.Lock()
			defer mutex.Unlock()
			if earliest == nil || row < earliestRow {
				earliest, earliestRow = fault, row
			}
		}
		return false
	}, new(exec.Count)))
	return cmp.Or(err, earliest)
}

// checkNumbered refuses a safe first name that is also that of one of so many rows, where no header names them.
func (h *transposeHeader) checkNumbered(rows int64) error {
	number, _ := strconv.ParseInt(strings.TrimPrefix(h.first, "Column"), 10, 64)
	if h.safe && h.column == exec.Absent && number > 1 && number <= rows+1 && h.first == "Column"+strconv.FormatInt(number, 10) {
		return diag.Errorf(diag.DataError, "row %d and the first column would both be named %q", number-1, h.first).Hintf("choose another %v", opt.FirstColumn)
	}
	return nil
}

func (h *transposeHeader) namer(push exec.Push) exec.Push {
	var flat, names column.Builder
	return func(batch *column.Batch) error {
		cells := gather.Flatten(&flat, batch.Columns[h.column])
		names.Start(nameField.Type, batch.Len)
		for i := range batch.Len {
			switch {
			case cells.IsNull(i) || cells.Views()[i].Len() == 0:
				names.SetBytes(i, nil)
			case h.safe:
				names.SetAppended(i, kernel.AppendSafeName(names.Text(), cells.Bytes(i)))
			default:
				names.SetBytes(i, cells.Bytes(i))
			}
		}
		return push(&column.Batch{Len: batch.Len, Columns: []*column.Vector{names.Finish(), cells}})
	}
}

// fault returns what is wrong with a name, given its first and last rows, and the row that it is first in.
func (h *transposeHeader) fault(names *column.Batch, i int, rowOf func(int64) int64) (int64, error) {
	name, first, last := names.Columns[0].Bytes(i), names.Columns[1].Children, names.Columns[2].Children
	row, other := rowOf(first[1].Int(i))+1, rowOf(last[1].Int(i))+1
	if len(name) > 0 && row == other && (!h.safe || string(name) != h.first) {
		return 0, nil
	}
	cell, otherCell := string(first[0].Bytes(i)), string(last[0].Bytes(i))
	var err *diag.Error
	switch {
	case len(name) == 0:
		err = diag.Errorf(diag.DataError, "row %d is null or empty, so it cannot name a column", row)
	case row == other:
		err = diag.Errorf(diag.DataError, "%s in row %d and the first column, %s, would both be named %q", diag.Quote(cell), row, diag.Quote(h.given), name)
	case cell == otherCell:
		err = diag.Errorf(diag.DataError, "rows %d and %d both have %s, and each column needs a name of its own", row, other, diag.Quote(cell))
	default:
		err = diag.Errorf(diag.DataError, "%s in row %d and %s in row %d would both be named %q", diag.Quote(cell), row, diag.Quote(otherCell), other, name)
	}
	err.Column, err.Value = h.input.Schema()[h.column].Name, cell
	return row, err.In(h.input.Name()).Hintf("choose another %v, or leave it out", opt.Header)
}

// source returns every name, as one morsel. rows is the number of the input's.
func (h *transposeHeader) source(env exec.Env, rows int64) format.Source {
	return exec.Morsel(func(push exec.Push) error {
		if err := push(&column.Batch{Len: 1, Columns: []*column.Vector{column.TextVector([]string{h.first})}}); err != nil {
			return err
		}
		if h.column != exec.Absent {
			reader := h.names.Reader()
			defer reader.Release()
			return reader.Read(0, rows, push)
		}
		var b column.Builder
		for from := int64(0); from < rows; from += int64(env.Settings.BatchRows) {
			n := b.Start(nameField.Type, int(min(rows-from, int64(env.Settings.BatchRows)))).Len
			for i := range n {
				b.SetAppended(i, strconv.AppendInt(append(b.Text(), "Column"...), from+int64(i)+2, 10))
			}
			if err := push(&column.Batch{Len: n, Columns: []*column.Vector{b.Finish()}}); err != nil {
				return err
			}
		}
		return nil
	})
}
