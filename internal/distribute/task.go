package distribute

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec/exchange"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/spec"
)

// Task is one attempt at a task.
type Task struct {
	Stage, Number int
	// Inbox has the blocks that it was sent.
	Inbox *exchange.Inbox
	// Send passes on a block, given in pieces, to a partition or to Everyone. It is called from one goroutine at a time.
	Send func(side, partition int, block ...[]byte) error
}

// taskAccount is one task's share of the report.
type taskAccount struct {
	Rows                int64
	PeakMemory, Spilled int64
	Sent, Received      sums `json:",omitempty"`
	Notes               []diag.Text
	Tallies             []diag.Tally
	Diffs               []spec.DiffReport    `json:",omitempty"`
	Joins               map[int]*joinAccount // by their places in the plan
}

// joinAccount is what one task did of a join.
type joinAccount struct {
	// Report leaves out of Matched the rows that other tasks have too.
	Report spec.JoinReport
	matching
	// Missed, if not nil, has the rows of hot keys that are at home here, and matched nothing. Only those are still to be counted.
	Missed *marks
	// Repeated has the broadcast rows whose key an earlier one has.
	Repeated *marks

	ran    bool
	before spec.JoinReport // the operator's, until it runs
}

func (a *joinAccount) add(r spec.JoinReport) {
	sum := &a.Report
	sum.Left, sum.Right, sum.Rows = sum.Left.Plus(r.Left), sum.Right.Plus(r.Right), sum.Rows+r.Rows
	sum.ManyToMany, sum.Partial, sum.Similar = sum.ManyToMany || r.ManyToMany, sum.Partial || r.Partial, cmp.Or(r.Similar, sum.Similar)
}

// RunTask runs a task, and hands its files over to the attempts of the outputs. It returns its share of the report.
// A plan runs only one.
func (s *Plan) RunTask(ctx context.Context, task Task) (account []byte, err error) {
	p, stage := s.run, s.Stages[task.Stage]
	s.task, s.number, s.place = task, stage.first+task.Number, stage.first+task.Number
	s.sent = sums{}
	known := p.AllNotes()
	root, columns, sink, err := stage.open(ctx)
	if err == nil {
		err = p.Execute(ctx, root, columns, sink)
	}
	if err != nil {
		return nil, err
	}
	own := taskAccount{PeakMemory: s.env.Pool.Peak(), Spilled: s.env.Spilled.Load(), Sent: s.sent}
	if own.Received, err = s.received(); err == nil && !stage.trial {
		s.account(&own, known)
		err = p.Outputs.Commit(ctx)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(own)
}

// account leaves out the notes that binding gives, since the submitter has those.
func (s *Plan) account(a *taskAccount, known []diag.Text) {
	p := s.run
	a.Rows, a.Tallies, a.Joins = s.rows, appendNew(nil, p.Notes.Tallies()...), map[int]*joinAccount{}
	for _, n := range p.Planner.Programs {
		for _, t := range n.Tallies() {
			known = append(known, t.Text())
		}
		if !n.Rereads {
			a.Tallies = append(a.Tallies, n.Tallies()...)
		}
	}
	for _, t := range p.Notes.Tallies() {
		known = append(known, t.Text())
	}
	a.Notes = slices.DeleteFunc(p.AllNotes(), func(note diag.Text) bool { return slices.Contains(known, note) })
	for _, changes := range p.Planner.Diffs {
		a.Diffs = append(a.Diffs, changes.Report)
	}
	for i, n := range p.Planner.Joins {
		switch {
		case n.Node.Summary.Hidden:
		case i >= len(s.joins): // only this task has bound it
			a.Joins[i] = &joinAccount{Report: n.Account()}
		case s.joins[i].ran:
			a.Joins[i] = s.joins[i]
		case n.Report != s.joins[i].before:
			a.Joins[i] = &joinAccount{Report: n.Report}
		}
	}
}

// Report adds up the accounts of one attempt of every task, in their order. It fails if the sums break a limit, or show
// that a shuffle lost or repeated a row.
func (s *Plan) Report(accounts [][]byte) (spec.Report, error) {
	report := spec.Report{Joins: []spec.JoinReport{}}
	var notes []diag.Text
	var tallies []diag.Tally
	joins := make([]joinSum, len(s.joins))
	byTask := make([]taskAccount, len(accounts))
	for i, text := range accounts {
		if err := json.Unmarshal(text, &byTask[i]); err != nil {
			return report, diag.Errorf(diag.InternalError, "internal error: a task's account is damaged: %v", err)
		}
	}
	if err := s.checkReceipts(byTask); err != nil {
		return report, err
	}
	for _, a := range byTask {
		report.Rows, report.PeakMemory, report.Spilled = report.Rows+a.Rows, max(report.PeakMemory, a.PeakMemory), report.Spilled+a.Spilled
		notes, tallies = append(notes, a.Notes...), addTallies(tallies, a.Tallies)
		for i, own := range a.Diffs {
			if i == len(report.Diffs) {
				report.Diffs = append(report.Diffs, own)
			} else {
				report.Diffs[i] = report.Diffs[i].Plus(own)
			}
		}
		for i, own := range a.Joins {
			joins = append(joins, make([]joinSum, max(i+1-len(joins), 0))...)
			joins[i].include(own)
		}
	}
	report.Notes = s.env.Settings.Terms.All(s.notes(notes, tallies))
	for i := range joins {
		if i >= len(s.joins) {
			if joins[i].ran {
				report.Joins = append(report.Joins, joins[i].Report)
			}
			continue
		}
		n := s.run.Planner.Joins[i]
		if n.Node.Summary.Hidden {
			continue
		}
		if joins[i].ran {
			n.Report = joins[i].finish(n.Join)
		}
		if most := n.Options.MaxRows; most != nil && n.Report.Rows > *most {
			return report, join.TooManyRows(*most)
		}
		report.Joins = append(report.Joins, n.Account())
	}
	return report, nil
}

func addTallies(sums, more []diag.Tally) []diag.Tally {
	for _, t := range more {
		if at := slices.IndexFunc(sums, func(sum diag.Tally) bool { sum.Count = t.Count; return sum == t }); at >= 0 {
			sums[at].Count += t.Count
		} else {
			sums = append(sums, t)
		}
	}
	return sums
}

// notes returns the submitter's own, the first of the tasks', and the sums.
func (s *Plan) notes(ofTasks []diag.Text, tallies []diag.Tally) []diag.Text {
	const mostNotes = 24
	notes, more := s.run.AllNotes(), map[diag.Text]bool{}
	for room, i := len(notes)+mostNotes, 0; i < len(ofTasks); i++ {
		if len(notes) < room {
			notes = appendNew(notes, ofTasks[i])
		} else if !slices.Contains(notes, ofTasks[i]) {
			more[ofTasks[i]] = true
		}
	}
	if len(more) > 0 {
		notes = append(notes, diag.Textf("and %s from other tasks", diag.Count(int64(len(more)), "more note")))
	}
	for _, t := range tallies {
		notes = append(notes, t.Text())
	}
	return notes
}

// joinSum adds up what tasks did of a join.
type joinSum struct{ joinAccount }

func (j *joinSum) include(own *joinAccount) {
	j.add(own.Report)
	j.ran, j.Report.Kind, j.Repeated = true, own.Report.Kind, cmp.Or(own.Repeated, j.Repeated)
	j.matching.include(own.matching)
	if own.Missed != nil {
		j.Missed = cmp.Or(j.Missed, new(marks))
		j.Missed.include(own.Missed)
	}
}

func (j *joinSum) finish(n *join.Join) spec.JoinReport {
	report := &j.Report
	for side, counts := range []*spec.SideReport{&report.Left, &report.Right} {
		matched := j.Matched[side]
		if j.Missed != nil {
			matched = matched.within(j.Missed)
		}
		counts.Matched += matched.count()
		counts.Rows = max(counts.Rows, counts.Matched) // a home that was cut short has not counted them all
		counts.Unmatched = counts.Rows - counts.Matched
	}
	if n.FindsManyToMany() {
		report.ManyToMany = report.ManyToMany || j.Repeated.within(j.Again).count() > 0 || !n.Keyed && min(report.Left.Matched, report.Right.Matched) > 1
	}
	return *report
}
