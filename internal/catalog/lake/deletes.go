package lake

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

// deleteFile is one of Iceberg's, which is read when it is first needed.
type deleteFile struct {
	sequence int64
	// columns are the numbers of those by whose values rows are deleted. With none, they are deleted by their positions.
	columns []int32
	load    func() (*deleted, error)
}

// deleted is the positions of some rows, by their file's path in the log, or else the keys of their values.
type deleted struct {
	positions map[string]*roaring64.Bitmap
	keys      map[string]bool
}

func (t *Table) newDeleteFile(path string, e *entry) *deleteFile {
	d, file := &deleteFile{sequence: *e.Sequence}, e.File
	if file.Content == equalityDeletes {
		d.columns = append([]int32{}, file.EqualityIDs...)
	}
	d.load = sync.OnceValues(func() (*deleted, error) {
		found := &deleted{positions: map[string]*roaring64.Bitmap{}, keys: map[string]bool{}}
		switch {
		case d.columns != nil:
			return found, t.readKeys(found, path, d.columns)
		case strings.EqualFold(file.Format, "puffin"):
			found.positions[file.Referenced] = roaring64.New()
			return found, t.readVector(found.positions[file.Referenced], path, file.Offset, file.Length)
		}
		return found, t.readPositions(found, path)
	})
	return d
}

// readVector reads a length, a magic number, a bitmap, and a checksum of those two.
func (t *Table) readVector(positions *roaring64.Bitmap, path string, offset, length int64) error {
	const magic = "\xd1\xd3\x39\x64"
	blob, err := t.readRange(path, offset, max(length, 0))
	if err != nil {
		return err
	}
	end := len(blob) - 4
	if end < 16 || string(blob[4:8]) != magic || crc32.ChecksumIEEE(blob[4:end]) != binary.BigEndian.Uint32(blob[end:]) || positions.UnmarshalBinary(blob[8:end]) != nil {
		return t.damaged(path, "a deletion vector is not what was written")
	}
	return nil
}

func (t *Table) readPositions(found *deleted, path string) error {
	return t.readBatches(path, func(table format.Table) (format.Table, []int, error) {
		fields := []field{{Field: column.Field{Type: column.Of(column.String)}, names: []string{"file_path"}}, {Field: column.Field{Type: column.Of(column.Int64)}, names: []string{"pos"}}}
		shaped, err := (&Table{reader: t.reader, fields: fields}).Shape(&File{Path: path}, table)
		return shaped, []int{0, 1}, err
	}, func(batch *column.Batch) error {
		if batch.Columns[0].NullCount()+batch.Columns[1].NullCount() > 0 {
			return t.damaged(path, "a delete has no file or no position")
		}
		for row := range batch.Len {
			paths, i := batch.Columns[0].Entry(row)
			positions, j := batch.Columns[1].Entry(row)
			if found.positions[string(paths.Bytes(i))] == nil {
				found.positions[string(paths.Bytes(i))] = roaring64.New()
			}
			found.positions[string(paths.Bytes(i))].Add(uint64(positions.Int(j)))
		}
		return nil
	})
}

// positionsOf returns those of the columns that have some numbers.
func (t *Table) positionsOf(ids []int32) (positions []int, _ error) {
	for _, id := range ids {
		positions = append(positions, slices.IndexFunc(t.fields, func(f field) bool { return f.id == id && !f.Type.Kind.IsNested() }))
	}
	if positions == nil || slices.Contains(positions, -1) {
		return nil, t.lacks("equality deletes by a member of a struct, or by a column that has been dropped")
	}
	return column.Ascending(positions), nil
}

func appendKey(dst []byte, columns []*column.Vector, row int) []byte {
	for _, v := range columns {
		if v.IsNull(row) {
			dst = append(dst, 0)
			continue
		}
		start := len(dst)
		dst = column.AppendText(append(dst, 1), v, row)
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(dst)-start))
	}
	return dst
}

func (t *Table) readKeys(found *deleted, path string, ids []int32) error {
	const entryBytes = 48
	columns, err := t.positionsOf(ids)
	if err != nil {
		return err
	}
	return t.readBatches(path, func(table format.Table) (format.Table, []int, error) {
		shaped, err := t.Shape(&File{Path: path}, table)
		return shaped, columns, err
	}, func(batch *column.Batch) error {
		var size int64
		for row := range batch.Len {
			key := appendKey(nil, batch.Columns, row)
			found.keys[string(key)], size = true, size+int64(len(key))+entryBytes
		}
		err := t.env.Pool.Charge(size)
		if err == nil {
			t.charged.Add(size)
		}
		return err
	})
}

// sifter drops a file's deleted rows. It is shared by the file's readers.
type sifter struct {
	positions *roaring64.Bitmap
	byValues  []valueDeletes
}

// valueDeletes is those by one set of columns.
type valueDeletes struct {
	columns []int
	keys    []map[string]bool
}

func (t *Table) sifterOf(f *File) (*sifter, error) {
	s := &sifter{positions: roaring64.New()}
	for _, d := range f.deletes {
		found, err := d.load()
		if err != nil {
			return nil, err
		} else if own := found.positions[f.logged]; own != nil {
			s.positions.Or(own)
		}
		if d.columns == nil {
			continue
		}
		columns, _ := t.positionsOf(d.columns) // as the load did
		at := slices.IndexFunc(s.byValues, func(other valueDeletes) bool { return slices.Equal(other.columns, columns) })
		if at < 0 {
			at, s.byValues = len(s.byValues), append(s.byValues, valueDeletes{columns: columns})
		}
		s.byValues[at].keys = append(s.byValues[at].keys, found.keys)
	}
	return s, nil
}

// appendKept takes a batch that has some of the table's columns, and the position of its first row in the file.
func (s *sifter) appendKept(kept []uint32, batch *column.Batch, columns []int, first int64) []uint32 {
	for row := range batch.Len {
		if !s.positions.Contains(uint64(first) + uint64(row)) {
			kept = append(kept, uint32(row))
		}
	}
	var key []byte
	for _, d := range s.byValues {
		cells := column.Pick(nil, batch.Columns, column.Within(columns, d.columns))
		kept = slices.DeleteFunc(kept, func(row uint32) bool {
			key = appendKey(key[:0], cells, int(row))
			return slices.ContainsFunc(d.keys, func(keys map[string]bool) bool { return keys[string(key)] })
		})
	}
	return kept
}
