package diagnose

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// mention is a key of one side, known by its first row. Its cells are fetched only if it ends up in the report.
// The zero value is none.
type mention struct {
	position, rows int64
	part           int // of the inputs' partitioning
}

// example is a key, and perhaps another that is like it.
type example struct {
	weight    int64
	key, like mention
}

// before puts the heaviest first, and then goes by the rows' order, so that no setting changes which are chosen.
func (e *example) before(other *example) bool {
	if e.weight != other.weight {
		return e.weight > other.weight
	}
	return e.key.position < other.key.position
}

// mostExamples is enough to see a pattern in.
const mostExamples = 5

// ranking is the best examples, in order.
type ranking []example

func (r *ranking) offer(e example) {
	at := len(*r)
	for at > 0 && e.before(&(*r)[at-1]) {
		at--
	}
	if at < mostExamples {
		*r = slices.Insert((*r)[:min(len(*r), mostExamples-1)], at, e)
	}
}

func (r *ranking) merge(other ranking) {
	for _, e := range other {
		r.offer(e)
	}
}

// bin counts keys and their rows, and keeps the first few.
type bin struct {
	keys, rows int64
	first      ranking
}

func (b *bin) add(key, like mention) {
	b.keys, b.rows = b.keys+1, b.rows+key.rows
	b.first.offer(example{key: key, like: like})
}

func (b *bin) merge(other bin) {
	b.keys, b.rows = b.keys+other.keys, b.rows+other.rows
	b.first.merge(other.first)
}

// citation is an example in the report that still lacks its cells.
type citation struct {
	mention
	*spec.KeyExample
}

func (c *checker) cite(m mention, side int) *spec.KeyExample {
	if m.rows == 0 {
		return nil
	}
	place := c.inputs[side].PlaceOf(m.position)
	cited := &spec.KeyExample{Rows: m.rows, Path: place.Path, Line: place.Line, Row: place.Row}
	c.citations[side] = append(c.citations[side], citation{m, cited})
	return cited
}

// citeAll takes examples whose keys are of one side, and are like keys of likeSide.
func (c *checker) citeAll(examples ranking, side, likeSide int) []*spec.KeyExample {
	cited := make([]*spec.KeyExample, len(examples))
	for i, e := range examples {
		cited[i] = c.cite(e.key, side)
		cited[i].Like = c.cite(e.like, likeSide)
	}
	return cited
}

var errAllFound = errors.New("every citation has its cells")

// fillCitations reads only the parts that have cited rows, and each only as far as the last of them.
func (c *checker) fillCitations(ctx context.Context) error {
	return exec.Parallel(ctx, c.env, 2*c.keys.n, func(i int) error {
		part, side := i/2, i%2
		wanted := slices.DeleteFunc(slices.Clone(c.citations[side]), func(c citation) bool { return c.part != part })
		if len(wanted) == 0 {
			return nil
		}
		p := piece{partitioning: c.keys}
		p.spools[side] = c.keys.parts[side].Part(part)
		err := p.read(ctx, side, func(batch *column.Batch) error {
			cells, positions := batch.Columns[:c.given.width()], column.Values[int64](batch.Columns[c.given.width()])
			wanted = slices.DeleteFunc(wanted, func(c citation) bool {
				row := slices.Index(positions, c.position)
				for i := 0; row >= 0 && i < len(cells); i++ {
					c.Key = append(c.Key, string(column.AppendText(nil, cells[i], row)))
				}
				return row >= 0
			})
			if len(wanted) == 0 {
				return errAllFound
			}
			return nil
		})
		if errors.Is(err, errAllFound) {
			return nil
		}
		return err
	})
}
