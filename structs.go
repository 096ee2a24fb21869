package tenon

import (
	"cmp"
	"context"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/table"
)

func structOf[T any]() (reflect.Type, error) {
	if t := govalue.StructOf(reflect.TypeFor[T]()); t != nil {
		return t, nil
	}
	return nil, &Error{Kind: UsageError, Problem: "a row must be a struct or a pointer to one, and not a Go " + reflect.TypeFor[T]().String()}
}

func structWriter[T any]() (*govalue.StructWriter, error) {
	t, err := structOf[T]()
	if err != nil {
		return nil, err
	}
	w, err := govalue.NewStructWriter(t)
	if err != nil {
		return nil, &Error{Kind: UsageError, Problem: err.Error()}
	}
	return w, nil
}

// FromStructs returns a table with a column for each exported field of T, which is a struct or a pointer to one. A column's type is
// as in [Column]. A tag can give it another name, a type or both, as in `tenon:"price,decimal(12,2)"`, and `tenon:"-"` leaves it
// out. With a tag that ends in ",nullzero", the field's zero value stands for null, both ways.
//
// A field that is a struct, embedded or not, must convert itself, or have no unexported fields but for mutexes and those tagged "-",
// since their values would be lost.
//
// The fields of an embedded struct, or of a pointer to one, count as T's own unless it has a tag. Of those with one name
// the least deeply embedded wins, then the one that a tag names, and a tie is an error. Those behind a nil pointer are null.
func FromStructs[T any](rows []T) (*Table, error) {
	w, err := structWriter[T]()
	if err != nil {
		return nil, err
	}
	w.Reserve(len(rows))
	for i := range rows {
		if err := w.Append(reflect.ValueOf(&rows[i])); err != nil {
			return nil, cellError(nil, "", govalue.CellOf(i, err))
		}
	}
	return tableOf(table.New(w.Schema, w.Take()))
}

// FromSeq starts a query from any number of structs, which convert as in [FromStructs], each before the next is asked for.
// They are ranged over as the tables of [DB.FromBatches] are.
func FromSeq[T any](db *DB, rows iter.Seq[T]) Query {
	return FromSeq2(db, func(yield func(T, error) bool) { rows(func(row T) bool { return yield(row, nil) }) })
}

// FromSeq2 is [FromSeq] for an iterator that can fail, as that of [Structs] can. Its error ends the run, and is returned.
func FromSeq2[T any](db *DB, rows iter.Seq2[T, error]) Query {
	return db.FromBatches(appendedTables(structWriter[T], func(w *govalue.StructWriter, appended func(error) bool) error {
		var held T
		for row, err := range rows {
			if held = row; err != nil || !appended(w.Append(reflect.ValueOf(&held))) {
				return err
			}
		}
		return nil
	}))
}

// appendedTables yields the rows that fill appends one at a time. It reports each, and stops when it is told to.
func appendedTables(open func() (*govalue.StructWriter, error), fill func(w *govalue.StructWriter, appended func(error) bool) error) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		const tableRows = 8 * column.BatchRows
		w, err := open()
		flush := func() bool { return yield(tableOf(table.New(w.Schema, w.Take()))) }
		rows, more := 0, err != nil || flush() // which gives the columns before any row is asked for
		if err == nil && more {
			err = fill(w, func(failure error) bool {
				if rows++; failure != nil {
					yield(nil, cellError(nil, "", govalue.CellOf(rows-1, failure)))
				}
				more = failure == nil && (rows%tableRows != 0 || flush())
				return more
			})
		}
		if more && err != nil {
			yield(nil, err)
		} else if more {
			flush()
		}
	}
}

// match returns the position of the column that each field of T takes.
func match[T any](schema column.Schema) ([]int, error) {
	t, err := structOf[T]()
	if err != nil {
		return nil, err
	}
	positions, bad := govalue.Match(t, schema)
	if bad != nil && bad.Members == nil {
		return nil, &Error{
			Kind: UsageError, Column: bad.Field, Problem: "the table has no such column; it has " + diag.List(schema.Names()),
			Hint: "name one in the field's tag, or tag the field \"-\"",
		}
	} else if bad != nil {
		return nil, &Error{
			Kind: UsageError, Column: bad.Field, Problem: "the name is ambiguous, since the table has " + diag.List(bad.Members),
			Hint: "name one exactly in the field's tag, or rename the others",
		}
	}
	govalue.WantValues(t, schema.Select(positions))
	return positions, nil
}

// ToStructs returns a table's rows, as structs or as pointers to them. Each exported field takes the column of its name or its tag's.
// If none has that exactly, case is ignored, and then _, - and spaces too, so that CustomerID finds customer_id. It converts as in
// [Values], on several goroutines. A field that has no column, or several, is an error; other columns are left out.
//
// Fields are those of [FromStructs]. An embedded pointer stays nil where all its columns are null, and is otherwise
// allocated, which is an error if its type is not exported.
func ToStructs[T any](t *Table) ([]T, error) {
	data := t.data()
	positions, err := match[T](data.Schema)
	if err != nil {
		return nil, err
	}
	const leastShare = 8 * column.BatchRows
	rows := make([]T, data.Rows.Len)
	share := max(len(rows)/runtime.GOMAXPROCS(0)+1, leastShare)
	failures := make([]*govalue.CellError, len(rows)/share+1)
	fill := func(part int) {
		r := govalue.StructReader{Columns: data.Schema.Select(positions)}
		all := column.Batch{Columns: column.Pick(nil, data.Rows.Columns, positions)}
		for from, end := part*share, min((part+1)*share, len(rows)); from < end && failures[part] == nil; from += column.BatchRows {
			to := min(from+column.BatchRows, end)
			if failures[part] = r.Fill(reflect.ValueOf(rows[from:to]), all.Slice(from, to).Columns); failures[part] != nil {
				failures[part].Row += from
			}
		}
	}
	var others sync.WaitGroup
	for part := 1; part < len(failures); part++ {
		others.Go(func() { fill(part) })
	}
	fill(0)
	others.Wait()
	for _, cell := range failures {
		if cell != nil {
			return nil, cellError(data.Rows.Origin, "", cell)
		}
	}
	return rows, nil
}

// Structs runs a query, and yields its rows in order, as [ToStructs] makes them. It reads only the columns that T has, and holds only
// a few thousand rows at a time. A failure is yielded last, and leaving the loop stops the run.
func Structs[T any](ctx context.Context, q Query) iter.Seq2[T, error] {
	type chunk struct {
		rows   []T
		bad    *govalue.CellError // in the next row
		origin diag.Place
	}
	return func(yield func(T, error) bool) {
		var failure error
		var none T
		done := 0
		_, stopped, err := deliver(ctx, q, func(schema column.Schema) ([]int, func() exec.Maker[chunk], error) {
			positions, err := match[T](schema)
			wanted, columns := column.Ascending(slices.Clone(positions)), schema.Select(positions)
			positions = column.Within(wanted, positions)
			return wanted, func() exec.Maker[chunk] {
				r := govalue.StructReader{Columns: columns}
				return func(batch *column.Batch) (*chunk, int, error) {
					c := &chunk{rows: make([]T, batch.Len)}
					if c.bad = r.Fill(reflect.ValueOf(c.rows), column.Pick(nil, batch.Columns, positions)); c.bad != nil {
						c.rows, c.origin = c.rows[:c.bad.Row], batch.LocateCell(c.bad.Row, c.bad.Member)
					}
					return c, batch.Len*int(reflect.TypeFor[T]().Size()) + exec.RoughSize(batch), nil
				}
			}, err
		}, func(c *chunk) bool {
			for _, row := range c.rows {
				if !yield(row, nil) {
					return false
				}
			}
			if done += len(c.rows); c.bad != nil {
				failure = c.bad.Explain(cmp.Or(c.origin, diag.Place{Path: "the result", Row: int64(done) + 1}), "")
			}
			return c.bad == nil
		})
		if failure != nil || !stopped && err != nil {
			yield(none, publicError(cmp.Or(failure, err)))
		}
	}
}
