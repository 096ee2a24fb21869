package csv

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

// maxChunk bounds a row, and keeps offsets within the 31 bits of a view.
const maxChunk = 1 << 30

// source cuts text into chunks of whole rows. Only the quotes before a line break tell whether it ends a row, so chunks are
// cut one at a time. In a file, each has been read and scanned by then: see stretch.go.
type source struct {
	*table
	env     format.Env // at the request's pace
	columns []int
	size    int // of a chunk

	raw     inputReader
	text    io.Reader // of raw, as UTF-8
	started bool
	// stretches is nil if the text must be read in order.
	stretches *stretches
	// A survey passes over bad rows.
	surveying bool

	next     position // of the first byte of carried
	carried  []byte   // the incomplete row at the end of the latest chunk
	atEOF    bool
	skipped  atomic.Int64 // empty rows
	replaced atomic.Int64 // characters decoded as U+FFFD
}

func (t *table) Scan(request format.Request) (format.Source, error) {
	t.latest = t.newSource(request)
	return t.watch(t.latest), nil
}

func (t *table) newSource(request format.Request) *source {
	env := t.env.At(request.Pace)
	s := &source{table: t, env: env, columns: request.Columns, next: position{0, t.start.line}, size: env.Settings.MorselBytes, raw: inputReader{in: t.in, piece: t.piece}}
	if s.text = t.decoded(&s.raw); t.piece != nil {
		s.raw.offset = t.piece.from
	}
	if request.MorselRows > 0 {
		const usualCell = 8 // bytes
		s.size = min(s.size, request.MorselRows*len(t.schema)*usualCell)
	}
	return s
}

// passHeader reads what comes before the first row, whose offset is one in the decoded text.
func (s *source) passHeader() error {
	s.started, s.next.offset = true, s.start.offset
	_, err := readFull(s.text, make([]byte, s.start.offset))
	return err
}

// chunk is whole rows, at buffer[margin:end].
type chunk struct {
	buffer  []byte
	end     int
	line    int64
	shape   shape
	located position // the latest place that was asked for
}

// chunkSize returns the length of a chunk's buffer, if its rows are short.
func (s *source) chunkSize() int {
	// Empty rows that are kept point at as many bytes as there are columns.
	size := max(s.size, 2*len(s.carried), 2*len(s.schema)) + margin
	if size > 16*margin {
		size -= 2*margin + 1 // so that the whole fits a block of the size that was asked for
	}
	return size
}

// cutNext fills c with the next rows, and reports whether there were any. It reads more than most bytes only for a long row.
func (s *source) cutNext(ctx context.Context, c *chunk, most int) (bool, error) {
	if s.raw.ctx = ctx; !s.started {
		if err := s.passHeader(); err != nil {
			return false, err
		}
	}
	size := s.chunkSize()
	if err := s.reserve(c, size); err != nil {
		return false, err
	}
	c.buffer, size = append(c.buffer[:margin], s.carried...), min(size, margin+most)
	for {
		if err := s.fill(c, size); err != nil {
			return false, err
		}
		c.shape.scan(c.buffer, s.dialect)
		if took, err := s.take(c); took || err != nil {
			return err == nil, err
		}
		if c.shape.hasStray(c.buffer) {
			return false, s.quoteError(c.line, c.buffer, &c.shape)
		}
		if s.atEOF && c.shape.unclosed {
			return false, s.cutError(s.quoteError(c.line, c.buffer, &c.shape))
		}
		if s.atEOF {
			s.skipped.Add(int64(c.shape.lines))
			s.carried = nil
			return false, nil
		}
		size *= 2
		if err := s.reserve(c, size); err != nil {
			return false, s.longRowError(c, err)
		}
	}
}

// take ends c, which holds the latest text that was read and its shape, after its whole rows. It reports whether it has any.
func (s *source) take(c *chunk) (bool, error) {
	c.line, c.located = s.next.line, position{margin, s.next.line}
	if c.end = s.cut(c, s.atEOF); c.end == margin {
		return false, nil
	}
	offset := s.next.offset
	s.carried, s.next.offset = append(s.carried[:0], c.buffer[c.end:]...), offset+int64(c.end-margin)
	if s.next.line += int64(c.shape.lines - countLines(s.carried)); s.options.BadRows == nil || s.surveying {
		return true, nil
	}
	return true, s.setAside(c, offset)
}

// reserve gives c's buffer room for size bytes, a final line break and the margin.
func (s *source) reserve(c *chunk, size int) (err error) {
	if size > maxChunk {
		return diag.Errorf(diag.DataError, "a row is longer than %s", memory.FormatSize(maxChunk/2)).
			At(s.place(s.next.line))
	}
	c.buffer, err = s.env.Pool.Grow(c.buffer, size+1+margin-len(c.buffer))
	return err
}

func (s *source) longRowError(c *chunk, cause error) error {
	if !c.shape.unclosed {
		return cause
	}
	err := s.quoteError(c.line, c.buffer, &c.shape)
	err.Problem = diag.Textf("the quote that opens a cell here is not closed within %s", memory.FormatSize(int64(len(c.buffer))))
	return err
}

func (s *source) fill(c *chunk, size int) error {
	if s.atEOF {
		return nil
	}
	n, err := readFull(s.text, c.buffer[len(c.buffer):size])
	c.buffer = c.buffer[:len(c.buffer)+n]
	if err != nil {
		return err
	}
	if s.atEOF = len(c.buffer) < size; s.atEOF {
		c.buffer = endLastLine(c.buffer)
	}
	return nil
}

func endLastLine(buffer []byte) []byte {
	if last := buffer[len(buffer)-1]; len(buffer) > margin && last != '\n' && last != '\r' {
		return append(buffer, '\n')
	}
	return buffer
}

// cut returns where c's rows end.
func (s *source) cut(c *chunk, atEOF bool) int {
	end := c.shape.wholeRows(c.buffer, atEOF)
	if len(s.schema) > 1 || s.options.KeepEmptyRows {
		return end
	}
	// In a file of one column, a blank line is a null if a value follows, so those at the end wait for one.
	if values := len(bytes.TrimRight(c.buffer[margin:end], "\r\n"+string(s.dialect.delimiter))); values > 0 {
		return afterBreak(c.buffer, margin+values+bytes.IndexAny(c.buffer[margin+values:], "\r\n"))
	}
	return margin
}

// hasStray reports whether text follows a closing quote. The zeros after the buffer's end do not count.
func (s *shape) hasStray(buffer []byte) bool { return s.stray != 0 && s.stray < len(buffer) }

const backslashHint = `a backslash escapes a quote here, where CSV doubles it: have the file's writer double it, ` +
	`as Spark does with option("escape", "\""), or write Parquet`

// escapesQuotes reports whether text that does not parse has a quote after a backslash.
func (t *table) escapesQuotes(text []byte) bool {
	return t.dialect.quoting && bytes.Contains(text, []byte{'\\', t.dialect.quote})
}

// quoteError explains the stray text or the unclosed quote in buffer, whose first line has the given number.
func (t *table) quoteError(line int64, buffer []byte, s *shape) *diag.Error {
	hint := diag.Textf("if quotes in this file are ordinary characters, %v", opt.Quote.Pass("none"))
	if t.options.Literal != nil {
		hint = "if quotes in this file are ordinary characters, make quoteChar empty"
	}
	end := len(buffer)
	if s.hasStray(buffer) {
		end = s.stray
	}
	cell := afterLast(s.separators, end)
	place := t.place(line + int64(countLines(buffer[margin:cell])))
	start, _, _ := bytes.Cut(buffer[cell:], []byte{'\n'})
	problem := "the quote that opens a cell here is never closed"
	if lines := int64(countLines(buffer[cell:end])); end < len(buffer) && lines > 0 {
		problem = "the quote that opens a cell here is not closed: the next quote, on line " +
			diag.Thousands(place.Line+lines) + ", has text after it"
	} else if end < len(buffer) {
		problem = "a quoted cell has text after its closing quote"
	}
	if t.escapesQuotes(buffer[cell:end]) {
		hint = backslashHint
	}
	return diag.Errorf(diag.DataError, "%s: %s", problem, diag.Quote(string(start))).At(place).Hintf("%s", hint)
}
