// Package output writes the outputs of a run, and makes all of them appear or none.
package output

import (
	"cmp"
	"context"
	"io"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Set owns the outputs of one run. Release and Discard must follow, whatever happens.
type Set struct {
	env     exec.Env
	places  *storage.Places
	notes   *diag.Notes
	inputs  *files.Catalog
	outputs []*Output
	books   []*workbook
}

// New returns an empty set. The inputs' files of bad rows will be among its outputs.
func New(env exec.Env, places *storage.Places, notes *diag.Notes, inputs *files.Catalog) *Set {
	s := &Set{env: env, places: places, notes: notes, inputs: inputs}
	inputs.CreateFile = s.AddFile
	return s
}

// Rows describes what an output will get.
type Rows struct {
	catalog.Relation
	Order []key.SortKey
	// Cells says that the batches are of format.CellSchema.
	Cells bool
	// IsResult says that they are the query's own rows. Only those may replace an input.
	IsResult bool
	// ResolveKeys finds the columns by which a folder shares the rows among its files.
	ResolveKeys func(names []string) ([]int, error)
}

// Outputs returns the outputs in the order of their adding.
func (s *Set) Outputs() []*Output { return s.outputs }

// AddFile adds an output that the caller writes itself.
func (s *Set) AddFile(ctx context.Context, output *spec.Output) (io.Writer, error) {
	out := &Output{set: s, spec: output, done: true}
	if err := s.add(ctx, out); err != nil {
		return nil, err
	}
	return out.file, nil
}

// Add adds an output of some rows.
func (s *Set) Add(ctx context.Context, output *spec.Output, rows Rows) (*Output, error) {
	out, err := s.Check(output, rows)
	if err != nil {
		return nil, err
	}
	return out, s.add(ctx, out)
}

func (s *Set) add(ctx context.Context, out *Output) error {
	if err := out.create(ctx); err != nil {
		return err
	}
	earlier := s.outputs
	s.outputs = append(s.outputs, out)
	return out.checkApart(earlier)
}

// CheckSparesInputs refuses an output that may not replace the input that it names. Run does so too.
func (s *Set) CheckSparesInputs() error {
	for _, out := range s.outputs {
		if err := out.checkSparesInputs(); err != nil {
			return err
		}
	}
	return nil
}

// OutlastPipes makes the run go on when an output's reader has gone, if it must finish or would lose another output.
func (s *Set) OutlastPipes(mustFinish bool) {
	for _, out := range s.outputs {
		for _, file := range out.files() {
			file.OutlastPipe = len(s.outputs) > 1 || mustFinish
		}
	}
}

// Commit puts every output in its place.
func (s *Set) Commit(ctx context.Context) (err error) {
	defer diag.MarkFlowing(&err)
	if err := s.inputs.WriteBadRows(); err != nil {
		return err
	}
	var all []*storage.Output
	for _, book := range s.books {
		err := cmp.Or(book.Write(book.file), book.checkUnchanged(ctx, s.places))
		if book.release(); err != nil {
			return err
		}
		all = append(all, book.file)
	}
	for _, out := range s.outputs {
		if out.spec.Attempt == nil {
			all = append(all, out.files()...)
		} else if err := out.handOver(); err != nil {
			return err
		}
	}
	return storage.Commit(ctx, all...)
}

// Release frees the rows that folders hold.
func (s *Set) Release() {
	for _, out := range s.outputs {
		if out.folder != nil && out.folder.sort != nil {
			out.folder.sort.Release()
		}
	}
}

// Discard deletes the outputs that were not committed.
func (s *Set) Discard() {
	for _, book := range s.books {
		book.release()
		book.file.Discard()
	}
	for _, out := range s.outputs {
		for _, file := range out.files() {
			file.Discard()
		}
	}
}
