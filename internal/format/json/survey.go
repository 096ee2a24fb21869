package json

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// survey checks the whole file, and finds its shape and chunks.
//
// Only the text before a brace tells for certain whether it starts a row. So the file is cut into equal spans, and
// workers each guess where the rows of one start. The findings are taken in order: one that starts where the last ended
// was guessed right, and any other span is surveyed again from there.
func (t *table) survey(ctx context.Context) error {
	size := t.in.Size()
	stride := int64(t.env.Settings.MorselBytes - t.env.Settings.MorselBytes/8) // with its last row, it fills one block
	sure := newSurveyor(t)
	defer sure.close()
	done := progress{table: t, line: 1}
	if err := done.take(sure.from(0, stride, done.line)); err != nil || done.offset == size {
		return err
	}

	first := stride
	// Each span gets a shape of its own, so one of many keys must have many rows to be worth that.
	const rowsBytes = 512 // for each key
	threads := t.env.At(t.env.PaceFor(done.keys)).Settings.Threads
	if int64(done.keys) > stride/rowsBytes && done.keys > 256 {
		stride = max(stride, min(int64(done.keys)*rowsBytes, t.env.Pool.Limit()/int64(32*threads), 8<<20)/8*7)
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ahead := 2 * threads
	jobs, pending := make(chan span, ahead), make(chan span, ahead)
	defer close(jobs)
	for range min(int64(threads), size/stride+1) {
		workers.Go(func() { t.guessAll(ctx, jobs, sure.inArray) })
	}
	for next := first; done.offset < size; {
		for ; len(pending) < ahead && next < size; next += stride {
			s := span{next, next + stride, make(chan *finding, 1)}
			jobs <- s
			pending <- s
		}
		s := <-pending
		found := <-s.found
		err := ctx.Err()
		switch {
		case err != nil:
		case found != nil && found.offset == done.offset:
			err = done.take(found, nil)
		case done.offset < s.to:
			err = done.take(sure.from(done.offset, s.to, done.line))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// span asks for the rows that follow those which end within a part of the file. The answer is nil if none was found.
type span struct {
	from, to int64
	found    chan *finding
}

// finding is what a survey learnt of one chunk. The lines and rows before it are not yet known.
type finding struct {
	chunk
	lines int
	root  *shape
}

func (t *table) guessAll(ctx context.Context, jobs <-chan span, inArray bool) {
	worker := newSurveyor(t)
	worker.inArray = inArray
	defer worker.close()
	for s := range jobs {
		var found *finding
		if ctx.Err() == nil {
			found, _ = worker.guess(s.from, s.to) // a real error is met again, in its turn
		}
		s.found <- found
	}
}

// progress is how far the findings that are known to be right have come.
type progress struct {
	*table
	offset, line int64
	keys         int
}

func (p *progress) take(found *finding, err error) error {
	if err != nil {
		return err
	}
	added, refusal := p.root.merge(found.root)
	if p.keys += added; refusal == nil && p.keys > format.MaxColumns {
		refusal = diag.Errorf(diag.DataError, "%s", tooManyKeys).Hintf(mapHint)
	}
	if refusal != nil {
		return refusal.In(p.in.Path)
	}
	found.line, found.rowsBefore = p.line, p.rows
	p.chunks, p.rows = append(p.chunks, found.chunk), p.rows+int64(found.rows)
	p.offset, p.line = p.offset+int64(found.size), p.line+int64(found.lines)
	if err := p.env.Pool.Charge(int64(added) * shapeBytes); err != nil {
		return err
	}
	p.charged += int64(added) * shapeBytes
	return nil
}
