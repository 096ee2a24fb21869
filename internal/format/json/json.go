// Package json reads and writes JSON Lines and JSON arrays of objects.
//
// Reading takes two passes, both parallel. The survey checks all of the text, learns the shape of its values and cuts it
// into chunks of whole rows. A scan then decodes those chunks, and need check only that they have not changed.
package json

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const (
	byteOrderMark = "\ufeff"
	// maxNotes keeps a wide file from filling the screen.
	maxNotes = 10
)

// ErrNoRows is the cause of the error for a file such as [], which is sound but has no columns to give.
var ErrNoRows = errors.New("the file has no rows")

// Lines returns the format of one object a line. It reads arrays too.
func Lines() format.Format { return withLayout(linesLayout, "jsonl", `{"`, ".jsonl", ".ndjson") }

// Array returns the format of one array of objects. It reads lines too.
func Array() format.Format { return withLayout(arrayLayout, "json", "[{", ".json") }

func withLayout(l layout, name, opening string, extensions ...string) format.Format {
	return format.Format{
		Name: name, Extensions: extensions, Text: true, Typed: true, Spelt: true, OpensByReading: true,
		Open: open, OpenPiece: openPiece, Check: checkWrite, Create: l.create,
		Recognises: func(head []byte) bool { return opensWith(head, opening) },
	}
}

// opensWith reports whether head begins with the bytes of opening, with any white space before each.
func opensWith(head []byte, opening string) bool {
	head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head) // which replaces what it cannot decode
	for _, c := range []byte(opening) {
		if head = bytes.TrimLeft(head, " \t\r\n"); len(head) == 0 || head[0] != c {
			return false
		}
		head = head[1:]
	}
	return true
}

// table is a surveyed file.
type table struct {
	env     format.Env
	in      *storage.Input
	root    shape // of the rows
	chunks  []chunk
	rows    int64
	notes   []diag.Text
	charged int64 // for the shapes

	texts     []textPlace
	spellings *format.Spellings // of texts; nil for a piece
	mutex     sync.Mutex        // guards closed
	closed    bool
}

// chunk is a span of the file that holds whole rows.
type chunk struct {
	offset, line int64
	rowsBefore   int64
	size, rows   int
	checksum     uint32
}

func open(ctx context.Context, env format.Env, in *storage.Input, options spec.Read) (format.Table, error) {
	first, err := in.Peek(ctx, 1)
	if err != nil {
		return nil, err
	}
	if format.MayBeUTF16(first) { // UTF-8 is read in place, with no copy
		in.Decode("UTF-16", func(raw io.Reader) (io.Reader, error) {
			return transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), nil
		})
	}
	if options.Records != "" && !in.IsUnwrapped {
		in.Decode("JSON", func(raw io.Reader) (io.Reader, error) { return newRecords(raw, options.Records), nil })
		in.IsUnwrapped = true
	}
	if err := env.Store.Spool(ctx, in); err != nil {
		return nil, err
	}
	t := &table{env: env, in: in}
	in.AfterClose(sync.OnceValue(t.close))
	if err := t.survey(ctx); err != nil {
		return nil, err
	}
	if len(t.root.members) == 0 {
		failure := diag.Errorf(diag.DataError, "there is no key to read the columns from").In(in.Path)
		if t.rows == 0 {
			failure.Cause = ErrNoRows
		}
		return nil, failure
	}
	if err := t.takeSpellings(ctx, options); err != nil {
		return nil, err
	}
	t.root.decide("", func(note string) { t.notes = append(t.notes, diag.Textf("%s: %s", in.Path, note)) })
	if more := len(t.notes) - maxNotes; more > 1 {
		t.notes = append(t.notes[:maxNotes], diag.Textf("%s: so are the values at %s", in.Path, diag.Count(int64(more), "other place")))
	}
	if path := recordsIn(t.Schema()); t.rows == 1 && path != "" && options.Records == "" {
		t.notes = append(t.notes, diag.Textf("%s: read as one row (if the rows are those within it, %v)", in.Path, opt.Records.Pass(diag.Quote(path))))
	}
	return t, t.glimpse(ctx)
}

// close ends the table's use of its run. Its spellings may live on, with what they know by then.
func (t *table) close() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.closed = true
	return t.env.Pool.Charge(-t.charged)
}

func (t *table) Schema() column.Schema { return t.root.decided.Fields }

func (t *table) Notes() []diag.Text { return slices.Concat(t.notes, t.spellingNotes()) }

func (t *table) Properties() format.Properties {
	// Keys take no room in a batch.
	keys := 0
	for _, name := range t.root.names {
		keys += len(name) + len(`"":`)
	}
	size := t.in.Size() / t.rows
	return format.Properties{Rows: t.rows, Exact: true, RowBytes: max(size-int64(keys), size/2, 1)}
}
