package parquet

import "github.com/tenon/tenon/internal/column"

// flatCursor reads a column that is not nested. Each entry is a row, and the definition levels are a bitmap of the valid ones.
type flatCursor struct {
	chunkReader
	valid      column.Bitmap // nil if the page has no nulls
	validBlock []byte
	positions  []uint32 // of the values that are being picked
}

func (c *flatCursor) available(wanted int) (int, error) {
	if c.entry == c.entries {
		if _, err := c.load(0); err != nil {
			return 0, err
		}
	}
	return min(wanted, c.entries-c.entry), nil
}

// skip does not read pages that lie wholly among the rows.
func (c *flatCursor) skip(rows int64) (err error) {
	for rows > 0 && err == nil {
		passed := int64(c.entries - c.entry)
		switch {
		case passed == 0:
			passed, err = c.load(rows)
		case passed <= rows:
			c.entry = c.entries
		default:
			passed, err = rows, c.skipValues(c.valuesIn(0, int(rows)))
			c.entry += int(rows)
		}
		rows -= passed
	}
	return err
}

// valuesIn returns how many of the page's unread rows, from one up to another, are not null.
func (c *flatCursor) valuesIn(from, to int) int {
	if c.valid == nil {
		return to - from
	}
	from, to = c.entry+from, c.entry+to
	words := c.valid[from/64:]
	return words.Count(to-from/64*64) - words.Count(from%64)
}

// pick is read for only some of the next rows, which ascend. It moves past the last of them.
func (c *flatCursor) pick(rows []uint32) (*column.Vector, error) {
	v, span := c.startVector(len(rows)), int(rows[len(rows)-1])+1
	positions, values := rows, span
	if c.valid != nil {
		valid, from := c.builder.Validity(), 0
		c.positions, values = c.positions[:0], 0
		for i, row := range rows {
			if values, from = values+c.valuesIn(from, int(row)+1), int(row)+1; c.valid.Get(c.entry + int(row)) {
				c.positions = append(c.positions, uint32(values-1))
			} else {
				valid.Clear(i)
			}
		}
		positions = c.positions
	}
	c.entry += span
	return v, c.fillFrom(v, positions, values)
}

// load is nextPage, with the levels decoded.
func (c *flatCursor) load(passable int64) (passed int64, err error) {
	if passed, err = c.nextPage(passable); passed > 0 || err != nil {
		return passed, err
	}
	values := c.entries
	if c.valid = nil; c.defined > 0 {
		valid, err := borrow[uint64](c.pages.pool, &c.validBlock, column.BitmapWords(c.entries)+1)
		if err == nil {
			err = decodeBits(valid, c.entries, c.definitions)
		}
		if err != nil {
			return 0, err
		}
		if values = column.Bitmap(valid).Count(c.entries); values < c.entries {
			c.valid = valid
		}
	}
	return 0, c.startValues(values)
}

func (c *flatCursor) read(n int) (*column.Vector, error) {
	v := c.startVector(n)
	if c.valid != nil {
		extractBits(c.builder.Validity(), c.valid, c.entry)
	}
	c.entry += n
	return v, c.fill(v)
}

func (c *flatCursor) close() { c.release(c.validBlock) }
