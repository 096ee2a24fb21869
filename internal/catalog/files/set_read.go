package files

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// setSource gives the morsels of one file after another, so that workers are in several files at once if those are
// small, and share one that is large. The next few are opened in the background. Close must follow.
type setSource struct {
	*fileSet
	want    exec.Request
	ctx     context.Context
	cancel  context.CancelFunc
	waiting []*setFile
	opened  []*openFile // the first is being claimed from
}

// openFile is a file that is being read. Its other fields may be used once ready is closed.
type openFile struct {
	*setFile
	ready chan struct{}
	users atomic.Int32 // the readers that are in it, and the source while it has morsels

	set    *fileSet
	file   *tableFile
	source format.Source
	from   []int            // for each wanted column, its position among those read from the file, or exec.Absent
	values []*column.Vector // for each wanted column that is a key, its value
	err    error
}

func (s *fileSet) Scan(want exec.Request) (format.Source, error) {
	source := &setSource{fileSet: s, want: want, waiting: slices.DeleteFunc(slices.Clone(s.files), func(f *setFile) bool { return f.pruned })}
	source.ctx, source.cancel = context.WithCancel(s.ctx)
	var size int64
	for _, f := range source.waiting {
		size += f.size
	}
	s.gauge.Start(size)
	return source, nil
}

// current returns the file that has the next morsel, or nil after the last.
func (s *setSource) current(ctx context.Context) (*openFile, error) {
	for len(s.waiting) > 0 && len(s.opened) < s.filesAtOnce() {
		f := &openFile{setFile: s.waiting[0], set: s.fileSet, ready: make(chan struct{})}
		f.users.Store(1)
		s.waiting, s.opened = s.waiting[1:], append(s.opened, f)
		go func() {
			defer close(f.ready)
			f.err = s.open(f)
		}()
	}
	if len(s.opened) == 0 {
		return nil, nil
	}
	select {
	case <-s.opened[0].ready:
		return s.opened[0], s.opened[0].err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *setSource) open(f *openFile) (err error) {
	defer diag.Recover(&err)
	if f.file, err = s.openMember(s.ctx, s.env, f.setFile, s.gauge.Follow); err != nil {
		return err
	}
	l := f.layout
	f.from, f.values = slices.Repeat([]int{exec.Absent}, len(s.want.Columns)), make([]*column.Vector, len(s.want.Columns))
	var read []int
	for position, place := range l.places {
		if at, wanted := slices.BinarySearch(s.want.Columns, place); wanted && position < l.own {
			f.from[at], read = len(read), append(read, position)
		} else if wanted {
			f.values[at] = keyVector(f.keys[position-l.own])
		}
	}
	filters := filtersBefore(s.want, func(c int) (int, bool) {
		at, wanted := slices.BinarySearch(s.want.Columns, c)
		if wanted && f.from[at] == exec.Absent {
			return exec.Absent, true
		}
		var position int
		if wanted {
			position = read[f.from[at]]
		} else { // only a bound is on such a column
			position = slices.Index(l.places[:l.own], c)
		}
		return position, position < 0 || l.schema[position].Type.Equal(s.schema[c].Type)
	})
	f.source, err = f.file.table.Scan(s.want.With(read, filters...))
	return err
}

// keyVector returns one row of untyped text.
func keyVector(key storage.Key) *column.Vector {
	b := new(column.Builder)
	b.Start(column.Of(column.Text), 1)
	if b.SetBytes(0, []byte(key.Value)); key.Null {
		b.SetNull(0)
	}
	return b.Finish()
}

func (f *openFile) leave() {
	if f.users.Add(-1) > 0 || f.file == nil {
		return
	}
	if holder, ok := f.source.(format.Holder); ok {
		holder.Abandon()
	}
	if saved, ok := f.file.table.(savedTable); ok && f.set.options.BadRows != nil {
		f.set.bad.take(f.setFile, saved)
	}
	f.notes = f.file.allNotes()
	f.file.close()
}

// Close closes the files that were not read to their end.
func (s *setSource) Close() {
	s.cancel()
	for _, f := range s.opened {
		<-f.ready
		f.leave()
	}
}

func (s *setSource) Reader() format.Reader {
	n := len(s.want.Columns)
	return &setReader{source: s, builders: make([]column.Builder, n), casters: make([]column.Caster, n), batch: column.Batch{Columns: make([]*column.Vector, n)}}
}

type setReader struct {
	source *setSource
	file   *openFile
	inner  format.Reader // of file

	builders []column.Builder
	casters  []column.Caster
	batch    column.Batch
}

func (r *setReader) Claim(ctx context.Context) (bool, error) {
	for s := r.source; ; {
		f, err := s.current(ctx)
		if f == nil || err != nil {
			return false, err
		}
		if f != r.file {
			r.Close()
			f.users.Add(1)
			r.file, r.inner = f, f.source.Reader()
		}
		if claimed, err := r.inner.Claim(ctx); claimed || err != nil {
			return claimed, err
		}
		s.opened[0], s.opened = nil, s.opened[1:]
		f.leave()
	}
}

func (r *setReader) Read(push exec.Push) error {
	return r.inner.Read(func(read *column.Batch) error {
		step := read.Len
		if len(read.Columns) == 0 && len(r.batch.Columns) > 0 { // such a batch may have any number of rows
			step = r.source.env.At(r.source.want.Pace).Settings.BatchRows
		}
		for done := 0; done < read.Len; done += step {
			r.batch.Len, r.batch.Origin = min(step, read.Len-done), read.Origin
			if err := r.widen(read); err != nil {
				return err
			}
			if err := push(&r.batch); err != nil {
				return err
			}
		}
		return nil
	})
}

// widen gives the batch the wanted columns, with the types of the set.
func (r *setReader) widen(read *column.Batch) (err error) {
	for i, place := range r.source.want.Columns {
		field, b := r.source.schema[place], &r.builders[i]
		var v *column.Vector
		switch from, value := r.file.from[i], r.file.values[i]; {
		case from != exec.Absent:
			v = read.Columns[from]
		case value != nil && !value.IsNull(0):
			v = b.StartCodes(value, r.batch.Len)
			clear(v.Data)
		default:
			v = b.Nulls(field.Type, r.batch.Len)
		}
		r.casters[i].To = field.Type
		r.batch.Columns[i], err = r.casters[i].Cast(v)
		if cell, ok := errors.AsType[*column.CellError](err); ok {
			return column.BadCell(&r.batch, field.Name, cell)
		}
	}
	return err
}

func (r *setReader) Close() {
	if r.file != nil {
		r.inner.Close()
		r.file.leave()
		r.file = nil
	}
}
