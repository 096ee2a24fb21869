package format

import (
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/memory"
)

// ColumnBytes is about what a column of an input takes on Go's heap, however few its rows: its name, its type and its
// spelling, and its place in a plan.
const ColumnBytes = 1 << 10

// CheckColumns refuses an input of more columns than the memory limit has room for. It takes nothing, so a reader can call it as
// soon as it has counted them.
func (e Env) CheckColumns(path string, columns int) error {
	if size := int64(columns) * ColumnBytes; size > e.Pool.Limit() {
		return e.tooWide(columns, size).In(path)
	}
	return nil
}

// ChargeColumns counts what some columns take against the memory limit, for the rest of the run.
func (e Env) ChargeColumns(columns int, size int64) *diag.Error {
	if e.Pool.Charge(size) != nil {
		return e.tooWide(columns, size)
	}
	return nil
}

// tooWide suggests a limit that leaves as much again for rows.
func (e Env) tooWide(columns int, size int64) *diag.Error {
	room := e.Pool.Room()
	return diag.Errorf(diag.MemoryError, "%s need %s, and the memory limit of %s leaves %s", diag.Count(int64(columns), "column"),
		memory.FormatSize(size), memory.FormatSize(e.Pool.Limit()), memory.FormatSize(room)).
		Hintf("try %v", opt.MemoryLimit.Is(memory.FormatSize(2*(e.Pool.Limit()-room+size))))
}
