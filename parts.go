package tenon

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/table"
)

func tablesOf(parts []*spec.Values, err error) ([]*Table, error) {
	if err != nil {
		return nil, publicError(err)
	}
	tables := make([]*Table, len(parts))
	for i, part := range parts {
		tables[i] = &Table{values: part}
	}
	return tables, nil
}

// Split cuts the table before each of the given rows, which must not descend, and so returns one more part than those.
func (t *Table) Split(at ...int64) ([]*Table, error) { return tablesOf(table.Split(t.data(), at)) }

// SplitByGroup returns each distinct key of the named columns, or of all if none is named, in order of first appearance,
// and for each a table of its rows. Keys are equal as in [Query.Group].
func (t *Table) SplitByGroup(ctx context.Context, by ...string) (keys *Table, groups []*Table, err error) {
	found, parts, err := table.SplitByGroup(ctx, t.data(), by)
	if groups, err = tablesOf(parts, err); err != nil {
		return nil, nil, err
	}
	return &Table{values: found}, groups, nil
}

// Partition returns n tables, and puts row i in the one at parts[i]. Within each, rows keep their order.
func (t *Table) Partition(n int, parts []int64) ([]*Table, error) {
	return tablesOf(table.Partition(t.data(), parts, n))
}

// PartitionRoundRobin is [Table.Partition] with row i in part (start + i) mod n.
func (t *Table) PartitionRoundRobin(n, start int) ([]*Table, error) {
	return tablesOf(table.RoundRobin(t.data(), n, start))
}

// PartitionByHash is [Table.Partition] with each row in the part that Spark would choose for its [Table.Hash].
// An identity hash is taken as unsigned.
func (t *Table) PartitionByHash(n int, options HashOptions) ([]*Table, error) {
	return tablesOf(table.PartitionByHash(t.data(), n, options.hashing()))
}

// HashOptions say how to hash rows. The default is Spark's Murmur3 of every column.
type HashOptions struct {
	// By names the columns to hash.
	By []string
	// Seed is by default Spark's, 42.
	Seed *int32
	// Identity takes the low 32 bits of one column of integers as the hash, and -1 for null.
	Identity bool
}

func (o HashOptions) hashing() table.Hashing {
	return table.Hashing{Columns: o.By, Seed: *cmp.Or(o.Seed, new(int32(hash.SparkSeed))), Identity: o.Identity}
}

// Hash returns each row's hash, which by default is that of Spark's hash function. Untyped text is hashed as text.
func (t *Table) Hash(options HashOptions) ([]int32, error) {
	hashes, err := table.Hash(t.data(), options.hashing())
	return hashes, publicError(err)
}
