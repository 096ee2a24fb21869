// Package exectest makes small environments and awkward tables, for testing operators by themselves.
package exectest

import (
	"context"
	"sync/atomic"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Env returns an environment with the given settings, of which Threads, BatchRows and MemoryLimit must be set. Close must follow.
func Env(settings spec.Settings) exec.Env {
	pool := memory.NewPool(memory.NewBudget(settings.MemoryLimit))
	return exec.Env{Pool: pool, Store: &storage.Store{FS: storage.OS{}}, Settings: settings, Spilled: new(atomic.Int64)}
}

// DrawEnv is Env with settings that reach every path with a few rows.
func DrawEnv(t *rapid.T) exec.Env {
	return Env(spec.Settings{
		Threads: rapid.IntRange(1, 5).Draw(t, "threads"), BatchRows: rapid.IntRange(1, 24).Draw(t, "batch rows"), MemoryLimit: 1 << 30,
		ForceSpills: rapid.IntRange(0, 3).Draw(t, "spills") == 3, CollideHashes: rapid.Bool().Draw(t, "collide"),
	})
}

var (
	// The bytes of the first and the last times put them in the other order.
	times = []string{
		"2023-12-31T23:00:00-09:00", "2024-01-01T10:00:00+05:00", "2024-01-01T05:00:00.5Z", "2024-01-01 05:00:00Z", "2024-01-02",
		"2024-01-31T23:00:00Z", "2024-02-01T01:00:00+05:00",
	}
	words   = []string{"a", "a\x00", "b", "é", "long prefix 1", "long prefix 2", "long pre", "long prefiy"}
	numbers = []string{"0", "-0", "1", "1.0", "-1.5", "10", "9", "inf", "-inf", "NaN"}
	// domains has, for each type, values at the edges of their keys and abbreviations.
	domains = []struct {
		column.Type
		cells []string
	}{
		{column.Of(column.Int64), []string{"-9223372036854775808", "-1", "0", "1", "2", "3", "9223372036854775807"}},
		{column.Of(column.Text), times},
		{column.Of(column.Text), append([]string{"", ".1", "0.1", "1e-1", "1e999", "2e999", "-1e999", "1e-999", "9007199254740992", "9007199254740993", "a", "long prefix 1"}, numbers...)},
		{column.Of(column.String), append(words, "")},
		{column.Of(column.Float64), numbers},
		{column.Of(column.Float32), numbers},
		{column.Of(column.Int32), []string{"-2147483648", "-1", "0", "7"}},
		{column.Of(column.Int8), []string{"-128", "0", "127"}},
		{column.Of(column.Uint32), []string{"0", "5", "4294967295"}},
		{column.Of(column.Uint64), []string{"0", "5", "18446744073709551615"}},
		{column.Of(column.Bool), []string{"false", "true"}},
		{column.Of(column.Date), []string{"1969-12-31", "1970-01-01", "2024-02-29"}},
		{column.Of(column.UUID), []string{"00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002", "f0000000-0000-0000-0000-000000000000"}},
		{column.Type{Kind: column.Decimal, Precision: 38}, []string{"-100000000000000000001", "-100000000000000000000", "-1", "2", "100000000000000000000", "100000000000000000001"}},
	}
)

// DrawTable returns a table whose first column counts its rows. The others have many ties, and may have nulls, dictionaries
// or members. Times in untyped text may have one other cell among them.
func DrawTable(t *rapid.T, columns int) (column.Schema, *column.Batch) {
	n := rapid.IntRange(0, 20).Draw(t, "tens of rows")*10 + rapid.IntRange(0, 9).Draw(t, "rows")
	table := &column.Batch{Len: n, Columns: []*column.Vector{exec.CountFrom(new(column.Builder), 0, n)}}
	schema := column.Schema{{Type: column.Of(column.Int64)}}
	for range columns {
		v := drawColumn(t, n)
		if rapid.IntRange(0, 9).Draw(t, "nested") == 9 {
			v = &column.Vector{Type: column.Type{Kind: column.Struct, Fields: []column.Field{{Name: "m", Type: v.Type}}}, Len: n, Children: []*column.Vector{v}}
		}
		schema, table.Columns = append(schema, column.Field{Type: v.Type}), append(table.Columns, v)
	}
	return schema, table
}

func drawColumn(t *rapid.T, n int) *column.Vector {
	domain := rapid.SampledFrom(domains).Draw(t, "domain")
	cells := column.NewAppender(column.Of(column.Text))
	for _, cell := range domain.cells {
		cells.Bytes([]byte(cell))
	}
	cells.Null()
	cells.Bytes([]byte("word"))
	last := len(domain.cells) - rapid.IntRange(0, 1).Draw(t, "no nulls")
	rows := rapid.SliceOfN(rapid.Uint32Range(0, uint32(last)), n, n).Draw(t, "cells")
	values := cells.Finish()
	if domain.Kind == column.Text && n > 0 && rapid.Bool().Draw(t, "stray word") {
		rows[n-1-rapid.IntRange(0, n-1).Draw(t, "from the end")] = uint32(values.Len - 1)
	} else if domain.Kind != column.Text {
		var err error
		if values, err = (&column.Caster{To: domain.Type}).Cast(values.Slice(0, values.Len-1)); err != nil {
			t.Fatal(err)
		}
	}
	if rapid.Bool().Draw(t, "dictionary") {
		return gather.Refer(new(column.Builder), values, rows, nil)
	}
	return gather.Take(new(column.Builder), values, rows, nil)
}

// Source returns a table's rows, in morsels of two batches.
func Source(env exec.Env, table *column.Batch) format.Source {
	step := env.Settings.BatchRows
	return exec.Ranges(0, table.Len, 2*step, func() exec.ReadRange {
		return func(from, to int, push exec.Push) (err error) {
			for ; from < to && err == nil; from += step {
				err = push(table.Slice(from, min(from+step, to)))
			}
			return err
		}
	})
}

// Breaker is a sink that gives rows only once it has them all.
type Breaker interface {
	exec.Sink
	Emit(context.Context, exec.Sink) error
	Release()
}

// Through returns what a breaker makes of a source, which has the given schema, and releases the breaker.
func Through(t rapid.TB, env exec.Env, source format.Source, b Breaker, schema column.Schema) *column.Batch {
	defer b.Release()
	out := exec.NewCollect(env, schema, 0)
	err := exec.Run(context.Background(), env, source, b)
	if err == nil {
		err = b.Emit(context.Background(), out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Batch()
}

// Lines returns each row as text.
func Lines(table *column.Batch) []string {
	lines := make([]string, table.Len)
	for i := range lines {
		for _, v := range table.Columns {
			lines[i] += string(column.AppendJSON(nil, v, i)) + " "
		}
	}
	return lines
}
