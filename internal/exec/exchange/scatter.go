// Package exchange moves rows between the tasks of a distributed job.
package exchange

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Scatter deals rows into parts, and sends each part's in order, as blocks. It serves one goroutine. Call Flush after the
// last rows, and in any case Release.
type Scatter struct {
	env        exec.Env
	schema     column.Schema
	blockBytes int
	send       func(part int, block [][]byte) error
	writer     *ipc.BlockWriter

	parts []waitingRows
	// room is the sum of the parts' high marks, which are charged to the budget.
	room int

	starts, order []uint32
	taken, flat   []column.Builder
	batch         column.Batch
}

// waitingRows is the rows of a part that have not been sent.
type waitingRows struct {
	columns          []*column.Appender
	rows, size, high int
}

// NewScatter returns so many empty parts. A block is sent once it has blockBytes, or sooner if memory is short.
func NewScatter(env exec.Env, schema column.Schema, parts, blockBytes int, send func(part int, block [][]byte) error) *Scatter {
	return &Scatter{
		env: env, schema: schema, blockBytes: blockBytes, send: send, writer: ipc.NewBlockWriter(env, schema),
		parts: make([]waitingRows, parts), starts: make([]uint32, parts+1),
		taken: make([]column.Builder, len(schema)), flat: make([]column.Builder, len(schema)),
	}
}

// Add puts row rows[i] of a batch in parts[i]. Nil rows are all of them, and nil parts all the first.
// Columns after those of the schema are left out.
func (s *Scatter) Add(batch *column.Batch, rows, parts []uint32) error {
	s.batch = column.Batch{Len: batch.Len, Columns: append(s.batch.Columns[:0], batch.Columns[:len(s.schema)]...)}
	if parts != nil {
		s.arrange(rows, parts)
	}
	size := 0
	for i, v := range s.batch.Columns {
		s.batch.Columns[i] = gather.Flatten(&s.flat[i], v)
		size += gather.CopySize(s.batch.Columns[i])
	}
	rowBytes := size/max(s.batch.Len, 1) + 1
	if parts == nil {
		return s.addRun(0, 0, batch.Len, rowBytes)
	}
	for from := 0; from < len(parts); {
		part := parts[s.order[from]]
		to := int(s.starts[part])
		if err := s.addRun(int(part), from, to, rowBytes); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// arrange brings the batch's rows of each part together. Order then has their places in parts, and starts where each part ends.
func (s *Scatter) arrange(rows, parts []uint32) {
	clear(s.starts)
	for _, part := range parts {
		s.starts[part+1]++
	}
	for part := range s.parts {
		s.starts[part+1] += s.starts[part]
	}
	s.order = column.Resize(s.order, 2*len(parts))
	taken := s.order[len(parts):]
	for i, part := range parts {
		at := s.starts[part]
		if s.order[at], taken[at] = uint32(i), uint32(i); rows != nil {
			taken[at] = rows[i]
		}
		s.starts[part]++
	}
	s.batch.Len = len(parts)
	for i, v := range s.batch.Columns {
		s.batch.Columns[i] = gather.Take(&s.taken[i], v, taken, nil)
	}
}

func (s *Scatter) addRun(part, from, to, rowBytes int) error {
	w := &s.parts[part]
	for _, field := range s.schema[len(w.columns):] {
		w.columns = append(w.columns, column.NewAppender(field.Type))
	}
	for i, v := range s.batch.Columns {
		w.columns[i].Rows(v, from, to)
	}
	w.rows, w.size = w.rows+to-from, w.size+(to-from)*rowBytes
	if w.size > w.high {
		high := w.size + w.size/4 // as slices grow
		if err := s.env.Pool.Charge(int64(high - w.high)); err != nil {
			return err
		}
		w.high, s.room = high, s.room+high-w.high
	}
	switch {
	case int64(s.room) > s.env.Pool.Limit()/4:
		return s.Flush()
	case w.size >= s.blockBytes:
		return s.sendPart(part)
	}
	return nil
}

func (s *Scatter) sendPart(part int) error {
	w := &s.parts[part]
	if w.rows == 0 {
		return nil
	}
	batch := column.Batch{Len: w.rows}
	for _, appender := range w.columns {
		batch.Columns = append(batch.Columns, appender.Finish())
	}
	block, err := s.writer.Block(&batch)
	if err != nil {
		return err
	}
	for _, appender := range w.columns {
		appender.Reset()
	}
	w.rows, w.size = 0, 0
	return s.send(part, block)
}

// Flush sends every row that waits, and frees their memory.
func (s *Scatter) Flush() error {
	defer s.drop()
	for part := range s.parts {
		if err := s.sendPart(part); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scatter) drop() {
	clear(s.parts)
	_ = s.env.Pool.Charge(int64(-s.room)) // which cannot fail
	s.room = 0
}

// Release frees the parts.
func (s *Scatter) Release() {
	s.drop()
	s.writer.Release()
}
