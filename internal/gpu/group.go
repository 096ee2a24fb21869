package gpu

import (
	"context"
	"math/rand/v2"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/aggregate"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/radix"
)

// Summariser finds the groups of batches, and their states for each function that has a Fold. It serves one goroutine.
type Summariser struct {
	device    *cuda.Device
	functions []aggregate.Function
	seed      uint64

	encoder group.Encoder
	picked  []*column.Vector
	keys    column.Builder
	writer  keyWriter
	folder  folder
	summary group.Summary
}

// NewSummariser returns a summariser for a group.Table of the same functions. With collide, all keys hash alike.
func NewSummariser(device *cuda.Device, functions []aggregate.Function, collide bool) *Summariser {
	s := &Summariser{device: device, functions: functions}
	s.summary.States, s.folder.results = make([]*column.Vector, len(functions)), make([]foldResult, len(functions))
	if !collide {
		s.seed = rand.Uint64() | 1
	}
	return s
}

// Summarise returns the summary of a batch, which is valid until the next call.
func (s *Summariser) Summarise(ctx context.Context, batch *column.Batch, as *group.Rows) (*group.Summary, error) {
	s.picked = column.Pick(s.picked, batch.Columns, as.Keys)
	records, err := s.encoder.Encode(s.picked, batch.Len)
	if err != nil {
		return nil, err
	}
	summary := &s.summary
	summary.Groups = summary.Groups[:0]
	clear(summary.States)
	err = s.device.Do(func(q *cuda.Queue) error {
		keys := cuda.Make[column.View](q, batch.Len)
		s.writer.write(q, keys, records.Views(), records.Buffers)
		found, err := findGroups(q, keys, s.seed)
		if err != nil {
			return err
		}
		summary.Firsts = column.Resize(summary.Firsts, found.firsts.Len)
		cuda.Download(q, summary.Firsts, found.firsts)
		s.folder.start(batch, found)
		for i, f := range s.functions {
			switch args, fed := as.Args[i]; {
			case fed && f.Fold != aggregate.NoFold:
				if summary.States[i], err = s.folder.fold(ctx, q, i, f.Fold, args); err != nil {
					return err
				}
			case fed && len(summary.Groups) == 0:
				summary.Groups = column.Resize(summary.Groups, batch.Len)
				cuda.Download(q, summary.Groups, found.ofRows)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.folder.finish(summary.States)
	summary.Keys = gather.Take(&s.keys, records, summary.Firsts, nil)
	return summary, nil
}

// foundGroups is what group_number gives.
type foundGroups struct {
	ofRows, firsts cuda.Array[uint32]
	members        cuda.Array[radix.Entry]
}

// findGroups numbers the distinct keys in order of first appearance.
func findGroups(q *cuda.Queue, keys cuda.Array[column.View], seed uint64) (foundGroups, error) {
	n := keys.Len
	slots, slotOf, before := cuda.Fill(q, cuda.Make[uint32](q, 2*n+1), 0xff), cuda.Make[uint32](q, n), cuda.Make[uint64](q, n+1)
	found := foundGroups{cuda.Make[uint32](q, n), cuda.Make[uint32](q, n), cuda.Make[radix.Entry](q, n)}
	q.ForEach("group_insert", n, keys, n, seed, slots, slots.Len, slotOf)
	q.ForEach("group_mark", n+1, slots, slotOf, n, before)
	sumBefore(q, before)
	q.ForEach("group_number", n, slots, slotOf, n, before, found.ofRows, found.members, found.firsts)
	count, err := cuda.Read(q, before, n)
	if err == nil {
		found.firsts = found.firsts.Slice(0, int(count))
	}
	return found, err
}
