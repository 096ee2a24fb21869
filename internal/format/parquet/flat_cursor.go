package parquet

import "github.com/tenon/tenon/internal/column"

// flatCursor reads a column that is not nested. Each entry is a row, and the definition levels are a bitmap of the valid ones.
type flatCursor struct {
	chunkReader
	valid      column.Bitmap // nil if the page has no nulls
	validBlock []byte
}

func (c *flatCursor) available(wanted int) (int, error) {
	if c.entry == c.entries {
		if _, err := c.load(0); err != nil {
			return 0, err
		}
	}
	return min(wanted, c.entries-c.entry), nil
}

// skipStep is how many rows are decoded at a time to be thrown away.
const skipStep = 4096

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
			passed = min(rows, skipStep)
			_, err = c.read(int(passed))
		}
		rows -= passed
	}
	return err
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
