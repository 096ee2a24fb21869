package sort

import (
	"bytes"
	"context"
	"sort"

	"github.com/tenon/tenon/internal/exec"
)

// pieceBytes keeps a piece's index and rows in the cache.
func pieceBytes(env exec.Env) int {
	return int(min(4*int64(env.Settings.MorselBytes), env.Pool.Limit()/int64(64*env.Settings.Threads)))
}

func largestPiece(env exec.Env) int {
	if env.Settings.ForceSpills {
		return 1 << 10
	}
	return int(min(1<<30, env.Pool.Limit()/int64(16*env.Settings.Threads)))
}

// cut takes from started inputs the rows of the next small range of keys, and never splits a run of one key.
// It takes none if the inputs have ended, or if it overran, because such a run is too long.
func cut(ctx context.Context, env exec.Env, inputs []*Input) (_ []Piece, overran bool, err error) {
	size, pieces := pieceBytes(env), make([]Piece, len(inputs))
	var bound []byte // the side that sets it has the row that it came from, so some rows are always taken
	for side, in := range inputs {
		// Rows without keys need nothing of the other side.
		pieces[side], err = in.takeWhile(ctx, size, func(c *chunk) bool { return c.first == nil })
		if len(pieces[side]) > 0 || err != nil {
			return pieces, false, err
		}
		key, err := in.keyAfter(ctx, size)
		if err != nil {
			return pieces, false, err
		}
		if bound == nil || key != nil && bytes.Compare(key, bound) < 0 {
			bound = key
		}
	}
	for _, in := range inputs {
		if fits, err := in.fitsThrough(ctx, bound, largestPiece(env)); !fits || err != nil {
			return pieces, true, err
		}
	}
	for side, in := range inputs {
		pieces[side] = in.takeThrough(bound)
	}
	return pieces, false, nil
}

// keyAfter returns the key that about size bytes of rows lead up to, or nil if fewer are left.
func (in *Input) keyAfter(ctx context.Context, size int) ([]byte, error) {
	for i := 0; ; i++ {
		if more, err := in.fill(ctx, i); !more {
			return nil, err
		}
		c := in.pending[i]
		if size -= c.size; size <= 0 {
			return bytes.Clone(c.key(c.batch.Len - 1)), nil
		}
	}
}

// fitsThrough reads as far as the keys above bound, which nil makes endless, unless that is more than size bytes.
func (in *Input) fitsThrough(ctx context.Context, bound []byte, size int) (bool, error) {
	for i := 0; ; i++ {
		if more, err := in.fill(ctx, i); !more {
			return true, err
		}
		c := in.pending[i]
		if bound != nil && bytes.Compare(c.key(c.batch.Len-1), bound) > 0 {
			return true, nil
		}
		if size -= c.size; size < 0 && i > 0 {
			return false, nil
		}
	}
}

// takeThrough takes the rows that fitsThrough has found.
func (in *Input) takeThrough(bound []byte) (spans Piece) {
	for len(in.pending) > 0 {
		c := in.pending[0]
		to := c.from + sort.Search(c.batch.Len-c.from, func(i int) bool { return bound != nil && bytes.Compare(c.key(c.from+i), bound) > 0 })
		if spans = in.take(spans, to); to < c.batch.Len {
			break
		}
	}
	return spans
}
