package gpu

import (
	"context"
	"math/rand/v2"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/join"
	"github.com/tenon/tenon/internal/kernel/key"
)

// keyTable is table.cu's hash table.
type keyTable struct {
	seed  uint64
	keys  cuda.Array[column.View]
	slots cuda.Array[uint64]
}

// newKeyTable indexes keys, and returns table_insert's followed and repeats. With collide, all keys hash alike.
func newKeyTable(q *cuda.Queue, keys cuda.Array[column.View], emptyMatches, collide bool) (t keyTable, followed, repeats cuda.Array[uint32]) {
	t = keyTable{keys: keys, slots: cuda.Fill(q, cuda.Make[uint64](q, 2*keys.Len+1), 0)}
	if !collide {
		t.seed = rand.Uint64() | 1
	}
	followed, repeats = cuda.Make[uint32](q, keys.Len), cuda.Fill(q, cuda.Make[uint32](q, 1), 0)
	q.ForEach("table_insert", keys.Len, keys, keys.Len, emptyMatches, t.seed, t.slots, t.slots.Len, followed, repeats)
	return t, followed, repeats
}

// find returns each key's leader, or join.None.
func (t keyTable) find(q *cuda.Queue, keys cuda.Array[column.View]) cuda.Array[uint32] {
	leaders := cuda.Make[uint32](q, keys.Len)
	q.ForEach("table_find", keys.Len, keys, keys.Len, t.seed, t.keys, t.slots, t.slots.Len, leaders)
	return leaders
}

// JoinTable is the hash table of a join's build side, which stays on the device until Release. It implements join.Table.
type JoinTable struct {
	device *cuda.Device
	kept   cuda.Kept
	table  keyTable
	// As in join.Index, and only when some key repeats.
	starts, members cuda.Array[uint32]
}

// NewJoinIndex is join.NewIndex with the hash table on a device. The index owns the table. With collide, all keys hash alike.
func NewJoinIndex(ctx context.Context, device *cuda.Device, keys *join.KeyStore, emptyMatches, collide bool, threads int) (*join.Index, *JoinTable, error) {
	t := &JoinTable{device: device}
	index, err := join.NewIndexOver(keys, t, threads, func(followed []uint32) (repeats bool, err error) {
		err = device.Do(func(q *cuda.Queue) error {
			held, writer, at := cuda.Make[column.View](q, keys.Len()), keyWriter{}, 0
			for run := range keys.Runs() {
				if err := ctx.Err(); err != nil {
					return err
				}
				q.Keep(&t.kept, writer.write(q, held.Slice(at, held.Len), run.Views, run.Buffers))
				at += len(run.Views)
			}
			table, leaders, flag := newKeyTable(q, held, emptyMatches, collide)
			t.table = table
			q.Keep(&t.kept, table.keys, table.slots)
			set, err := cuda.Read(q, flag, 0)
			if repeats = set != 0; repeats {
				cuda.Download(q, followed, leaders)
			}
			return err
		})
		return repeats, err
	})
	if err != nil {
		return nil, nil, err
	}
	if !index.Unique() {
		err = device.Do(func(q *cuda.Queue) error {
			starts, members := index.Groups()
			t.starts, t.members = cuda.Upload(q, starts), cuda.Upload(q, members)
			q.Keep(&t.kept, t.starts, t.members)
			return nil
		})
	}
	if err != nil {
		index.Release()
		return nil, nil, err
	}
	return index, t, nil
}

// Searcher implements join.Table.
func (t *JoinTable) Searcher() func(leaders []uint32, keys key.Keys) error {
	var writer keyWriter
	return func(leaders []uint32, keys key.Keys) error {
		return t.device.Do(func(q *cuda.Queue) error {
			probes := cuda.Make[column.View](q, len(keys.Views))
			writer.write(q, probes, keys.Views, keys.Buffers)
			cuda.Download(q, leaders, t.table.find(q, probes))
			return nil
		})
	}
}

// Release implements join.Table.
func (t *JoinTable) Release() { t.kept.Release() }
