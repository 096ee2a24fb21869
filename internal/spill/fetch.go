package spill

import (
	"context"
	"slices"
	"sort"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/rows"
)

// Fetch returns the step that puts the columns of the partition's rows in place of each batch's last column. That has
// ordinals, which rowOf turns into the numbers of rows; a negative one gives nulls. It is fast only if they ascend.
func (s Partition) Fetch(env exec.Env, schema column.Schema, rowOf func(ordinal int64) int64, next exec.Sink) exec.Sink {
	return &fetchStep{s, s.firstRows(), env, schema, rowOf, next}
}

type fetchStep struct {
	partition Partition
	firstRows []int64
	env       exec.Env
	schema    column.Schema
	rowOf     func(int64) int64
	next      exec.Sink
}

func (s *fetchStep) Consumer() exec.Consumer {
	return &fetcher{Consumer: s.next.Consumer(), fetchStep: s, reader: newBlockReader(s.env, s.schema), nulls: make([]column.Builder, len(s.schema))}
}

type fetcher struct {
	exec.Consumer
	*fetchStep
	reader   *blockReader
	from, to int64 // the rows of the reader's block
	places   []rows.Place
	nulls    []column.Builder
}

func (f *fetcher) Push(ctx context.Context, batch *column.Batch) error {
	ordinals, own := exec.RowNumbers(batch)[:batch.Len], &column.Batch{Len: batch.Len, Columns: batch.Columns[:len(batch.Columns)-1]}
	for done := 0; done < batch.Len; {
		fetched, err := f.fetchSome(ordinals[done:])
		if err != nil {
			return err
		}
		some := own
		if fetched.Len < batch.Len {
			some = own.Slice(done, done+fetched.Len)
		}
		done, fetched.Columns = done+fetched.Len, slices.Concat(some.Columns, fetched.Columns)
		if err := f.Consumer.Push(ctx, fetched); err != nil {
			return err
		}
	}
	return nil
}

// fetchSome returns the rows of the first ordinals, as far as they are in one block, or are all negative.
func (f *fetcher) fetchSome(ordinals []int64) (*column.Batch, error) {
	if ordinals[0] < 0 {
		nulls := new(column.Batch)
		for nulls.Len < len(ordinals) && ordinals[nulls.Len] < 0 {
			nulls.Len++
		}
		for i, field := range f.schema {
			nulls.Columns = append(nulls.Columns, f.nulls[i].Nulls(field.Type, nulls.Len))
		}
		return nulls, nil
	}
	if row := f.rowOf(ordinals[0]); row < f.from || row >= f.to {
		block := sort.Search(len(f.partition), func(i int) bool { return f.firstRows[i+1] > row })
		if err := f.reader.load(f.partition[block].Block); err != nil {
			return nil, err
		}
		f.from, f.to = f.firstRows[block], f.firstRows[block+1]
	}
	f.places = f.places[:0]
	for _, ordinal := range ordinals[:min(len(ordinals), exec.BatchRows(f.env, f.reader.widest))] {
		if ordinal < 0 {
			break
		}
		row := f.rowOf(ordinal)
		if row < f.from || row >= f.to {
			break
		}
		f.places = append(f.places, f.reader.places[row-f.from])
	}
	return f.reader.unpack(f.places), nil
}

func (f *fetcher) Close() {
	f.reader.arena.Release()
	f.Consumer.Close()
}
