package distribute

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// By hash, each key has a home task. A sender of the larger side that finds a key hot sends its further rows to other tasks
// too, and tells which. The other side is sent afterwards, and those tasks get copies of its rows with that key. They join
// these as a second piece.

// mostHelpers bounds the tasks that share a hot key, and so the copies of the other side's rows.
const mostHelpers = 64

// hashed shuffles both sides by their keys.
func (j *joinPlan) hashed(tasks int) share {
	s, large := j.plan, left
	if j.bytes[right] > j.bytes[left] && !j.Kind.LeftOnly() {
		large = right
	}
	small := 1 - large
	// Where keys alone decide, a row's home knows whether it matches, since some of the hot key's rows went there.
	spreads := j.Options.Validate == "" && j.AsOf == nil && (j.ByKeysAlone() || !j.keeps(small))
	j.restores = j.demand.order == localOrder
	var cold, hot piece
	var sent [2]delivery
	helpSide := s.newSide()
	for _, side := range []int{large, small} {
		dealer := &hashDealer{plan: s, tasks: tasks, emptyMatches: key.EmptyMatches(j.Sides[side].Rules, j.Options.NullsEqual)}
		r, from := j.keysRoute(side), j.inputs[side].then("shuffle by key to %s", diag.Count(int64(tasks), "task"))
		r.tasks, r.spare, r.deal, r.stamps = tasks, spreads, dealer.deal, dealt.hashes
		r.numbered = j.restores || spreads && side == small && !j.ByKeysAlone()
		switch {
		case spreads && side == large:
			dealer.sampled, dealer.hot, dealer.helpers = map[uint64]int{}, map[uint64]int{}, map[uint64][]uint32{}
			r.end = func() error { return dealer.tellHelpers(helpSide) }
			from = from.then("spread any hot key over several")
		case spreads:
			r.begin, from = func() error { return dealer.hearHelpers(helpSide) }, from.hearing(sent[large].stages)
		}
		sent[side] = s.send(from, r)
		cold.rows[side], hot.rows[side], cold.numbered[side], hot.numbered[side] = sent[side].rows, sent[side].spare, r.numbered, r.numbered
	}
	to := share{sets: []taskSet{{tasks: tasks, shuffles: slices.Concat(sent[large].stages, sent[small].stages)}}}.then("%s", j.title)
	return j.result(to, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		if spreads && (s.task.Inbox.Has(sent[left].spareSide) || s.task.Inbox.Has(sent[right].spareSide)) {
			return j.joinHot(ctx, cold, hot, small, want, sink)
		}
		report, err := j.join(ctx, cold, j.Kind, want, sink)
		j.account.add(report)
		return err
	})
}

// joinHot joins a task's own keys, and then the hot ones that it helps with. A copy counts only where it is the one to match.
func (j *joinPlan) joinHot(ctx context.Context, cold, hot piece, copied int, want exec.Request, sink exec.Sink) error {
	if hot.shared[copied] = true; !j.ByKeysAlone() {
		cold.alone[copied], hot.alone[copied] = new(marks), new(marks)
	}
	report, err := j.join(ctx, cold, j.Kind, want, sink)
	if j.account.add(report); err != nil {
		return err
	}
	report, err = j.join(ctx, hot, j.kindWithout(hot.shared), want, sink)
	*[]*spec.SideReport{&report.Left, &report.Right}[copied] = spec.SideReport{}
	if j.account.add(report); err != nil || j.ByKeysAlone() {
		return err
	}
	copies, err := hot.ordinalsOf(ctx, copied)
	j.account.Missed, j.account.Matched[copied] = cold.alone[copied].within(copies), copies
	copies.remove(hot.alone[copied])
	return err
}

// hashDealer sends the rows of one side to the tasks of their keys.
type hashDealer struct {
	plan         *Plan
	tasks        int
	emptyMatches bool
	// On the side whose hot keys are spread: how often each key was among the rows looked at, and the rows of each that is hot.
	sampled, hot map[uint64]int
	samples      int
	// helpers has the tasks that share each hot key.
	helpers map[uint64][]uint32

	rows, parts, spareRows, spareParts []uint32
}

func (d *hashDealer) deal(rows dealt) error {
	d.rows, d.parts, d.spareRows, d.spareParts = d.rows[:0], d.parts[:0], d.spareRows[:0], d.spareParts[:0]
	// Some rows are looked at, enough for a key that is hot to be seen a hundred times. An odd step misses no alternating key.
	step := int64(d.plan.cluster.HotRows/128 | 1)
	next := int((step - (rows.first-d.plan.firstOrdinal())%step) % step)
	for row, hash := range rows.hashes() {
		home, looks := taskOf(hash, d.tasks), row == next
		if looks {
			next += int(step)
		}
		switch {
		case hash == emptyHash && !d.emptyMatches: // any task will do, and they may be many
			home = uint32((rows.first + int64(row)) % int64(d.tasks))
		case d.hot == nil:
			for _, helper := range d.helpers[hash] {
				d.spareRows, d.spareParts = append(d.spareRows, uint32(row)), append(d.spareParts, helper)
			}
		case len(d.hot) > 0 && d.hot[hash] > 0:
			d.spareRows, d.spareParts = append(d.spareRows, uint32(row)), append(d.spareParts, d.helperOf(hash))
			continue
		case looks:
			d.sample(hash, int(step))
		}
		d.rows, d.parts = append(d.rows, uint32(row)), append(d.parts, home)
	}
	if len(d.spareRows) > 0 {
		if err := rows.spare.Add(rows.sent, d.spareRows, d.spareParts); err != nil {
			return err
		}
	}
	if len(d.rows) == 0 {
		return nil
	}
	return rows.out.Add(rows.sent, d.rows, d.parts)
}

// sample takes a key to be hot once it has many rows, and more than half of what a task should have of all.
func (d *hashDealer) sample(hash uint64, step int) {
	const mostSampled = 64 << 10
	if len(d.sampled) == mostSampled {
		clear(d.sampled)
		d.samples = 0
	}
	d.sampled[hash]++
	d.samples++
	if seen := d.sampled[hash]; seen*step >= d.plan.cluster.HotRows && 2*seen*d.tasks > d.samples {
		d.hot[hash] = 1
	}
}

// helperOf deals a hot key's rows in runs, to the tasks that follow its home.
func (d *hashDealer) helperOf(hash uint64) uint32 {
	run := d.hot[hash] / d.plan.cluster.HotRows
	d.hot[hash]++
	helper := (taskOf(hash, d.tasks) + uint32((d.plan.number+1+run)%min(d.tasks, mostHelpers))) % uint32(d.tasks)
	if known := d.helpers[hash]; !slices.Contains(known, helper) {
		d.helpers[hash] = append(known, helper)
	}
	return helper
}

func (d *hashDealer) tellHelpers(side int) error {
	if len(d.helpers) == 0 {
		return nil
	}
	return d.plan.tell(side, Everyone, d.helpers)
}

// hearHelpers counts a key's home among its helpers, which thereby learns which of its rows have copies.
func (d *hashDealer) hearHelpers(side int) error {
	byTask, err := heard[map[uint64][]uint32](d.plan, side)
	d.helpers = map[uint64][]uint32{}
	for _, own := range byTask {
		for hash, helpers := range own {
			d.helpers[hash] = appendNew(d.helpers[hash], append(helpers, taskOf(hash, d.tasks))...)
		}
	}
	return err
}
