package parquet

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
)

const (
	// batchEntries is where a batch of long lists is cut short.
	batchEntries = 1 << 18
	// skipStep is how many entries are decoded at a time to be thrown away.
	skipStep = 4096
	// entryBytes is about what an entry takes in a vector.
	entryBytes = 16
)

var errLongCell = unsupported(fmt.Sprintf("a cell takes more than %d MiB", format.MaxCellBytes>>20))

// entryLevels are the levels of a run of entries. repetition is nil where nothing is repeated.
type entryLevels struct{ repetition, definition []uint32 }

func (e entryLevels) slice(from, to int) entryLevels {
	if e.repetition != nil {
		e.repetition = e.repetition[from:to]
	}
	return entryLevels{e.repetition, e.definition[from:to]}
}

// leafCursor reads one leaf of a nested column by whole rows of the table.
type leafCursor struct {
	chunkReader
	page    entryLevels
	starts  []uint32 // the entries at which the page's unread rows start
	rows    int64    // that start in later pages
	started bool     // a page of the chunk has been loaded
	block   []byte

	// latest are the levels of the rows that were read last. Rows that reach the end of a page are copied, to joined
	// and joinedValues, since the last may go on in the next page.
	latest, joined entryLevels
	joinedValues   *column.Appender
}

func (c *leafCursor) enter(group *rowGroup) error {
	c.starts, c.rows, c.started = nil, group.NumRows, false
	return c.chunkReader.enter(group)
}

// load moves to the next page, unless no more than passable rows start in it, in which case it returns their number.
func (c *leafCursor) load(passable int64) (passed int64, err error) {
	entries := passable
	if c.repeated > 0 { // only its levels tell how many rows the page has
		entries = 0
	}
	if passed, err = c.nextPage(entries); passed > 0 || err != nil {
		return passed, err
	}
	n := c.entries
	block, err := borrow[uint32](c.pages.pool, &c.block, 3*n)
	if err != nil {
		return 0, err
	}
	c.page, c.starts = entryLevels{definition: block[:n]}, block[2*n:]
	if err := c.findRows(block[n : 2*n]); err != nil {
		return 0, err
	}
	if passed = int64(len(c.starts)); passable > 0 && passed <= passable {
		c.starts = nil
		return passed, nil
	}
	if err := decodeLevels(c.page.definition, c.definitions, c.defined); err != nil {
		return 0, err
	}
	values := 0
	for _, level := range c.page.definition {
		values += count(level == c.defined)
	}
	return 0, c.startValues(values)
}

func decodeLevels(dst []uint32, runs []byte, highest uint32) error {
	if highest == 0 {
		clear(dst)
		return nil
	}
	levels := runReader{data: runs, width: bits.Len32(highest), unread: len(dst), limit: highest + 1}
	return levels.read(dst)
}

// count compiles to no branch, which suits levels, since they come at random.
func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// findRows decodes the page's repetition levels, and sets starts.
func (c *leafCursor) findRows(repetition []uint32) error {
	if err := decodeLevels(repetition, c.repetitions, c.repeated); err != nil {
		return err
	}
	rows := 0
	for i, level := range repetition {
		c.starts[rows] = uint32(i)
		rows += count(level == 0)
	}
	if c.rows -= int64(rows); c.rows < 0 || !c.started && repetition[0] != 0 {
		return errors.New("the column's lists do not match the number of rows")
	}
	if c.starts, c.started = c.starts[:rows], true; c.repeated > 0 {
		c.page.repetition = repetition
	}
	return nil
}

// end returns the entry at which the page's next n rows end.
func (c *leafCursor) end(n int) int {
	if n < len(c.starts) {
		return int(c.starts[n])
	}
	return c.entries
}

func (c *leafCursor) available(wanted int) (int, error) {
	for len(c.starts) == 0 {
		if _, err := c.load(0); err != nil {
			return 0, err
		}
	}
	n := min(wanted, len(c.starts))
	for n > 1 && c.end(n)-c.end(0) > batchEntries {
		n /= 2
	}
	return n, nil
}

// skip may stop before the end of the last row. The next read passes over the rest.
func (c *leafCursor) skip(rows int64) (err error) {
	for rows > 0 && err == nil {
		passed := min(int64(len(c.starts)), rows)
		if c.starts = c.starts[passed:]; passed == 0 {
			passed, err = c.load(rows)
		}
		rows -= passed
	}
	return err
}

// take returns the leaf's rows among the page's entries up to the given one, and sets latest.
func (c *leafCursor) take(to int) (*column.Vector, error) {
	if to-c.entry > format.MaxCellBytes/entryBytes {
		return nil, errLongCell
	}
	c.latest, c.entry = c.page.slice(c.entry, to), to
	rows, valid := c.countRows(c.latest)
	v := c.startVector(rows)
	if valid < rows {
		c.markValid(c.builder.Validity(), c.latest)
	}
	return v, c.fill(v)
}

// read returns what the leaf has within the table's next n rows, and sets latest.
func (c *leafCursor) read(n int) (*column.Vector, error) {
	for c.entry < c.end(0) {
		if _, err := c.take(min(c.end(0), c.entry+skipStep)); err != nil {
			return nil, err
		}
	}
	v, err := c.take(c.end(n))
	if c.starts = c.starts[n:]; err != nil || len(c.starts) > 0 || c.repeated == 0 || c.unread == 0 {
		return v, err
	}
	return c.finishRow(v)
}

// finishRow adds to v, which ends its page, what its last row has in the following pages.
func (c *leafCursor) finishRow(v *column.Vector) (_ *column.Vector, err error) {
	if c.joinedValues == nil {
		c.joinedValues = column.NewAppender(c.Type)
	}
	c.joinedValues.Reset()
	c.joined = entryLevels{c.joined.repetition[:0], c.joined.definition[:0]}
	for size := 0; ; {
		c.joinedValues.Rows(v, 0, v.Len)
		c.joined = entryLevels{append(c.joined.repetition, c.latest.repetition...), append(c.joined.definition, c.latest.definition...)}
		if len(c.starts) > 0 || c.unread == 0 {
			c.latest = c.joined
			return c.joinedValues.Finish(), nil
		}
		if _, err = c.load(0); err == nil {
			v, err = c.take(c.end(0))
		}
		if err != nil {
			return nil, err
		}
		if size += entryBytes*c.entry + len(c.plain.page)*count(len(c.starts) == 0); size > format.MaxCellBytes {
			return nil, errLongCell
		}
	}
}
