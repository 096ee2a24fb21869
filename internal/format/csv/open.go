// Package csv reads and writes delimited text.
package csv

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// CSV returns the format of comma-separated files. Reading detects other delimiters.
func CSV() format.Format { return delimited("csv", ',', ".csv") }

// TSV returns the format of tab-separated files, which are quoted as CSV is.
func TSV() format.Format { return delimited("tsv", '\t', ".tsv", ".tab") }

// Sheet is comma-separated text that has been made from a sheet, in which --skip-lines counts rows and not lines.
type Sheet struct{ *table }

// OpenSheet reads enough of such text to know its columns.
func OpenSheet(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (Sheet, error) {
	t := &table{env: env, in: in, options: options, usual: ',', isSheet: true}
	return Sheet{t}, t.open(ctx)
}

// RowsAbove returns how many rows come before the first of data.
func (s Sheet) RowsAbove() int { return s.rowsAbove }

// SkipsText reports whether rows that need not be empty come before the header.
func (s Sheet) SkipsText() bool { return s.titled || s.headLine > 1 }

func delimited(name string, usual byte, extensions ...string) format.Format {
	f := format.Format{
		Name: name, Text: true, Extensions: extensions, Check: checkWrite, Create: creator(usual), CreateCells: cellCreator(usual),
		Open: func(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
			t := &table{env: env, in: in, options: options, usual: usual}
			if options.Literal != nil {
				return literalTable{t}, t.openLiterally(ctx)
			}
			return t, t.open(ctx)
		},
	}
	f.OpenPiece = func(ctx context.Context, env format.Env, in *storage.Input, options spec.Read, p spec.Piece) (format.Table, error) {
		return openPiece(ctx, f, env, in, options, p)
	}
	return f
}

// table is an opened file.
type table struct {
	env     format.Env
	in      *storage.Input
	options spec.Read
	usual   byte   // the delimiter that the format implies
	piece   *piece // nil for the whole file

	isSheet bool

	encoding   encoding.Encoding // nil for UTF-8. A byte-order mark overrides it
	mayBeUTF16 bool
	markedUTF8 bool
	anyBytes   bool // pass, whether or not they are UTF-8

	dialect   dialect
	nulls     [][]byte
	schema    column.Schema
	trailing  int      // see layout
	start     position // of the first row
	rowsAbove int      // the first row
	leading   int64    // lines before the header, but for those that were to be skipped
	latest    *source
	rowBytes  int64 // on average, in the sample

	// The text of the sample, and the number of its first line.
	head        []byte
	headLine    int64
	headIsWhole bool

	hasSepLine, titled bool
	headerTrails       bool      // a delimiter ends the header alone
	mayBeTitled        bool      // the header does not look like one
	rival              byte      // see sample
	doubt              diag.Text // see headerDoubt

	spellings *format.Spellings             // nil if it is read literally
	watched   atomic.Pointer[watchedSource] // the latest scan, if it is of a stream

	mutex   sync.Mutex // guards what follows, and whether the input is a stream
	bad     badRows
	windows []window // the first is of the head
	closed  bool
}

// position is a place at the start of a line of the decoded text.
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
	for _, token := range t.options.Nulls {
		t.nulls = append(t.nulls, []byte(token))
	}
	for size := sampleSize; ; size *= 4 {
		head, isWhole, err := t.peek(ctx, size)
		if err != nil {
			return err
		}
		s, err := t.readHeader(head, isWhole || size >= maxHeader)
		if err != nil {
			return err
		}
		if s != nil {
			return t.takeSpellings(ctx, s, isWhole)
		}
		if err := t.checkLongHeader(ctx); err != nil {
			return err
		}
	}
}

// peek returns the text of the file's first bytes, and whether that is all of it.
func (t *table) peek(ctx context.Context, size int) (text []byte, isWhole bool, err error) {
	raw, err := t.in.Peek(ctx, size)
	if err != nil {
		return nil, false, err
	}
	if bytes.HasPrefix(raw, []byte("PK\x03\x04")) {
		return nil, false, diag.Errorf(diag.DataError, "this is a zip archive or a workbook, and not delimited text").In(t.in.Path).
			Hintf("unpack it, or name its format with %v", opt.From)
	}
	if err := t.chooseEncoding(raw); err != nil {
		return nil, false, err
	}
	text, err = io.ReadAll(t.decoded(bytes.NewReader(raw)))
	return text, len(raw) < size, err
}

func isMarker(c rune) bool { return c > 0 && c < utf8.RuneSelf && c != '\n' && c != '\r' }

func checkRead(options spec.Read) error {
	switch quote := options.Quote; {
	case options.Delimiter != 0 && !isMarker(options.Delimiter):
		return diag.Errorf(diag.UsageError, "the delimiter %q is not an ASCII character within a line", options.Delimiter)
	case quote != 0 && quote != spec.NoQuote && !isMarker(quote):
		return diag.Errorf(diag.UsageError, "the quote %q is not an ASCII character within a line", quote)
	case options.Delimiter == rune(dialectOf(options, 0).quote) && quote != spec.NoQuote:
		return diag.Errorf(diag.UsageError, "the delimiter and the quote are both %q", options.Delimiter)
	case options.SkipLines < 0:
		return diag.Errorf(diag.UsageError, "cannot skip %d lines", options.SkipLines)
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

// readHeader settles the dialect, the columns and where rows start. It returns nil if head is too little of the file for that.
func (t *table) readHeader(head []byte, atEOF bool) (*sample, error) {
	text, skip, declared := bytes.TrimPrefix(head, []byte(byteOrderMark)), t.options.SkipLines, byte(t.options.Delimiter)
	if found := sepLine.FindSubmatch(text); found != nil && !t.isSheet && rune(found[1][0]) != t.options.Quote {
		skip, declared, t.hasSepLine = max(skip, 1), cmp.Or(declared, found[1][0]), true
	}
	for range skip {
		at := bytes.IndexAny(text, "\r\n")
		if at < 0 {
			text = nil
			break
		}
		text = text[afterBreak(text, at):]
	}
	best := t.detect(text, atEOF, declared)
	skipped := len(head) - len(text)
	t.dialect, t.start = best.dialect, position{int64(skipped), int64(1 + countLines(head[:skipped]))}
	t.head, t.headLine, t.headIsWhole = text, t.start.line, atEOF
	end := max(bytes.IndexAny(text, "\r\n"), 0) // of the first line, if broken quoting hides the header's
	if best.first != nil {
		end = int(best.first[len(best.first)-1]) - margin
	}
	if err := t.checkHeaderBytes(head[:skipped+end]); err != nil {
		return nil, err
	}
	switch {
	case best.doubt != "":
		return nil, t.preambleError(best)
	case best.first != nil:
		if err := cmp.Or(t.env.CheckColumns(t.in.Path, len(best.first)-1), t.checkTitle(best, declared)); err != nil {
			return nil, err
		}
		t.rival, t.doubt = best.rival, diag.Plain(t.headerDoubt(best))
		t.takeHeader(best, len(text))
		return best, nil
	case !atEOF && !best.shape.hasStray(best.buffer):
		return nil, nil
	case best.shape.unclosed || best.shape.hasStray(best.buffer):
		err := t.quoteError(t.start.line, best.buffer, &best.shape)
		return nil, err.Hintf("%s; %s", titleHint, err.Hint)
	}
	return nil, diag.Errorf(diag.DataError, "there is no line to read the columns from").In(t.in.Path)
}

var titleHint = diag.Textf("if the file begins with a title, %v", opt.SkipLines.Pass())

func (t *table) takeHeader(s *sample, textSize int) {
	whole := s.rows[s.header]
	end := afterBreak(s.buffer, int(whole[len(whole)-1]))
	t.trailing, t.headerTrails, t.rowsAbove = s.trailing, len(whole) > len(s.first), int(t.headLine-1)
	if !t.options.NoHeader {
		t.rowsAbove += s.header + 1
		t.start.offset += int64(min(end-margin, textSize))
		t.start.line += int64(countLines(s.buffer[margin:end]))
		t.leading, t.titled = int64(countLines(s.buffer[margin:s.first[0]+1])), s.titled
	}
	t.rowBytes = int64(textSize/len(s.rows) + 1)
	t.mayBeTitled = len(s.later) <= s.misfits || filledCells(s.buffer, s.first) == 1
	t.schema = make(column.Schema, len(s.first)-1)
	for i := range t.schema {
		t.schema[i] = column.Field{Name: "column" + strconv.Itoa(i+1), Type: column.Of(column.Text)}
		if !t.options.NoHeader {
			t.schema[i].Name = string(s.cell(s.first, i))
		}
	}
}

func (t *table) Schema() column.Schema { return t.schema }

func (t *table) Properties() format.Properties {
	size := max(t.in.LikelySize()-t.start.offset, 0)
	return format.Properties{Rows: (size + t.rowBytes - 1) / t.rowBytes, RowBytes: t.rowBytes}
}

func (t *table) Notes() (notes []diag.Text) {
	note := func(happened bool, format string, args ...any) {
		if happened {
			notes = append(notes, diag.Textf("%s: %s", t.in.Path, diag.Textf(format, args...)))
		}
	}
	var skipped, replaced int64
	if t.latest != nil {
		skipped, replaced = t.latest.skipped.Load(), t.latest.replaced.Load()
	}
	note(replaced > 0, "has %s read as U+FFFD, which stands for what cannot be decoded (check %v)", t.rowCount(replaced, "character"), opt.Encoding)
	note(t.hasSepLine, "skipped the sep= line, and read with %q as the delimiter", t.dialect.delimiter)
	note(t.rival != 0, "read with %q as the delimiter, though %q fits too (to choose, %v)", t.dialect.delimiter, t.rival, opt.Delimiter.Pass())
	note(t.rival == 0 && !t.hasSepLine && t.options.Delimiter == 0 && t.dialect.delimiter != t.usual,
		"read with %q as the delimiter (to choose another, %v)", t.dialect.delimiter, opt.Delimiter.Pass())
	note(t.lacksTabs(), "read as one column, since TSV has tabs (to part it at another delimiter, %v)", opt.Delimiter.Pass())
	note(t.doubt != "", "%s (%s)", t.doubt, titleRemedy)
	note(t.titled, "skipped a title, in the %s before the header (to choose the header, %v)", diag.Count(t.leading, "line"), opt.SkipLines.Pass())
	note(!t.titled && t.leading > 0, "skipped %s before the header", diag.Count(t.leading, "empty row"))
	note(skipped > 0, "skipped %s (to keep them as nulls, %v)", t.rowCount(skipped, "empty row"), opt.KeepEmptyRows.Pass())
	if t.options.BadRows != nil {
		note(t.bad.rows > 0, "wrote %s of the wrong width to %s", t.rowCount(t.bad.rows, "row"), t.options.BadRows.Path)
	}
	return append(notes, t.spellingNotes()...)
}
