package orc

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// batchBytes is about the most that a batch should take, so that long rows come a few at a time.
const batchBytes = 4 << 20

// morsel is a run of rows within a stripe.
type morsel struct {
	stripe   *stripe
	from, to uint64
}

type source struct {
	*table
	env     format.Env // at the request's pace
	request format.Request
	latest  morsel
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	for _, position := range request.Columns {
		if n := t.root.children[position]; n.refusal != "" {
			return nil, &diag.Error{
				Kind: diag.DataError, Place: diag.Place{Path: t.in.Path}, Column: n.Name, Problem: diag.Plain(n.refusal), Hint: "leave the column out",
			}
		}
	}
	return &source{table: t, env: t.env.At(request.Pace), request: request, latest: morsel{stripe: t.start()}}, nil
}

// claim splits a large stripe at entries of its index, so that a file of few stripes still occupies every worker.
func (s *source) claim() (morsel, bool) {
	m := morsel{stripe: s.latest.stripe, from: s.latest.to}
	if done := m.stripe; m.from == done.rows {
		if done.number == len(s.stripes) {
			return morsel{}, false
		}
		m = morsel{stripe: &stripe{stripeInfo: s.stripes[done.number], number: done.number + 1, before: done.before + done.rows}}
	}
	left := m.stripe.rows - m.from
	rows := left
	if s.stride > 0 && m.stripe.indexLength > 0 && len(s.request.Columns) > 0 {
		even := left / max(left/uint64(s.env.Settings.RowGroupRows), 1)
		rows = min((even+s.stride-1)/s.stride*s.stride, left)
	}
	if s.request.MorselRows > 0 {
		rows = min(rows, uint64(s.request.MorselRows))
	}
	m.to = m.from + rows
	s.latest = m
	return m, true
}

// reader keeps its place in a stripe from one morsel to the next.
type reader struct {
	*source
	chunks    chunkReader
	morsel    morsel
	stripe    *stripe // that the cursors are in
	unindexed *stripe // the latest whose index was of no use
	row       uint64  // of the cursors, within the stripe
	root      *cursor // of a struct of the wanted columns
	batchRows uint64
	batch     column.Batch
}

func (s *source) Reader() format.Reader {
	r := &reader{source: s, chunks: chunkReader{table: s.table}}
	wanted := &node{Field: column.Field{Type: column.StructOf(s.Schema().Select(s.request.Columns)...)}, id: s.root.id, kind: kindStruct}
	for _, position := range s.request.Columns {
		wanted.children = append(wanted.children, s.root.children[position])
	}
	r.root, r.batch.Origin = newCursor(wanted, &r.chunks), r
	r.batchRows = uint64(min(int64(s.env.Settings.BatchRows), max(batchBytes/s.rowBytes, 1)))
	return r
}

func (r *reader) Claim(context.Context) (ok bool, _ error) {
	r.morsel, ok = r.claim()
	return ok, nil
}

func (r *reader) Read(push func(*column.Batch) error) error {
	if len(r.request.Columns) == 0 {
		return r.count(push)
	}
	if err := r.seek(); err != nil {
		return r.stripeFailure(err)
	}
	for ; r.row < r.morsel.to; r.row += uint64(r.batch.Len) {
		rows, err := r.root.read(int(min(r.morsel.to-r.row, r.batchRows)), nil)
		if err != nil {
			return r.stripeFailure(err)
		}
		r.batch.Len, r.batch.Columns = rows.Len, rows.Children
		if err := push(&r.batch); err != nil {
			return err
		}
	}
	return nil
}

// count passes on rows that have no columns.
func (r *reader) count(push func(*column.Batch) error) error {
	for r.row = r.morsel.from; r.row < r.morsel.to; r.row += uint64(r.batch.Len) {
		r.batch.Len = int(min(r.morsel.to-r.row, math.MaxInt32))
		if err := push(&r.batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) enterStripe() error {
	r.stripe, r.row, r.root.culprit = r.morsel.stripe, 0, nil
	if err := r.stripe.load(&r.chunks); err != nil {
		return err
	}
	return r.root.walk(func(c *cursor) error { return c.enter(r.stripe) })
}

// jump goes as near to the morsel as the index leads. Writers differ in what they index of streams that are empty, so
// an index that does not match is done without.
func (r *reader) jump() error {
	strides := r.morsel.from / max(r.stride, 1)
	if strides*r.stride <= r.row || r.unindexed == r.stripe {
		return nil
	}
	err := r.root.walk(func(c *cursor) error { return c.seek(strides) })
	if r.row = strides * r.stride; errors.Is(err, errBadIndex) {
		r.unindexed = r.stripe
		return r.enterStripe()
	}
	return err
}

// seek brings the cursors to the start of the morsel.
func (r *reader) seek() error {
	if r.stripe != r.morsel.stripe {
		if err := r.enterStripe(); err != nil {
			return err
		}
	}
	if err := r.jump(); err != nil {
		return err
	}
	for r.row < r.morsel.from {
		n := min(r.morsel.from-r.row, r.batchRows)
		if _, err := r.root.read(int(n), nil); err != nil {
			return err
		}
		r.row += n
	}
	return nil
}

func (r *reader) stripeFailure(err error) error {
	failure := *r.failure(fmt.Sprintf("stripe %d", r.stripe.number), err) // a copy, since workers may share the error
	if c := r.root.culprit; c != nil && failure.Kind == diag.DataError {
		failure.Column = c.Name
	}
	return &failure
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place {
	return diag.Place{Path: r.in.Path, Row: int64(r.morsel.stripe.before+r.row) + int64(row) + 1}
}

func (r *reader) Close() {
	r.root.close()
	r.chunks.close()
}
