package diagnose

import (
	"bytes"
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/group"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// detective finds the causes within some families. Most are one key, or one on each side that match, and are done with
// after one look. The others' members are suspects, and are grouped under each loosening in turn.
type detective struct {
	*findings
	pool     *memory.Pool
	all      loosening
	sets     []loosening
	keyers   map[loosening][2]*keyer
	finder   *group.Finder
	guessers [2]*dateGuesser
	space    []byte

	// members has the piece's keys, left's first, and then only the suspects, whose parts are in batches.
	members []member
	groups  []kin
	batches [2][]*column.Batch
	arena   *memory.Arena
	taker   gather.Taker
	chosen  []uint32
	open    int // suspects that still lack a cause
}

// member is a key of one side.
type member struct {
	mention
	group   uint32 // under the latest loosening
	dates   loosening
	side    uint8
	unread  uint8 // the datePatterns that would read it, and doubtfulNumber
	open    bool  // unmatched, for no known cause
	wrapped bool  // see key.Unwrap
	blank   bool  // the latest loosening leaves it empty, to match nothing
}

// kin is the members that a loosening makes equal: for each side, how many, and the earliest.
type kin struct {
	keys, first [2]int32
	open        bool
}

// memberBytes is what a member takes beyond its record, with its share of the groups and of the finder.
const memberBytes = 100

func newDetective(env exec.Env, c comparison) *detective {
	return &detective{
		findings: newFindings(c), pool: env.Pool, all: c.available(), sets: c.available().subsets(), keyers: map[loosening][2]*keyer{},
		finder: group.NewFinder(env.Pool, newHasher(env)), arena: memory.NewArena(env.Pool),
		guessers: [2]*dateGuesser{newDateGuesser(), newDateGuesser()},
	}
}

func (d *detective) release() {
	d.finder.Release()
	d.arena.Release()
	memory.Free(d.pool, d.members)
	memory.Free(d.pool, d.groups)
}

func (d *detective) keyer(side int, l loosening) *keyer {
	if d.keyers[l][side] == nil {
		d.keyers[l] = [2]*keyer{d.loosened(left, l), d.loosened(right, l)}
	}
	return d.keyers[l][side]
}

func (d *detective) take(ctx context.Context, p piece) (bool, error) {
	if len(slices.Concat(p.spools[:]...).Split(p.allowance(), join.BytesPerRow+memberBytes)) > 1 {
		return false, nil
	}
	d.members = d.members[:0]
	if err := memory.Grow(d.pool, &d.members, p.rows()); err != nil {
		return false, err
	}
	if err := d.findFamilies(ctx, p); err != nil {
		return false, err
	}
	if err := d.findSuspects(ctx, p); err != nil {
		return false, err
	}
	// Every single loosening is tried, for its merges. Sets are tried only while some key needs them.
	for _, l := range d.sets {
		if len(d.members) == 0 || l.size() > 1 && d.open == 0 {
			break
		}
		if err := d.try(l); err != nil {
			return false, err
		}
	}
	for i := range d.members {
		d.close(&d.members[i], cause{hopeless: spec.NoSimilarKey}, mention{})
	}
	return true, nil
}

// number sets the groups of a batch's members, and returns its keyer.
func (d *detective) number(members []member, batch *column.Batch, side int, l loosening) (*keyer, error) {
	keyer := d.keyer(side, l)
	parts, err := keyer.encode(batch)
	if err != nil {
		return nil, err
	}
	groups, err := d.finder.Find(parts, batch.Len)
	if err != nil {
		return nil, err
	}
	for i, group := range groups {
		members[i].group, members[i].blank = group, !d.join.NullsEqual && keyer.isEmpty(i)
	}
	return keyer, nil
}

// gather makes the groups, once every member has its number.
func (d *detective) gather() error {
	d.groups = d.groups[:0]
	if err := memory.Extend(d.pool, &d.groups, d.finder.Len()); err != nil {
		return err
	}
	for i := range d.members {
		m := &d.members[i]
		g := &d.groups[m.group]
		if g.keys[m.side]++; g.keys[m.side] == 1 || m.position < d.members[g.first[m.side]].position {
			g.first[m.side] = int32(i)
		}
		g.open = g.open || m.open
	}
	return nil
}

func (d *detective) findFamilies(ctx context.Context, p piece) error {
	d.finder.Reset()
	for side := range p.spools {
		err := p.read(ctx, side, func(batch *column.Batch) error {
			members := d.enrol(side, batch)
			keyer, err := d.number(members, batch, side, d.all)
			for i := 0; err == nil && i < len(members); i++ {
				d.examine(&members[i], batch.Columns, keyer.parts, i)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return d.gather()
}

// enrol adds a batch's members, for which there is room, and returns them.
func (d *detective) enrol(side int, batch *column.Batch) []member {
	var facts [memberColumns][]int64
	for i := range facts {
		facts[i] = column.Values[int64](batch.Columns[d.width()+i])
	}
	for i := range batch.Len {
		d.members = append(d.members, member{
			mention: mention{facts[positionColumn][i], facts[rowsColumn][i], int(facts[partColumn][i])},
			side:    uint8(side), open: facts[matchedColumn][i] == 0,
		})
	}
	return d.members[len(d.members)-batch.Len:]
}

// examine looks at a key's parts, as they are and at their loosest, for dates and for the marks of a spreadsheet.
func (d *detective) examine(m *member, parts, loosest []*column.Vector, row int) {
	for part, rule := range d.rules[m.side] {
		if !rule.IsText() {
			continue
		}
		if cell := parts[part].Bytes(row); bytes.IndexByte(cell, '=') >= 0 {
			_, wrapped := key.Unwrap(cell)
			m.wrapped = m.wrapped || wrapped
		}
		if _, isDate := column.ParseDateTime(loosest[part].Bytes(row)); isDate {
			m.dates |= valueOf(part)
			d.dated[m.side] |= valueOf(part)
		} else if m.open && isRounded(parts[part].Bytes(row)) {
			binsOf(d.causes, cause{hopeless: spec.RoundedID})[m.side].add(m.mention, mention{})
			m.open = false
		} else if m.open {
			cell := loosest[part].Bytes(row)
			fitting := d.guessers[m.side].fitting(cell)
			d.patterns[m.side], m.unread = d.patterns[m.side]|fitting, m.unread|narrowest(fitting)
			if fitting == 0 && d.suspected&valueOf(part) != 0 && len(cell) > 0 && cell[0] <= '9' {
				if _, doubt := d.fields[m.side][part].Type.Spelling.Plain(&d.space, cell, column.NumberStyles); doubt != "" {
					m.unread |= doubtfulNumber
				}
			}
		}
	}
}

// findSuspects closes the members that no loosening can affect, and keeps the others with copies of their parts.
func (d *detective) findSuspects(ctx context.Context, p piece) error {
	d.arena.Release()
	d.batches, d.open = [2][]*column.Batch{}, 0
	isSuspect := func(m *member) bool {
		g := &d.groups[m.group]
		return g.keys[m.side] > 1 || g.open && g.keys[1-m.side] > 0
	}
	var suspects [2]int
	for i := range d.members {
		m := &d.members[i]
		if d.groups[m.group].keys[1-m.side] == 0 {
			d.close(m, cause{hopeless: spec.NoSimilarKey}, mention{})
		}
		if isSuspect(m) {
			suspects[m.side]++
		}
	}
	unread := d.members
	d.members = d.members[:0]
	for side := range p.spools {
		if suspects[side] == 0 {
			unread = unread[p.spools[side].Rows():]
			continue
		}
		err := p.read(ctx, side, func(batch *column.Batch) error {
			d.chosen = d.chosen[:0]
			for i, m := range unread[:batch.Len] {
				if isSuspect(&m) {
					d.chosen, d.members = append(d.chosen, uint32(i)), append(d.members, m)
				}
				if m.open {
					d.open++
				}
			}
			unread = unread[batch.Len:]
			return d.keep(side, batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keep copies the parts of the chosen rows.
func (d *detective) keep(side int, batch *column.Batch) error {
	if len(d.chosen) == 0 {
		return nil
	}
	kept, err := gather.Clone(d.arena, d.taker.Take(&column.Batch{Columns: batch.Columns[:d.width()]}, d.chosen))
	d.batches[side] = append(d.batches[side], kept)
	return err
}

// try groups the suspects under a loosening, which is then the cause of each open one that gains a partner.
func (d *detective) try(l loosening) error {
	d.finder.Reset()
	members := d.members
	for side, batches := range d.batches {
		for _, batch := range batches {
			if _, err := d.number(members, batch, side, l); err != nil {
				return err
			}
			members = members[batch.Len:]
		}
	}
	if err := d.gather(); err != nil {
		return err
	}
	for i := range d.members {
		m := &d.members[i]
		if m.blank {
			continue
		}
		g := &d.groups[m.group]
		if first := int(g.first[m.side]); first != i && l.size() == 1 {
			binsOf(d.merges, l)[m.side].add(m.mention, d.members[first].mention)
		}
		if m.open && g.keys[1-m.side] > 0 {
			d.open--
			like := &d.members[g.first[1-m.side]]
			why := cause{loosening: l, dates: l & m.dates, wrapped: l&spaces != 0 && (m.wrapped || like.wrapped)}
			if l&serialDates != 0 {
				why = cause{hopeless: spec.SerialDate}
			} else if l&zeroedDigits != 0 {
				why = cause{hopeless: spec.ZeroedID}
			}
			d.close(m, why, like.mention)
		}
	}
	return nil
}

// close gives a member its cause, if it is still open.
func (d *detective) close(m *member, why cause, like mention) {
	if m.open {
		binsOf(d.causes, why)[m.side].add(m.mention, like)
		if why.hopeless != "" {
			d.unread[m.side] |= m.unread
		}
		m.open = false
	}
}
