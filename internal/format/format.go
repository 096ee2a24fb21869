// Package format declares what a file format provides. Its subpackages turn bytes into batches and back.
package format

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Env is what a run lends to readers and writers. Settings has its defaults filled in.
type Env struct {
	Pool     *memory.Pool
	Store    *storage.Store
	Settings spec.Settings
	// Device is nil unless the run uses the GPU.
	Device *cuda.Device
	// Spilled counts the bytes written to temporary files for lack of memory.
	Spilled *atomic.Int64
}

// SendsTests reports whether operators may send filters that have a Test. A device is better off with full batches.
func (e Env) SendsTests() bool { return !e.Settings.NoOptimizer && e.Device == nil }

// Close frees all the memory that the run took, once its work has ended. It may be called again.
func (e Env) Close() {
	if e.Pool.Close(); e.Device != nil {
		_ = e.Device.Close() // a run that succeeds has closed it, and heard of any failure
	}
}

// Format is one way of keeping a table in a file.
type Format struct {
	Name       string
	Extensions []string
	// Recognises, if not nil, reports whether a file that begins with head, which is up to 64 bytes, is surely of the format.
	Recognises func(head []byte) bool
	// Text formats may be compressed as a whole, and must be readable as a stream.
	Text bool
	// Typed formats store types, so a text column must be given one before it is written.
	Typed bool
	// ReadsText says that a typed format nonetheless gives untyped text when it is read.
	ReadsText bool
	// ShowsPlaces formats are for people, so text such as 19.90 becomes a decimal, which keeps its places, and not a float.
	ShowsPlaces bool
	// KeepsExact formats make decimals, and not floats, of text that is known to be exact numbers.
	KeepsExact bool
	// Spelt says that its strings are read for their values as untyped text is, though it has nulls of its own.
	Spelt bool
	// OpensByReading formats read all of a file to learn its columns.
	OpensByReading bool
	// Grouped formats encode many rows at once. Each Encode call gets one whole group.
	Grouped bool
	// PlainNames formats allow only ASCII letters, digits and _ in a name, so a transpose that ends in one makes its names safe.
	PlainNames bool

	// Open reads enough of an input to know its columns.
	Open func(ctx context.Context, env Env, in *storage.Input, options spec.Read) (Table, error)
	// OpenPiece opens some of an input's rows, if the format's tables are Cutters. The table's Properties mean nothing.
	OpenPiece func(ctx context.Context, env Env, in *storage.Input, options spec.Read, piece spec.Piece) (Table, error)
	// Check refuses options or columns that cannot be written, before any work is done.
	Check func(schema column.Schema, options spec.Write) error
	// Create starts a file, whose rows will come in the given order. Nothing reaches out before the first Write or Close.
	Create func(env Env, out io.Writer, schema column.Schema, order []key.SortKey, options spec.Write) Writer
	// CreateCells, if not nil, starts a file whose batches will be of CellSchema.
	CreateCells func(env Env, out io.Writer, options spec.Write) Writer
}

// Table is an opened input.
type Table interface {
	Schema() column.Schema
	Properties() Properties
	// Scan returns the rows. A stream can be scanned once.
	Scan(request Request) (Source, error)
	// Notes tells what had to be decided or skipped, up to the end of the latest scan.
	Notes() []diag.Text
}

// Identified is a table whose columns have the numbers that Iceberg and Delta Lake know them by.
type Identified interface{ FieldIDs() []FieldID }

// FieldID is the number of a column or a member, or 0, and those of the fields of its type.
type FieldID struct {
	ID     int32
	Fields []FieldID
}

// Properties is what is known of a table's rows before they are read.
type Properties struct {
	Rows, RowBytes int64
	Exact          bool // Rows is no estimate
	Order          []key.SortKey
	// Span is the range of the first column of Order, as far as that is known.
	Span Bound
}

// Request says what is wanted of some rows.
type Request struct {
	// Columns are the positions of the columns, ascending.
	Columns []int
	// MorselRows, if not 0, asks for morsels of about this size at most, because each row will be costly.
	MorselRows int
	// Pace is that of the plan, which may make the rows wider than they are read. Only a table heeds it.
	Pace Pace
	// Filters let rows be left out.
	Filters Filters
}

// Bound is a range of a column's values, ends included, as the keys of an ascending key.Order. A nil end is open.
type Bound struct {
	Column    int
	Low, High []byte
}

// With returns the request for an input that has other columns, and so other filters.
func (r Request) With(columns []int, filters ...Filter) Request {
	r.Columns, r.Filters = columns, filters
	return r
}

// Source is rows, cut into morsels that workers can read independently.
type Source interface {
	// Reader returns the state of one worker.
	Reader() Reader
}

// Holder is a source that holds memory between claims.
type Holder interface {
	// Abandon frees that, once every reader has been closed.
	Abandon()
}

// Reader claims morsels and reads them.
type Reader interface {
	// Claim takes the next morsel, or reports that none is left. Only one of a source's readers claims at a time.
	Claim(ctx context.Context) (bool, error)
	// Read passes the claimed morsel to push, in batches that are not empty.
	Read(push func(*column.Batch) error) error
	Close()
}

// Writer writes one file. Its encoders work in parallel, and it puts their parts together.
type Writer interface {
	// Encoder returns the state of one worker.
	Encoder() Encoder
	// Write takes the parts in row order, one at a time.
	Write(part *Part) error
	// Close ends the file.
	Close() error
}

// Encoder turns rows into bytes.
type Encoder interface {
	// Encode appends batches to part.
	Encode(part *Part, batches ...*column.Batch) error
	Close()
}

// Part is a run of encoded rows.
type Part struct {
	Bytes []byte // from the pool
	Meta  any    // what the format's writer must know of them
}
