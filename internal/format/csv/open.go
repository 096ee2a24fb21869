// Package csv reads and writes delimited text.
package csv

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// CSV returns the format of comma-separated files. Reading detects other delimiters.
func CSV() format.Format { return delimited("csv", ',', ".csv") }

// TSV returns the format of tab-separated files, which are quoted as CSV is.
func TSV() format.Format { return delimited("tsv", '\t', ".tsv", ".tab") }

func delimited(name string, usual byte, extensions ...string) format.Format {
	return format.Format{
		Name: name, Text: true, Extensions: extensions, Check: checkWrite, Create: creator(usual), CreateCells: cellCreator(usual),
		Open: func(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
			t := &table{env: env, in: in, options: options, usual: usual}
			return t, t.open(ctx)
		},
	}
}

// table is an opened file.
type table struct {
	env     format.Env
	in      *storage.Input
	options spec.Read
	usual   byte // the delimiter that the format implies

	dialect  dialect
	schema   column.Schema
	start    position // of the first row
	leading  int64    // empty rows before the header
	latest   *source
	rowBytes int64 // on average, in the sample
}

// position is a place at the start of a line.
type position struct{ offset, line int64 }

const (
	// sampleSize is how much of a file shows its delimiter.
	sampleSize = 16 << 10
	// maxHeader bounds the search for the end of the header, which is held outside the memory budget.
	maxHeader = 64 << 20
)

func (t *table) open(ctx context.Context) error {
	if err := checkRead(t.options); err != nil {
		return err
	}
	for size := sampleSize; ; size *= 4 {
		head, err := t.in.Peek(ctx, size)
		if err != nil {
			return err
		}
		if done, err := t.readHeader(head, len(head) < size || size >= maxHeader); done || err != nil {
			return err
		}
	}
}

func isMarker(c rune) bool { return c > 0 && c < utf8.RuneSelf && c != '\n' && c != '\r' }

func checkRead(options spec.Read) error {
	switch quote := options.Quote; {
	case options.Delimiter != 0 && !isMarker(options.Delimiter):
		return spec.Errorf(spec.UsageError, "the delimiter %q is not an ASCII character within a line", options.Delimiter)
	case quote != 0 && quote != spec.NoQuote && !isMarker(quote):
		return spec.Errorf(spec.UsageError, "the quote %q is not an ASCII character within a line", quote)
	case options.Delimiter == rune(dialectOf(options, 0).quote) && quote != spec.NoQuote:
		return spec.Errorf(spec.UsageError, "the delimiter and the quote are both %q", options.Delimiter)
	case options.SkipLines < 0:
		return spec.Errorf(spec.UsageError, "cannot skip %d lines", options.SkipLines)
	}
	return nil
}

func dialectOf(options spec.Read, delimiter byte) dialect {
	d := dialect{delimiter, '"', options.Quote != spec.NoQuote}
	if options.Quote > 0 {
		d.quote = byte(options.Quote)
	}
	return d
}

// readHeader settles the dialect, the columns and where rows start, if head is enough of the file for that.
func (t *table) readHeader(head []byte, atEOF bool) (done bool, err error) {
	if err := t.checkEncoding(head); err != nil {
		return false, err
	}
	text := bytes.TrimPrefix(head, []byte("\ufeff"))
	for range t.options.SkipLines {
		at := bytes.IndexAny(text, "\r\n")
		if at < 0 {
			text = nil
			break
		}
		text = text[afterBreak(text, at):]
	}
	best := t.detect(text, atEOF)
	skipped := len(head) - len(text)
	t.dialect, t.start = best.dialect, position{int64(skipped), int64(1 + countLines(head[:skipped]))}
	switch {
	case best.first != nil:
		t.takeHeader(best, len(text))
		return true, nil
	case !atEOF && !best.shape.hasStray(best.buffer):
		return false, nil
	case best.shape.unclosed || best.shape.hasStray(best.buffer):
		return false, quoteError(t.in.Path, t.start.line, best.buffer, &best.shape)
	}
	return false, spec.Errorf(spec.DataError, "there is no line to read the columns from").In(t.in.Path)
}

func (t *table) checkEncoding(head []byte) error {
	for _, other := range []struct{ magic, name string }{
		{"\xff\xfe", "UTF-16 text"}, {"\xfe\xff", "UTF-16 text"}, {"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"},
		{"PK\x03\x04", "a zip archive or a workbook"},
	} {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return spec.Errorf(spec.DataError, "this is %s, which Tenon does not read", other.name).In(t.in.Path).
				Hintf("save it as plain UTF-8 CSV")
		}
	}
	return nil
}

func (t *table) takeHeader(s *sample, textSize int) {
	end := afterBreak(s.buffer, int(s.first[len(s.first)-1]))
	if !t.options.NoHeader {
		t.start.offset += int64(min(end-margin, textSize))
		t.start.line += int64(countLines(s.buffer[margin:end]))
		t.leading = int64(countLines(s.buffer[margin : s.first[0]+1]))
	}
	t.rowBytes = int64(textSize/s.rows + 1)
	t.schema = make(column.Schema, len(s.first)-1)
	for i := range t.schema {
		name := s.buffer[s.first[i]+1 : s.first[i+1]]
		switch {
		case t.options.NoHeader:
			name = []byte("column" + strconv.Itoa(i+1))
		case t.dialect.quoting && len(name) > 0 && name[0] == t.dialect.quote:
			name = s.shape.unquote(name)
		}
		t.schema[i] = column.Field{Name: string(name), Type: column.Of(column.Text)}
	}
}

// sample is the start of a file, read in one dialect.
type sample struct {
	dialect dialect
	buffer  []byte
	shape   shape
	first   []uint32 // the bounds of the first row that is not empty, if the sample holds all of it
	rows    int
	misfits int // later rows of another width, and 1 for broken quoting
}

func readSample(text []byte, atEOF bool, d dialect) *sample {
	s := &sample{dialect: d, buffer: append(make([]byte, margin, len(text)+2*margin+1), text...)}
	if atEOF {
		s.buffer = endLastLine(s.buffer)
	}
	s.shape.scan(s.buffer, d)
	for row := range s.shape.rows(s.buffer, s.shape.bounds(nil, s.shape.wholeRows(s.buffer, atEOF))) {
		switch s.rows++; {
		case isEmptyRow(row):
		case s.first == nil:
			s.first = row
		case len(row) != len(s.first):
			s.misfits++
		}
	}
	if s.shape.hasStray(s.buffer) {
		s.misfits++
	}
	return s
}

// detect chooses, of the delimiters that occur in the header, one that every row agrees with, and of those the one that
// gives the most columns. The usual one wins ties.
func (t *table) detect(text []byte, atEOF bool) *sample {
	if t.options.Delimiter != 0 {
		return readSample(text, atEOF, dialectOf(t.options, byte(t.options.Delimiter)))
	}
	best := readSample(text, atEOF, dialectOf(t.options, t.usual))
	if t.options.Format == "tsv" {
		return best
	}
	for _, delimiter := range []byte(",\t;|") {
		if delimiter == t.usual || rune(delimiter) == t.options.Quote || bytes.IndexByte(text, delimiter) < 0 {
			continue
		}
		if s := readSample(text, atEOF, dialectOf(t.options, delimiter)); len(s.first) > 2 && s.beats(best) {
			best = s
		}
	}
	return best
}

func (s *sample) beats(other *sample) bool {
	if len(other.first) <= 2 {
		return true
	}
	if (s.misfits == 0) != (other.misfits == 0) {
		return s.misfits == 0
	}
	return s.misfits < other.misfits || s.misfits == other.misfits && len(s.first) > len(other.first)
}

func (t *table) Schema() column.Schema { return t.schema }

// Traits takes a stream, whose size is not known, to be large.
func (t *table) Traits() format.Traits {
	size := t.in.Size()
	if t.in.IsStream() {
		size = 1 << 30
	}
	return format.Traits{Rows: (size - t.start.offset + t.rowBytes - 1) / t.rowBytes, RowBytes: t.rowBytes}
}

func (t *table) Notes() (notes []string) {
	if t.options.Delimiter == 0 && t.dialect.delimiter != t.usual {
		notes = append(notes, fmt.Sprintf("%s: read with %q as the delimiter (to choose another, pass --delimiter)",
			t.in.Path, t.dialect.delimiter))
	}
	if t.leading > 0 {
		notes = append(notes, fmt.Sprintf("%s: skipped %s before the header", t.in.Path, spec.Count(t.leading, "empty row")))
	}
	if t.latest != nil && t.latest.skipped.Load() > 0 {
		notes = append(notes, fmt.Sprintf("%s: skipped %s (to keep them as nulls, pass --keep-empty-rows)",
			t.in.Path, spec.Count(t.latest.skipped.Load(), "empty row")))
	}
	return notes
}
