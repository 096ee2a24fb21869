package files

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// filesPerSplit bounds a split of tiny files, each of which takes time to open.
const filesPerSplit = 256

// Split cuts the input of a scan that has been bound into splits of about size bytes, as they are stored. Files that a filter
// has pruned are left out. It surveys the spelling of each column that is wanted by now and gives cause for doubt.
// Every process then has the statistics that have been asked for by now, and no others.
func (c *Catalog) Split(ctx context.Context, scan *spec.Scan, size int64) (splits spec.Splits, err error) {
	tables := slices.DeleteFunc(slices.Clone(c.tables), func(t *Table) bool { return t.spec != scan })
	if len(tables) == 0 || size < 1 {
		return splits, diag.Errorf(diag.InternalError, "internal error: the input cannot be cut").In(scan.Path)
	}
	t := tables[0]
	set, cut := t.files, func(f *setFile) ([]spec.Piece, error) { return t.files.cutFile(f, size) }
	if set == nil {
		if set, err = c.setOfOne(ctx, t); err != nil {
			return splits, err
		}
		cut = func(*setFile) ([]spec.Piece, error) { return cutTable(ctx, t.input, t.table, size) }
	}
	pieces := make([][]spec.Piece, len(set.files))
	var cutting errgroup.Group
	cutting.SetLimit(set.filesAtOnce())
	for i, f := range set.files {
		if !slices.ContainsFunc(tables, func(t *Table) bool { return t.files == nil || !t.files.files[i].pruned }) {
			continue
		}
		cutting.Go(func() (err error) {
			defer diag.Recover(&err)
			if f.size > size {
				pieces[i], err = cut(f)
			}
			if len(pieces[i]) == 0 {
				pieces[i] = []spec.Piece{{Bytes: f.size}}
			}
			return err
		})
	}
	if err := cutting.Wait(); err != nil {
		return splits, err
	}
	if splits.List = pack(pieces, size); splits.List == nil {
		splits.List = []spec.Split{{}}
	}
	t.statistics.sealed = true
	splits.Known, err = set.save(t.table.Properties(), t.statistics.columns)
	return splits, err
}

// setOfOne describes a scan's one file as a set, since that is how every share is read.
func (c *Catalog) setOfOne(ctx context.Context, t *Table) (*fileSet, error) {
	if t.database != nil {
		return nil, diag.Errorf(diag.UsageError, "a cluster cannot read a database").In(t.Name()).Hintf("convert the table to Parquet first")
	} else if t.spec.Reader != nil || !c.places.IsShareable(t.spec.Path) {
		return nil, diag.Errorf(diag.UsageError, "a cluster cannot read standard input or a pipe").In(t.Name()).
			Hintf("save the rows as a file that every machine can reach")
	}
	schema := t.table.Schema()
	f := &setFile{Member: storage.Member{Path: t.spec.Path}, layout: &layout{schema: schema, own: len(schema)}}
	in, err := c.places.Open(ctx, &f.Member)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	f.size = in.Size()
	return &fileSet{env: c.env, files: []*setFile{f}}, nil
}

func (s *fileSet) cutFile(f *setFile, size int64) ([]spec.Piece, error) {
	file, err := s.openMember(s.ctx, s.env, f, func(*storage.Input) {})
	if err != nil {
		return nil, err
	}
	defer file.close()
	return cutTable(s.ctx, file.in, file.table, size)
}

func cutTable(ctx context.Context, in *storage.Input, table format.Table, size int64) ([]spec.Piece, error) {
	if cutter, ok := table.(format.Cutter); ok && !in.IsDecoded() && !in.IsStream() {
		return cutter.Cut(ctx, size)
	}
	return nil, nil
}

// pack numbers the pieces of each file, and puts those that are small together.
func pack(byFile [][]spec.Piece, size int64) (splits []spec.Split) {
	for file, pieces := range byFile {
		for _, piece := range pieces {
			if last := len(splits) - 1; last < 0 || splits[last].Bytes+piece.Bytes > size || len(splits[last].Pieces) == filesPerSplit {
				splits = append(splits, spec.Split{})
			}
			last := &splits[len(splits)-1]
			piece.File = file
			last.Pieces, last.Bytes = append(last.Pieces, piece), last.Bytes+piece.Bytes
		}
	}
	return splits
}
