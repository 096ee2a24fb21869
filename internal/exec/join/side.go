package join

import (
	"errors"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spill"
)

// Side describes the batches of one input of a join.
type Side struct {
	Name       string // "left" or "right"
	Schema     column.Schema
	Keys       []int // positions in Schema
	Rules      []key.Rule
	NullsEqual bool
}

// KeyError explains a key of batch that could not be encoded.
func (s *Side) KeyError(batch *column.Batch, err error) error {
	part, ok := errors.AsType[*key.PartError](err)
	if !ok {
		return err
	}
	failure := column.BadCell(batch, s.Schema[s.Keys[part.Part]].Name, part.Cell)
	switch target, converted := s.Rules[part.Part].Converted(); {
	case !converted:
		return column.OrNull(failure, diag.Textf("choose another %v", opt.KeyType))
	case column.MarkOf([]byte(part.Cell.Text)) != 0: // which as a key is text, under any --key-type
		return column.OrNull(failure, diag.Textf("to compare the keys as text, %v", opt.KeyType.Pass("text")))
	case target.Kind.IsNumber():
		return failure.Hintf("the other side's key is %s: %v or %v", target, opt.KeyType.Pass("number"), opt.KeyType.Is("text"))
	default:
		return failure.Hintf("the other side's key is %s: to compare them as text, %v", target, opt.KeyType.Pass("text"))
	}
}

// partitions returns n empty parts for the side. Sides that are to be joined must have the same hasher.
func (s *Side) partitions(env exec.Env, hasher hash.Hasher, n int) *spill.OrderedPartitions {
	emptyMatches := key.EmptyMatches(s.Rules, s.NullsEqual)
	return spill.NewOrderedPartitions(env, n, func() spill.Route {
		encoder := key.NewEncoder(s.Rules, s.NullsEqual)
		var picked []*column.Vector
		var hashes []uint64
		return func(parts []uint32, batch *column.Batch) ([]uint64, error) {
			picked, hashes = column.Pick(picked, batch.Columns, s.Keys), column.Resize(hashes, batch.Len)
			keys, err := encoder.Encode(picked)
			if err != nil {
				return nil, s.KeyError(batch, err)
			}
			hasher.Views(hashes, keys.Views, keys.Buffers)
			for i, hash := range hashes {
				if parts[i], hashes[i] = spill.PartOf(hash, n), hash|1; keys.Views[i].Len() == 0 && !emptyMatches {
					parts[i], hashes[i] = uint32(i%n), 0 // any part will do, and they may be many
				}
			}
			return hashes, nil
		}
	})
}
