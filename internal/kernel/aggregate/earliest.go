package aggregate

import (
	"bytes"
	"encoding/binary"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// Earliest is the least of a group's rows of ordinals, by the first in which they differ, as bytes that sort as those rows do.
// No ordinal is null or negative.
func Earliest() Function {
	return Function{Type: column.Of(column.Binary), Accumulator: func(pool *memory.Pool) Accumulator { return &earliest{blobs: blobs{pool: pool}} }}
}

type earliest struct {
	blobs
	state []byte
}

func (e *earliest) Add(groups []uint32, args []*column.Vector, _ []int64) error {
	ordinal := func(v *column.Vector, row int) uint64 {
		v, row = v.Entry(row)
		return column.Values[uint64](v)[row]
	}
	for row, group := range groups {
		least := e.get(group)
		isLess := len(least) == 0
		for i := 0; i < len(args) && len(least) > 0; i++ {
			if own, other := ordinal(args[i], row), binary.BigEndian.Uint64(least[8*i:]); own != other {
				isLess = own < other
				break
			}
		}
		if !isLess {
			continue
		}
		e.state = e.state[:0]
		for _, v := range args {
			e.state = binary.BigEndian.AppendUint64(e.state, ordinal(v, row))
		}
		if err := e.write(group, 0, e.state); err != nil {
			return err
		}
	}
	return nil
}

func (e *earliest) Merge(groups []uint32, states *column.Vector) (err error) {
	for i := 0; i < len(groups) && err == nil; i++ {
		if state, least := states.Bytes(i), e.get(groups[i]); len(state) > 0 && (len(least) == 0 || bytes.Compare(state, least) < 0) {
			err = e.write(groups[i], 0, state)
		}
	}
	return err
}

func (e *earliest) Results(from, to int) (*column.Vector, error) { return e.States(from, to), nil }
