package ipc

import (
	"cmp"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
)

// dictionaries are the entries that a file has given so far.
type dictionaries struct {
	all, wanted []*stored // the file's fields, and those that are being read
	byID        map[int64]*column.Vector
	pool        *memory.Pool // nil if no limit applies
}

func newDictionaries(all, wanted []*stored, pool *memory.Pool) dictionaries {
	return dictionaries{all, wanted, map[int64]*column.Vector{}, pool}
}

func findDictionary(fields []*stored, id int64) *stored {
	for _, f := range fields {
		if f.values != nil && f.id == id {
			return f.values
		}
		if found := findDictionary(cmp.Or(f.values, f).children, id); found != nil {
			return found
		}
	}
	return nil
}

func (d dictionaries) addBlock(b block, file readAt) error {
	m, read, err := b.read(file, dictionaryMessage)
	if err != nil {
		return err
	}
	// All of a file's dictionaries are read before its batches, so a second would give the earlier ones other values.
	if d.byID[m.header.scalar(0, 8, 0)] != nil && !m.isDelta() {
		return errors.New("it replaces a dictionary, which only a stream may")
	}
	return d.add(m, read)
}

// isDelta reports whether a dictionary message adds to the entries so far.
func (m message) isDelta() bool { return m.header.scalar(2, 1, 0) != 0 }

// add takes in a dictionary message, whose buffers must last. One that no wanted field uses is passed over.
func (d dictionaries) add(m message, read readAt) error {
	id := m.header.scalar(0, 8, 0)
	b, err := d.open(m.header.object(1), m.version, read, heap{})
	if err != nil || findDictionary(d.all, id) == nil {
		return cmp.Or(err, errMetadata)
	}
	f := findDictionary(d.wanted, id)
	if f == nil {
		return nil
	}
	t, err := typeOf(f.Field, 0)
	if err != nil {
		return err
	}
	if d.pool != nil { // it may outlast the scan, so it is charged only while it is read
		const entryBytes, mostBytes = 24, 1 << 46
		cost := min(m.bodySize, mostBytes) + entryBytes*min(int64(b.rows), mostBytes)
		if err := d.pool.Charge(cost); err != nil {
			return err
		}
		defer func() { _ = d.pool.Charge(-cost) }() // giving back cannot fail
	}
	array, err := b.next(f, true)
	if err != nil {
		return err
	}
	entries, err := array.rows(t, 0, array.len)
	if earlier := d.byID[id]; err == nil && earlier != nil && m.isDelta() {
		entries = gather.Concat(t, earlier, entries)
	}
	d.byID[id] = entries
	return err
}
