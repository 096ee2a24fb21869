package csv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/simd"
)

// grid locates cells: row r's cell c lies strictly between bounds[r*stride+c] and the next bound.
type grid struct {
	bounds       []uint32
	stride, rows int
}

// reader turns chunks into batches of views into them.
type reader struct {
	*source
	chunk             chunk
	stretch           *stretch // that has been claimed, until it is the chunk
	bounds, regularly []uint32
	rest              grid // from the current batch's first row
	buffers           [1][]byte
	builders          []column.Builder
	batch             column.Batch
}

func (s *source) Reader() format.Reader { return s.newReader() }

func (s *source) newReader() *reader {
	r := &reader{source: s, builders: make([]column.Builder, len(s.columns))}
	r.batch = column.Batch{Columns: make([]*column.Vector, len(s.columns)), Origin: r}
	return r
}

func (r *reader) Claim(ctx context.Context) (bool, error) {
	if r.stretches != nil {
		if r.stretch = r.stretches.claim(ctx); r.stretch != nil {
			return true, nil
		}
		if err := r.stretches.latest.wait(ctx); err != nil {
			return false, err
		}
	}
	found, err := r.cutNext(ctx, &r.chunk, maxChunk)
	if found && r.stretches != nil {
		r.stretches.from = max(r.stretches.from, r.raw.offset)
	}
	return found, err
}

func (r *reader) Close() {
	if r.env.Pool.Put(r.chunk.buffer); r.stretch != nil {
		r.stretch.own.end(context.Canceled)
	}
}

func (r *reader) Read(push func(*column.Batch) error) error {
	if found, err := r.load(); !found {
		return err
	}
	var fault error // which follows the rows before it
	if !r.surveying {
		fault = r.dropUnsound()
	}
	r.bounds = r.chunk.shape.bounds(r.bounds, r.chunk.end)
	if cells := len(r.schema) + r.trailing; !r.asItLies(cells) && !r.asItLies(cells+1) {
		fault = cmp.Or(r.regularise(), fault)
	}
	if err := r.eachBatch(push, func(b *column.Builder, position int) *column.Vector { return r.readColumn(b, r.rest.bounds[position:]) }); err != nil {
		return err
	}
	return fault
}

// eachBatch pushes the rows of the grid, with the columns that read gives for the current batch.
func (r *reader) eachBatch(push func(*column.Batch) error, read func(b *column.Builder, position int) *column.Vector) error {
	r.buffers[0] = r.chunk.buffer[:cap(r.chunk.buffer)]
	for r.rest.rows > 0 {
		r.batch.Len = min(r.rest.rows, r.env.Settings.BatchRows)
		for i, position := range r.columns {
			r.batch.Columns[i] = read(&r.builders[i], position)
		}
		if err := push(&r.batch); err != nil {
			return err
		}
		r.rest.bounds, r.rest.rows = r.rest.bounds[r.batch.Len*r.rest.stride:], r.rest.rows-r.batch.Len
	}
	return nil
}

// asItLies takes the separators for the grid, if every row has stride of them and none is empty.
// That is one for each cell, and one more where lines end in CRLF.
func (r *reader) asItLies(stride int) bool {
	shape, width := &r.chunk.shape, len(r.schema)+r.trailing
	rows := (len(r.bounds) - 1) / stride
	if rows*stride != len(r.bounds)-1 || shape.rowEnds.Count(r.chunk.end-margin) != rows*(1+stride-width) {
		return false
	}
	for at := 0; at < rows*stride; at += stride {
		end := r.bounds[at+width]
		if !shape.endsRow(end) || int(end-r.bounds[at]) == width || stride > width && !isCRLF(r.chunk.buffer, int(end)) {
			return false
		}
	}
	for end := width; r.trailing > 0 && end < len(r.bounds); end += stride {
		if r.bounds[end] != r.bounds[end-1]+1 {
			return false
		}
	}
	r.rest = grid{r.bounds, stride, rows}
	return true
}

// regularise makes a grid of any chunk, up to its first row of the wrong width.
func (r *reader) regularise() (ragged error) {
	width := len(r.schema)
	r.regularly = r.regularly[:0]
	for row := range r.chunk.shape.rows(r.chunk.buffer[:r.chunk.end], r.bounds) {
		fitting := fits(r.chunk.buffer, row, width, r.trailing)
		empty := isEmptyRow(row) || !fitting && filledCells(r.chunk.buffer, row) == 0
		switch {
		case empty && !r.options.KeepEmptyRows && (width > 1 || len(row) > 2+r.trailing):
			r.skipped.Add(1)
		case fitting:
			r.regularly = append(r.regularly, row[:width+1]...)
		case empty:
			for i := range width + 1 {
				r.regularly = append(r.regularly, uint32(simd.CellPadding+i))
			}
		case r.options.BadRows == nil && !r.surveying:
			ragged = r.raggedError(row)
		}
		if ragged != nil {
			break
		}
	}
	r.rest = grid{r.regularly, width + 1, len(r.regularly) / (width + 1)}
	return ragged
}

func (r *reader) raggedError(row []uint32) error {
	others := fmt.Sprintf("the header has %d", len(r.schema))
	switch {
	case r.options.NoHeader:
		others = fmt.Sprintf("the first row has %d", len(r.schema))
	case r.trailing > 0:
		others = fmt.Sprintf("the others have %d and then a delimiter", len(r.schema))
	case r.headerTrails:
		others += " and then a delimiter, which the others lack"
	}
	err := diag.Errorf(diag.DataError, "the row has %s, and %s: %s", diag.Count(int64(len(row)-1), "cell"), others,
		diag.Quote(string(r.chunk.buffer[row[0]+1:row[len(row)-1]]))).At(r.placeOf(row[0] + 1))
	var hints []diag.Text
	if r.escapesQuotes(r.chunk.buffer[row[0]+1 : row[len(row)-1]]) {
		hints = append(hints, backslashHint)
	}
	if r.mayBeTitled {
		hints = append(hints, titleHint)
	}
	if len(r.schema) == 1 {
		hints = append(hints, diag.Textf("if the cells hold %q, pass another %v", r.dialect.delimiter, opt.Delimiter))
	} else if len(row)-1 > len(r.schema) {
		hints = append(hints, diag.Textf("a cell that holds %q must be in quotes", r.dialect.delimiter))
	}
	return err.Hintf("%s", diag.Clauses(append(hints, "to set such rows aside, "+opt.BadRows.Pass("FILE"))...))
}

// placeOf counts lines from the latest place, so that locating every row costs one pass over the chunk.
func (r *reader) placeOf(offset uint32) diag.Place {
	from, to := r.chunk.located.offset, int64(max(offset, margin))
	lines := int64(countLines(r.chunk.buffer[min(from, to):max(from, to)]))
	r.chunk.located = position{to, r.chunk.located.line + int64(cmp.Compare(to, from))*lines}
	return r.place(r.chunk.located.line)
}

// Locate implements column.Origin for the current batch.
func (r *reader) Locate(row int) diag.Place { return r.placeOf(r.rest.bounds[row*r.rest.stride] + 1) }

func (r *reader) readColumn(b *column.Builder, bounds []uint32) *column.Vector {
	v := b.Start(column.Of(column.Text), r.batch.Len)
	v.Buffers = r.buffers[:]
	views, text, stride := v.Views(), r.buffers[0], r.rest.stride
	empty, quoted := simd.CellViews(views, text, bounds, stride, r.dialect.quote)
	if empty {
		valid := b.Validity()
		for w := range valid {
			var word uint64
			for i, view := range views[w*64 : min(w*64+64, len(views))] {
				word |= uint64(min(view.Len(), 1)) << (i & 63)
			}
			valid[w] = word
		}
	}
	if quoted && r.dialect.quoting {
		for i := range views {
			if byte(views[i].Head>>32) == r.dialect.quote {
				start := bounds[i*stride] + 1
				views[i] = column.ViewOf(r.chunk.shape.unquote(text[start:bounds[i*stride+1]]), 0, int(start+1))
				if views[i].Len() == 0 && r.options.Literal != nil {
					b.SetNull(i)
				}
			}
		}
	}
	for _, token := range r.nulls {
		head := column.ViewOf(token, 0, 0).Head
		for i := range views {
			if views[i].Head == head && bytes.Equal(views[i].Bytes(v.Buffers), token) {
				b.SetNull(i)
			}
		}
	}
	return v
}
