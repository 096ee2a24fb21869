package table

import (
	"cmp"
	"context"
	"math"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/memory"
)

// maxParts bounds a number of parts that the caller names, since each is a table however few its rows.
const maxParts = 1 << 20

func checkParts(n int) error {
	if n < 1 || n > maxParts {
		return usagef("the number of parts must be from 1 to %s, and not %d", diag.Thousands(maxParts), n)
	}
	return nil
}

// Split cuts t before each of the given rows.
func Split[Row int | int64](t *Table, at []Row) ([]*Table, error) {
	parts, from := make([]*Table, len(at)+1), 0
	for i := range parts {
		to := t.Rows.Len
		if i < len(at) {
			to = int(min(max(int64(at[i]), math.MinInt), math.MaxInt))
		}
		var err error
		if parts[i], err = Slice(t, from, to); err != nil {
			return nil, err
		}
		from = to
	}
	return parts, nil
}

// distribute returns n parts, each with its rows in order. Every one of parts is below n.
func distribute(t *Table, parts []uint32, n int) ([]*Table, error) {
	ends := make([]int, n+1)
	for _, part := range parts {
		ends[part+1]++
	}
	for part := range n {
		ends[part+1] += ends[part]
	}
	rows := make([]uint32, len(parts))
	for row, part := range parts {
		rows[ends[part]] = uint32(row)
		ends[part]++
	}
	return Split(take(t, rows, nil), ends[:n-1])
}

// Partition puts each row in the one of n parts that is given for it.
func Partition(t *Table, parts []int64, n int) ([]*Table, error) {
	if err := checkOneEach(t, len(parts), "parts given"); err != nil {
		return nil, err
	}
	return partitionBy(t, n, func(row int) int64 { return parts[row] })
}

func partitionBy[Part int | int64](t *Table, n int, partOf func(row int) Part) ([]*Table, error) {
	if err := checkParts(n); err != nil {
		return nil, err
	}
	parts := make([]uint32, t.Rows.Len)
	for row := range parts {
		part := partOf(row)
		if parts[row] = uint32(part); part < 0 || part >= Part(n) {
			return nil, usagef("row %d is given part %d, and the parts are 0 to %d", row, part, n-1)
		}
	}
	return distribute(t, parts, n)
}

// RoundRobin deals the rows out to n parts in turn, from the given one.
func RoundRobin(t *Table, n, start int) ([]*Table, error) {
	if n > 0 && (start < 0 || start >= n) {
		return nil, usagef("cannot start at part %d, since the parts are 0 to %d", start, n-1)
	}
	return partitionBy(t, n, func(row int) int { return (start + row) % n })
}

// Hashing says how to hash rows.
type Hashing struct {
	Columns  []string // if empty, all
	Seed     int32
	Identity bool
}

// keyColumns returns the positions of the named columns, or of all if none is named.
func keyColumns(t *Table, names []string) ([]int, error) {
	if len(names) == 0 {
		return t.Schema.Positions(), nil
	}
	return bind.Find(t, names...)
}

// Hash returns each row's hash.
func Hash(t *Table, how Hashing) ([]int32, error) {
	keys, err := keyColumns(t, how.Columns)
	if err != nil {
		return nil, err
	}
	hashes := make([]int32, t.Rows.Len)
	if !how.Identity {
		hash.Spark(hashes, column.Pick(nil, t.Rows.Columns, keys), how.Seed)
		return hashes, nil
	}
	if len(keys) != 1 || !t.Schema[keys[0]].Type.Kind.IsInteger() {
		return nil, usagef("the identity hash takes one column of integers")
	}
	for row, v := 0, t.Rows.Columns[keys[0]]; row < len(hashes); row++ {
		if flat, entry := v.Entry(row); v.IsNull(row) {
			hashes[row] = -1
		} else {
			hashes[row] = int32(flat.Int(entry))
		}
	}
	return hashes, nil
}

// PartitionByHash puts each row in the one of n parts that its hash chooses.
func PartitionByHash(t *Table, n int, how Hashing) ([]*Table, error) {
	hashes, err := Hash(t, how)
	if err != nil {
		return nil, err
	}
	if how.Identity {
		return partitionBy(t, n, func(row int) int { return int(uint32(hashes[row])) % n })
	}
	return partitionBy(t, n, func(row int) int { return hash.Part(hashes[row], n) })
}

// SplitByGroup returns each distinct key, in order of first appearance, and a table of the rows of each.
func SplitByGroup(ctx context.Context, t *Table, names []string) (keys *Table, groups []*Table, err error) {
	if err := diag.CheckContext(ctx); err != nil {
		return nil, nil, err
	}
	positions, err := keyColumns(t, names)
	if err != nil {
		return nil, nil, err
	}
	pool := memory.NewPool(memory.NewBudget(0))
	defer pool.Close()
	keys = Select(t, positions)
	finder, parts := group.NewFinder(pool, hash.New()), make([]uint32, 0, t.Rows.Len)
	var firsts []uint32
	for _, batch := range keys.Batches(column.BatchRows) {
		found, err := finder.Find(batch.Columns, batch.Len)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, nil, err
		}
		for _, part := range found {
			if int(part) == len(firsts) {
				firsts = append(firsts, uint32(len(parts)))
			}
			parts = append(parts, part)
		}
	}
	if len(firsts) > 0 {
		groups, err = distribute(t, parts, len(firsts))
	}
	return take(keys, firsts, nil), groups, err
}

// Select returns the columns at the given positions.
func Select(t *Table, positions []int) *Table {
	return &Table{Schema: t.Schema.Select(positions), Rows: &column.Batch{Len: t.Rows.Len, Columns: column.Pick(nil, t.Rows.Columns, positions)}}
}
