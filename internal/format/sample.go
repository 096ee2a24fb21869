package format

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/column"
)

// Sampler is a table that can show a little of a column, for estimates.
type Sampler interface {
	// Sample takes a flat column. It works in env and not in the table's own, and leaves no trace in the table's notes, spellings
	// or bad rows. It reads nothing from a stream. What it gives depends on the file alone.
	Sample(ctx context.Context, env Env, position int) (Sample, error)
}

// Sample is what a table shows of a column. Any of it may be missing.
type Sample struct {
	// Blocks each have consecutive rows, and are in row order. If there are several, they are spread from the start to the end.
	Blocks []*column.Vector
	// Whole says that the blocks have every row.
	Whole bool
	// Summaries are in row order.
	Summaries []Summary
}

// Summary is what a file's metadata says of a column in some of its rows, such as a row group.
type Summary struct {
	Rows     int64
	Nulls    int64 // negative if unknown
	Distinct int64 // 0 if unknown
	// Low and High each have one row. Both are nil if either is unknown.
	Low, High *column.Vector
}

// BlockRows is enough for a sample of only one or two blocks.
const BlockRows = 2048

// WorthSampling reports whether it is cheap to decode some bytes, beside the total that a scan would. A page of the usual megabyte is.
func WorthSampling(bytes, total int64) bool { return bytes <= max(1280<<10, total/64) }

// Windows returns the starts of up to n spans of a size, spread from one position up to another, at which the last ends.
// The gaps are uneven, so that they fall in step with no period of the data.
func Windows(from, to, size int64, n int) (starts []int64) {
	n = int(min(int64(n), (to-from)/size))
	for i := range int64(n - 1) {
		stratum, mixed := (to-from)/int64(n), uint64(i+1)*0x9e3779b97f4a7c15
		mixed = (mixed ^ mixed>>32) * 0x9e3779b97f4a7c15
		starts = append(starts, from+i*stratum+int64(mixed>>1)%(stratum-size+1))
	}
	if n > 0 {
		starts = append(starts, to-size)
	}
	return starts
}

var errEnough = errors.New("the block is full")

// AddBlock copies up to so many of the first rows that a table has in a column, and reports whether those were all.
func (s *Sample) AddBlock(ctx context.Context, table Table, position, rows int) (all bool, err error) {
	source, err := table.Scan(Request{Columns: []int{position}})
	if err != nil {
		return false, err
	}
	if holder, ok := source.(Holder); ok {
		defer holder.Abandon()
	}
	reader, block := source.Reader(), column.NewAppender(table.Schema()[position].Type)
	defer reader.Close()
	for claimed := true; claimed && err == nil; {
		if claimed, err = reader.Claim(ctx); claimed {
			err = reader.Read(func(batch *column.Batch) error {
				room := rows - block.Len()
				if block.Rows(batch.Columns[0], 0, min(batch.Len, room)); batch.Len >= room {
					return errEnough
				}
				return nil
			})
		}
	}
	if err != nil && !errors.Is(err, errEnough) {
		return false, err
	}
	s.Blocks = append(s.Blocks, block.Finish())
	return err == nil, nil
}
