package reshape

import (
	"math"
	"math/bits"
)

// Reservoir draws a sample from rows whose number is not known beforehand. Each row is offered to at most one slot, and each
// slot keeps the last that it was offered. The offers depend only on the seed and the row's number.
type Reservoir struct {
	Slots int64
	Seed  uint64
}

// splitMix is the SplitMix64 generator of Steele, Lea and Flood, which can start anywhere at no cost.
type splitMix uint64

func (s *splitMix) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// below returns a number from 0 up to n.
func (s *splitMix) below(n int64) int64 {
	drawn, _ := bits.Mul64(s.next(), uint64(n))
	return int64(drawn)
}

// Slot returns the slot that a row is offered to, if any.
func (r Reservoir) Slot(row int64) (slot int64, offered bool) {
	if row < r.Slots {
		return row, true
	}
	seeded := splitMix(r.Seed)
	start := splitMix(seeded.next() + uint64(row))
	random := splitMix(start.next())
	slot = random.below(row + 1)
	return slot, slot < r.Slots
}

// Redraw turns a Reservoir's sample into one with replacement, in constant memory.
//
// It draws from all the rows only to learn how many different ones come up, and how often each. It then takes as many of
// the reservoir's, which are as random as any.
type Redraw struct {
	draws        ascendingDraws
	random       splitMix
	held, wanted int64 // the reservoir's rows that are still to come, and how many of those to take
}

// Redraw returns the redraw for a sample of so many rows. It gives up if stopped reports true.
func (r Reservoir) Redraw(rows int64, stopped func() bool) *Redraw {
	seeded := splitMix(^r.Seed)
	d := &Redraw{random: splitMix(seeded.next()), held: min(rows, r.Slots)}
	d.draws = ascendingDraws{random: splitMix(seeded.next()), left: r.Slots, above: float64(rows), last: rows - 1, stopped: stopped}
	d.draws.advance()
	for trial := d.draws; trial.run() > 0; {
		d.wanted++
	}
	return d
}

// Next returns how often the reservoir's next row is drawn.
func (d *Redraw) Next() int64 {
	taken := d.random.below(d.held) < d.wanted
	if d.held--; !taken {
		return 0
	}
	d.wanted--
	return d.draws.run()
}

// ascendingDraws gives uniform draws in order: each is the least of those that are left, which all lie above the one before.
type ascendingDraws struct {
	random          splitMix
	left, row, last int64
	above           float64 // the rows above the current draw
	stopped         func() bool
}

func (a *ascendingDraws) advance() {
	if a.left > 0 {
		uniform := float64(a.random.next()>>11+1) / (1 << 53)
		a.above *= math.Exp(math.Log(uniform) / float64(a.left))
		a.row = max(a.last-int64(a.above), 0)
	}
}

// run returns how many draws fall on the next row that has any.
func (a *ascendingDraws) run() (n int64) {
	for row := a.row; a.left > 0 && a.row == row; n++ {
		if a.left--; a.left%(1<<16) == 0 && a.stopped() {
			a.left = 0
		}
		a.advance()
	}
	return n
}
