package ipc

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

// scan cuts record batches into morsels. The first worker to read one of a batch loads the wanted columns for all.
type scan struct {
	*table
	env        format.Env // at the request's pace
	columns    []int
	morselRows int
	known      dictionaries

	begun  bool
	next   int64 // a file's next block, or the offset of a stream's next message
	latest *loaded
	row    int // the first of latest's that has not been claimed
	passed int64
}

// loaded is a record batch.
type loaded struct {
	*body
	arena  *memory.Arena
	before int64 // rows
	unread atomic.Int64
	once   sync.Once
	arrays []*node
	err    error
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	var wanted []*stored
	for _, position := range request.Columns {
		if err := t.refusals[position]; err != nil {
			return nil, err
		}
		wanted = append(wanted, t.fields[position])
	}
	rows, known := t.env.Settings.RowGroupRows, newDictionaries(t.fields, wanted, t.env.Pool)
	return &scan{table: t, env: t.env.At(request.Pace), columns: request.Columns, morselRows: min(rows, cmp.Or(request.MorselRows, rows)), known: known, next: t.start, passed: t.rowsBefore}, nil
}

func (s *scan) nextOfFile(arena *memory.Arena) (*body, error) {
	for i := 0; i < len(s.footer.dictionaries) && !s.begun; i++ {
		if err := s.known.addBlock(s.footer.dictionaries[i], s.readAt(heap{})); err != nil {
			return nil, err
		}
	}
	if s.begun = true; int(s.next) == len(s.footer.batches) {
		return nil, nil
	}
	s.next++
	m, read, err := s.footer.batches[s.next-1].read(s.readAt(arena), batchMessage)
	if err != nil {
		return nil, err
	}
	return s.openBatch(m, read, arena)
}

// openBatch refuses a number of rows that nothing else bears out, since a scan may want no column that would show it false.
func (s *scan) openBatch(m message, read readAt, arena *memory.Arena) (*body, error) {
	b, err := s.known.open(m.header, m.version, read, arena)
	if err == nil && (len(b.nodes) > 0 && b.nodes[0] != int64(b.rows) || b.rows > mostWeightless && int64(b.rows/8/bestRatio) > m.bodySize) {
		return nil, errMetadata
	}
	return b, err
}

func (s *scan) nextOfStream(ctx context.Context, arena *memory.Arena) (*body, error) {
	take := func(allocator memory.Allocator, size int64) ([]byte, error) {
		if !s.in.IsStream() {
			size = min(size, s.in.Size()-s.next)
		}
		data, err := allocator.Alloc(int(size))
		if err != nil {
			return nil, err
		}
		n, err := s.in.Fill(ctx, data, s.next)
		s.next += int64(n)
		return data[:n], err
	}
	for {
		m, more, err := nextMessage(func(size int64) ([]byte, error) { return take(arena, size) })
		if errors.Is(err, errUnended) {
			s.unended.Store(true)
			return nil, nil
		} else if err != nil {
			return nil, err
		} else if !more {
			return nil, s.checkEnd(take(arena, int64(len(continuation))))
		}
		var allocator memory.Allocator = arena
		if m.kind != batchMessage {
			allocator = heap{}
		}
		data, err := take(allocator, min(m.bodySize, 1<<46))
		switch {
		case err != nil || int64(len(data)) < m.bodySize:
			return nil, cmp.Or(err, errDamaged)
		case m.kind == batchMessage:
			return s.openBatch(m, within(data), arena)
		case m.kind != dictionaryMessage:
			return nil, errMetadata
		}
		if err := s.known.add(m, within(data)); err != nil {
			return nil, err
		}
	}
}

// checkEnd takes the bytes that follow a stream's end marker, and refuses another stream, whose rows would be lost.
func (s *scan) checkEnd(following []byte, err error) error {
	if string(following) == continuation {
		return diag.Errorf(diag.DataError, "another Arrow stream follows the end of the first").In(s.in.Path).Hintf("give each as an input of its own")
	}
	return err
}

// advance finds a batch with rows that have not been claimed.
func (s *scan) advance(ctx context.Context) (more bool, err error) {
	for s.latest == nil || s.row == s.latest.rows {
		l := &loaded{arena: memory.NewArena(s.env.Pool), before: s.passed}
		if s.footer != nil {
			l.body, err = s.nextOfFile(l.arena)
		} else {
			l.body, err = s.nextOfStream(ctx, l.arena)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || l.body == nil || l.rows == 0 {
			l.arena.Release()
		}
		if err != nil || l.body == nil {
			return false, err
		}
		l.unread.Store(int64(l.rows))
		s.latest, s.row, s.passed = l, 0, s.passed+int64(l.rows)
	}
	return true, nil
}

func (s *scan) Reader() format.Reader { return &reader{scan: s} }

// Abandon frees a batch of which some rows will not be claimed.
func (s *scan) Abandon() {
	if l := s.latest; l != nil && s.row < l.rows {
		l.leave(l.rows - s.row)
		s.row = l.rows
	}
}

func (l *loaded) leave(rows int) {
	if l.unread.Add(int64(-rows)) == 0 {
		l.arena.Release()
	}
}

type reader struct {
	*scan
	own      *loaded
	from, to int
}

func (r *reader) Claim(ctx context.Context) (bool, error) {
	if more, err := r.advance(ctx); !more {
		return false, r.explain(err)
	}
	r.own, r.from, r.to = r.latest, r.row, min(r.row+r.morselRows, r.latest.rows)
	r.row = r.to
	return true, nil
}

func (r *reader) load() {
	l := r.own
	for position := 0; position < len(r.fields) && len(l.arrays) < len(r.columns) && l.err == nil; position++ {
		var array *node
		_, wanted := slices.BinarySearch(r.columns, position)
		if array, l.err = l.next(r.fields[position], wanted); wanted {
			l.arrays = append(l.arrays, array)
		}
	}
}

func (r *reader) Read(push func(*column.Batch) error) (err error) {
	defer r.own.leave(r.to - r.from)
	if r.own.once.Do(r.load); r.own.err != nil {
		return r.explain(r.own.err)
	}
	batch := column.Batch{Columns: make([]*column.Vector, len(r.columns)), Origin: r}
	for ; r.from < r.to; r.from += batch.Len {
		batch.Len = min(r.to-r.from, r.env.Settings.BatchRows)
		for i, position := range r.columns {
			if batch.Columns[i], err = r.own.arrays[i].rows(r.schema[position].Type, r.from, batch.Len); err != nil {
				return &diag.Error{Kind: diag.DataError, Place: diag.Place{Path: r.in.Path}, Column: r.schema[position].Name, Problem: diag.MessageOf(err)}
			}
		}
		if err := push(&batch); err != nil {
			return err
		}
	}
	return nil
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	return diag.Place{Path: r.in.Path, Row: r.own.before + int64(r.from+row) + 1}
}

func (*reader) Close() {}
