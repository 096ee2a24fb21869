package gpu

import (
	"context"
	"math/bits"

	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/kernel/radix"
)

const (
	// sortTile is how many entries a block of sort.cu takes, and digitBits how much of their keys one pass sorts by.
	sortTile  = 8 * cuda.BlockThreads
	digitBits = 8
)

// sortByBits sorts entries stably by the bits that are set in mask, of which Ref's are the higher, and returns them in the
// same array or in another. A pass takes a whole digit, so the bits just above mask's may count too.
func sortByBits(ctx context.Context, q *cuda.Queue, entries cuda.Array[radix.Entry], mask radix.Entry) (cuda.Array[radix.Entry], error) {
	if mask == (radix.Entry{}) {
		return entries, nil
	}
	tiles := (entries.Len + sortTile - 1) / sortTile
	spare, places := cuda.Make[radix.Entry](q, entries.Len), cuda.Make[uint64](q, tiles<<digitBits)
	for half, rest := range [2]uint64{mask.Word, mask.Ref} {
		for rest != 0 {
			if err := ctx.Err(); err != nil {
				return entries, err
			}
			low := bits.TrailingZeros64(rest)
			q.Launch("sort_count", tiles, entries, entries.Len, 64*half+low, places)
			sumBefore(q, places)
			q.Launch("sort_scatter", tiles, entries, entries.Len, 64*half+low, places, spare)
			entries, spare, rest = spare, entries, rest&^((1<<digitBits-1)<<low)
		}
	}
	return entries, nil
}

// lowBits returns the mask that tells the numbers below n apart.
func lowBits(n int) uint64 { return 1<<bits.Len(uint(max(n, 1)-1)) - 1 }

// Sort is radix.Sort on a device, for fewer than 2^32 entries. The device sorts them by their words, and then all that tie
// by their next words, and so on: so only as much of a key travels as is needed. Once fewer than least are left to sort,
// or the card is full, the CPU does the rest.
func Sort(ctx context.Context, device *cuda.Device, least int, entries, spare []radix.Entry, deepen radix.Deepen) error {
	s := tieBreaker{entries: entries, spare: spare, deepen: deepen}
	s.add(tie{0, len(entries), 0})
	for s.tied >= max(least, 1) {
		err := s.sortTies(ctx, device)
		if device.FallsBack(err, "a sort") {
			break
		} else if err != nil {
			return err
		}
		s.findTies()
	}
	for _, t := range s.ties {
		radix.Sort(entries[t.from:t.to], spare, func(tied []radix.Entry, depth int) bool { return deepen(tied, t.depth+depth) })
	}
	return nil
}

// tie is entries whose keys are the same before a depth, and whose words, which are at that depth, are not.
type tie struct{ from, to, depth int }

// tieBreaker is a sort in which all is in order but the ties.
type tieBreaker struct {
	entries, spare []radix.Entry
	deepen         radix.Deepen
	ties           []tie
	tied           int    // the entries in ties
	differing      uint64 // the bits in which some tie's words differ
}

// add deepens entries until their words differ, and leaves them alone if their keys end first.
func (s *tieBreaker) add(t tie) {
	for entries := s.entries[t.from:t.to]; len(entries) > 1; {
		var differing uint64
		for _, e := range entries {
			differing |= e.Word ^ entries[0].Word
		}
		if differing != 0 {
			s.ties, s.tied, s.differing = append(s.ties, t), s.tied+len(entries), s.differing|differing
			return
		}
		if t.depth++; !s.deepen(entries, t.depth) {
			return
		}
	}
}

// findTies replaces the ties, once they are sorted, with those that are left within them.
func (s *tieBreaker) findTies() {
	sorted := s.ties
	s.ties, s.tied, s.differing = nil, 0, 0
	for _, t := range sorted {
		for from, to := t.from, t.from+1; from < t.to; from, to = to, to+1 {
			for to < t.to && s.entries[to].Word == s.entries[from].Word {
				to++
			}
			if to-from > 1 {
				s.add(tie{from, to, t.depth})
			}
		}
	}
}

// sortTies sorts each tie by its words, all in one trip. If the card is full, it changes nothing.
func (s *tieBreaker) sortTies(ctx context.Context, device *cuda.Device) error {
	if t := s.ties[0]; len(s.ties) == 1 {
		return sortOnDevice(ctx, device, s.entries[t.from:t.to], radix.Entry{Word: s.differing})
	}
	// Each entry travels with its tie's number and its own position in place of its reference.
	all := s.spare[:0]
	for number, t := range s.ties {
		for i := t.from; i < t.to; i++ {
			all = append(all, radix.Entry{Word: s.entries[i].Word, Ref: uint64(number)<<32 | uint64(i)})
		}
	}
	if err := sortOnDevice(ctx, device, all, radix.Entry{Word: s.differing, Ref: lowBits(len(s.ties)) << 32}); err != nil {
		return err
	}
	for i := range all {
		all[i].Ref = s.entries[uint32(all[i].Ref)].Ref
	}
	for _, t := range s.ties {
		all = all[copy(s.entries[t.from:t.to], all):]
	}
	return nil
}

func sortOnDevice(ctx context.Context, device *cuda.Device, entries []radix.Entry, mask radix.Entry) error {
	return device.Do(func(q *cuda.Queue) error {
		sorted, err := sortByBits(ctx, q, cuda.Upload(q, entries), mask)
		if err == nil {
			cuda.Download(q, entries, sorted)
		}
		return err
	})
}
