package diagnose

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/memory"
)

// table is the distinct keys of one piece of the inputs, and what each side has of them.
type table struct {
	pool    *memory.Pool
	keyers  [2]*keyer
	finder  *group.Finder
	tallies []tally
	empty   []bool // some part of the key is
	part    int
}

// tally is, for each side, the number of a key's rows and the position of the first.
type tally struct{ rows, first [2]int64 }

const tallyBytes = 33 // with its flag

func newTable(env exec.Env, c comparison) table {
	return table{pool: env.Pool, keyers: [2]*keyer{c.keyer(left), c.keyer(right)}, finder: group.NewFinder(env.Pool, newHasher(env))}
}

var errTooLarge = errors.New("the piece is beyond its allowance")

// load makes the table that of a piece, and reports whether it fits. Only keys take room, however many rows have them.
func (t *table) load(ctx context.Context, p piece) (fits bool, err error) {
	t.finder.Reset()
	t.tallies, t.empty, t.part = t.tallies[:0], t.empty[:0], p.part
	for side := 0; side < 2 && err == nil; side++ {
		err = p.read(ctx, side, func(batch *column.Batch) error {
			if int64(t.finder.Size()+tallyBytes*len(t.tallies)) > p.allowance() {
				return errTooLarge
			}
			return t.add(side, batch)
		})
	}
	if errors.Is(err, errTooLarge) {
		return false, nil
	}
	return err == nil, err
}

func (t *table) add(side int, batch *column.Batch) error {
	keyer := t.keyers[side]
	parts, err := keyer.encode(batch)
	if err != nil {
		return err
	}
	keys, err := t.finder.Find(parts, batch.Len)
	if err != nil {
		return err
	}
	if err := memory.Extend(t.pool, &t.tallies, t.finder.Len()); err != nil {
		return err
	}
	if err := memory.Extend(t.pool, &t.empty, t.finder.Len()); err != nil {
		return err
	}
	tallies := t.tallies
	for i, position := range column.Values[int64](batch.Columns[len(parts)]) {
		tally := &tallies[keys[i]]
		if tally.rows[side&1]++; tally.rows[side&1] == 1 || position < tally.first[side&1] {
			tally.first[side&1] = position
		}
	}
	for i := 0; keyer.anyEmpty && i < batch.Len; i++ {
		t.empty[keys[i]] = keyer.isEmpty(i)
	}
	return nil
}

// mention returns a key as one side has it.
func (t *table) mention(key, side int) mention {
	return mention{position: t.tallies[key].first[side], rows: t.tallies[key].rows[side], part: t.part}
}

func (t *table) release() {
	t.finder.Release()
	memory.Free(t.pool, t.tallies)
	memory.Free(t.pool, t.empty)
}
