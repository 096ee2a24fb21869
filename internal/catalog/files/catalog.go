// Package files opens the inputs of a run: files, folders, globs and pipes, whole or as a task's share.
package files

import (
	"context"
	"io"
	"slices"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/progress"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Catalog owns the inputs of one run. Release and CloseInputs must follow, whatever happens.
type Catalog struct {
	catalog.Resolver
	// CreateFile starts a file of bad rows, which is committed with the run's other outputs.
	CreateFile func(context.Context, *spec.Output) (io.Writer, error)

	env      exec.Env
	places   *storage.Places
	notes    *diag.Notes
	watch    *progress.Watch
	inputs   map[*spec.Scan]*storage.Input
	held     map[*storage.Input]bool // those that a table reads
	tables   []*Table
	streams  map[*spec.Stream]*catalog.Stream
	saved    []savedTable
	releases []func()
	// connections are the tables of databases, and databases has the first of each address.
	connections []*database.Table
	databases   map[string]*database.Table
	badRows     []badRows

	statistics map[*spec.Scan]*statistics
	sampler    sampler
}

// New returns an empty catalog.
func New(env exec.Env, places *storage.Places, notes *diag.Notes, watch *progress.Watch) *Catalog {
	c := &Catalog{
		env: env, places: places, notes: notes, watch: watch, inputs: map[*spec.Scan]*storage.Input{}, streams: map[*spec.Stream]*catalog.Stream{},
		statistics: map[*spec.Scan]*statistics{}, held: map[*storage.Input]bool{}, databases: map[string]*database.Table{},
	}
	c.Resolver = catalog.NewResolver(notes, c.whyMissing)
	return c
}

// OpenStream returns a program's tables as one. It keeps the rows of a stream that is opened twice.
func (c *Catalog) OpenStream(ctx context.Context, stream *spec.Stream) (_ catalog.Table, err error) {
	if opened := c.streams[stream]; opened != nil {
		return opened, opened.Keep(ctx)
	}
	c.streams[stream], err = catalog.NewStream(c.env, stream)
	return c.streams[stream], err
}

// Tables returns those of files, in the order of their opening.
func (c *Catalog) Tables() []*Table { return c.tables }

// Notes tells what the tables had to decide or skip.
func (c *Catalog) Notes() (notes []diag.Text) {
	for _, t := range c.tables {
		notes = append(notes, t.table.Notes()...)
	}
	return notes
}

// Sources returns each file or stream that the run reads.
func (c *Catalog) Sources() (sources []*spec.Scan) {
	for _, scan := range c.tables {
		if sources = append(sources, scan.spec); scan.database == nil {
			sources = append(sources, c.containerOf(scan.spec.Path))
		}
		if scan.files != nil {
			for _, f := range scan.files.files {
				sources = append(sources, c.containerOf(f.Path))
			}
		}
	}
	return sources
}

func (c *Catalog) containerOf(path string) *spec.Scan {
	container, _ := c.places.Split(path)
	return &spec.Scan{Path: container}
}

// CheckSharedTypes refuses a type declared for a column that no input has.
func (c *Catalog) CheckSharedTypes() error {
	found := map[string]bool{}
	for _, scan := range c.tables {
		for _, declared := range scan.spec.Options.Types {
			has := func(t *Table) bool { return len(t.names.Candidates(declared.Column)) > 0 }
			if found[declared.Column] = found[declared.Column] || slices.ContainsFunc(c.tables, has); !found[declared.Column] {
				return c.MissingColumn(scan, declared.Column)
			}
		}
	}
	return nil
}

// KeepInputs lets every input that has not been read be read twice.
func (c *Catalog) KeepInputs(ctx context.Context) (err error) {
	defer c.watch.Preparing("copying a stream, to read it twice", nil)()
	for _, in := range c.inputs {
		if !in.IsUsedUp() && err == nil {
			err = c.env.Store.Keep(ctx, in)
		}
	}
	for _, stream := range c.streams {
		if !stream.Begun() && err == nil {
			err = stream.Keep(ctx)
		}
	}
	return err
}

// Release frees what the tables hold in memory and in temporary files.
func (c *Catalog) Release() {
	for _, table := range c.saved {
		table.Close()
	}
	for _, stream := range c.streams {
		stream.Release()
	}
	for _, release := range c.releases {
		release()
	}
	c.saved, c.releases = nil, nil
	clear(c.streams)
}

// CloseInputs releases the inputs, which some systems require before an output can replace one.
func (c *Catalog) CloseInputs() {
	for _, in := range c.inputs {
		in.Close()
	}
	for _, table := range c.connections {
		table.Close()
	}
	clear(c.inputs)
	c.sampler.close()
	c.places.CloseArchives()
}
