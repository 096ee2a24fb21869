package files

import (
	"bytes"
	"context"
	"encoding/gob"
	"maps"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// knownSet is spec.Splits.Known. It is a gob, which keeps names that are not UTF-8, and of a spelling keeps the plain fields.
type knownSet struct {
	Layouts    []knownLayout
	Files      []knownFile
	Properties format.Properties
	Statistics map[int]catalog.ColumnStatistics
	// Lake, if not empty, names the state of the table that lists the files, in their place.
	Lake string
}

type knownLayout struct {
	Schema   column.Schema
	Own      int
	Readings map[int]column.Reading
}

type knownFile struct {
	Member storage.SavedMember
	Layout int
}

func (s *fileSet) save(properties format.Properties, statistics map[int]catalog.ColumnStatistics) ([]byte, error) {
	known := knownSet{Properties: properties, Statistics: statistics}
	positions := map[*layout]int{}
	listed := s.files
	if s.lake != nil {
		known.Lake, listed = s.lake.Pinned, nil
	}
	for _, f := range listed {
		position, seen := positions[f.layout]
		if !seen {
			readings, err := f.layout.settleDoubts()
			if err != nil {
				return nil, err
			}
			position, known.Layouts = len(positions), append(known.Layouts, knownLayout{f.layout.schema, f.layout.own, readings})
			positions[f.layout] = position
		}
		known.Files = append(known.Files, knownFile{f.Save(), position})
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(known)
	return encoded.Bytes(), err
}

// settleDoubts surveys once what every task would otherwise have to. A task that meets a doubt of which the first rows gave
// no sign still surveys the whole input, and so comes to the same reading.
func (l *layout) settleDoubts() (readings map[int]column.Reading, err error) {
	readings = map[int]column.Reading{}
	for i, t := range l.schema[:l.own].Flats() {
		if spelling := t.Spelling; spelling != nil && spelling.Doubted && spelling.Wanted() && err == nil {
			readings[i], err = spelling.Settle()
		}
	}
	return readings, err
}

// openShare returns a set whose files are a share's pieces. It opens none of them.
func (c *Catalog) openShare(ctx context.Context, t *Table) error {
	scan := t.spec
	var known knownSet
	if err := gob.NewDecoder(bytes.NewReader(scan.Share.Known)).Decode(&known); err != nil {
		return diag.Errorf(diag.InternalError, "internal error: the share of the input is damaged: %v", err).In(storage.Shown(scan.Path))
	}
	s, err := c.restore(ctx, t, &known)
	if err != nil {
		return err
	}
	t.files, t.table = s, setPart{s, known.Properties}
	t.statistics.columns, t.statistics.sealed = known.Statistics, true
	t.ReadOnly(scan.Share.Pieces)
	return c.adopt(ctx, scan, s)
}

func (c *Catalog) restore(ctx context.Context, t *Table, known *knownSet) (*fileSet, error) {
	if known.Lake != "" {
		pinned, err := c.findPath(ctx, known.Lake, spec.Read{})
		if err != nil {
			return nil, err
		}
		return c.openLake(ctx, t, pinned.lake)
	}
	s := c.newFileSet(ctx, t)
	layouts := make([]*layout, len(known.Layouts))
	for i, l := range known.Layouts {
		layouts[i] = &layout{schema: l.Schema, own: l.Own, readings: map[int]column.Reading{}}
		maps.Copy(layouts[i].readings, l.Readings)
		s.shareSpellings(layouts[i])
	}
	for _, f := range known.Files {
		s.files = append(s.files, &setFile{Member: f.Member.Restore(), layout: layouts[f.Layout], size: f.Member.Size})
	}
	s.matchColumns()
	s.whole = s.files
	for _, f := range s.whole {
		f.keys = f.keysBeside(f.layout.schema[:f.layout.own])
	}
	return s, nil
}

// setPart has the properties of the whole input, so that every task arrives at the same plan.
type setPart struct {
	*fileSet
	properties format.Properties
}

func (s setPart) Properties() format.Properties { return s.properties }

// ReadOnly makes later runs give the rows of some pieces. The table must have been opened from a share.
func (t *Table) ReadOnly(pieces []spec.Piece) {
	s := t.files
	s.files = nil
	for _, piece := range pieces {
		f := *s.whole[piece.File]
		if piece.To > 0 {
			f.piece, f.size = &piece, piece.Bytes
		}
		s.files = append(s.files, &f)
	}
}
