package sort

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/key"
)

// order is one worker's means to compare rows with the cutoff, under one way of reading the keys.
type order struct {
	timed timedKeys
	keys  []key.SortKey
	first key.Abbreviator
	best  []uint64 // words that beat the cutoff when they came
	rows  []uint32
	key   []byte
}

func newOrder(keys []key.SortKey, timed timedKeys) *order {
	o := &order{timed: timed, keys: slices.Clone(keys)}
	for i := range o.keys {
		o.keys[i].AsDateTimes = timed>>i&1 != 0
	}
	o.first.Order = o.keys[0].Order
	return o
}

// sift returns the rows of a batch that are not beyond the cutoff, which it first tightens by their words.
func (o *order) sift(t *TopN, plain *column.Batch, ordinals []uint64) []uint32 {
	c, words := t.tighten(o.timed, cutoff{word: math.MaxUint64}), o.first.Words(plain.Columns[o.keys[0].Position])
	if o.rows = atMost(o.rows[:0], words, c.word); len(o.rows) > 0 && t.n <= int64(t.allowance/16) {
		for _, row := range o.rows {
			if words[row] < c.word {
				o.best = append(o.best, words[row])
			}
		}
		if n := int(t.n); len(o.best) >= 2*n {
			c, o.best = t.tighten(o.timed, cutoff{word: selectNth(o.best, n-1)}), o.best[:n]
		}
	}
	return slices.DeleteFunc(o.rows, func(row uint32) bool {
		if words[row] != c.word || c.key == nil {
			return words[row] > c.word
		}
		o.key = o.appendKey(o.key[:0], plain, int(row), ordinals[row])
		return bytes.Compare(o.key, c.key) > 0
	})
}

func (o *order) appendKey(dst []byte, plain *column.Batch, row int, ordinal uint64) []byte {
	for _, k := range o.keys {
		dst = k.Append(dst, plain.Columns[k.Position], row)
	}
	return binary.BigEndian.AppendUint64(dst, ordinal)
}

// atMost appends the positions of the words that do not exceed limit, which are usually few.
func atMost(rows []uint32, words []uint64, limit uint64) []uint32 {
	for i, word := range words {
		if word <= limit {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

// selectNth returns the word that sorting would put at position n, and moves it there, with no greater one before it.
func selectNth(words []uint64, n int) uint64 {
	for low, high := 0, len(words)-1; low < high; {
		pivot, i, j := words[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for words[i] < pivot {
				i++
			}
			for words[j] > pivot {
				j--
			}
			if i <= j {
				words[i], words[j], i, j = words[j], words[i], i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
	return words[n]
}
