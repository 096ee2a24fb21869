package distribute

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/spec"
)

// broadcast gives all of one side to each task of the other, whose rows stay where they are.
func (j *joinPlan) broadcast(small int) share {
	r := j.keysRoute(small)
	r.numbered = true
	sent := j.plan.send(j.inputs[small].then("broadcast"), r)
	var p piece
	p.rows[small], p.numbered[small], p.shared[small] = sent.rows, true, true
	p.rows[1-small] = j.inputs[1-small].Operator
	to := j.inputs[1-small].hearing(sent.stages).then("%s, with %s broadcast", j.title, spec.SideNames[small])
	return j.shareOut(to, taskSet{tasks: 1, broadcasts: sent.stages}, p, func(_, task int) bool { return task == 0 })
}

// tiled cuts each side into stripes, and gives a task each pair of them.
func (j *joinPlan) tiled(tasks int) share {
	s := j.plan
	stripes := [2]int{1, 1}
	for {
		side := left
		if j.AsOf == nil && j.bytes[right]/float64(stripes[right]) > j.bytes[left]/float64(stripes[left]) {
			side = right
		}
		tiles := stripes[left] * stripes[right]
		if tiles >= tasks && j.bytes[side]/float64(stripes[side]) <= float64(s.cluster.TaskBytes) || tiles+stripes[1-side] > mostTasks {
			break
		}
		stripes[side]++
	}
	j.restores = j.demand.order == localOrder
	tiles := taskSet{tasks: stripes[left] * stripes[right]}
	stripeOf := func(side, task int) int { return [2]int{task / stripes[right], task % stripes[right]}[side] }
	var p piece
	for side := range j.Sides {
		r := j.keysRoute(side)
		r.numbered, r.tasks, r.stripes, r.stamps = true, tiles.tasks, stripes[side], positionStamps()
		r.fan = func(stripe int) []int {
			return slices.DeleteFunc(column.Positions(0, tiles.tasks), func(task int) bool { return stripeOf(side, task) != stripe })
		}
		var parts []uint32
		r.deal = func(rows dealt) error {
			parts = parts[:0]
			for row := range rows.sent.Len {
				parts = append(parts, uint32((rows.first-s.firstOrdinal()+int64(row+s.number))%int64(stripes[side])))
			}
			return rows.out.Add(rows.sent, nil, parts)
		}
		sent := s.send(j.inputs[side].then("deal into %s", diag.Count(int64(stripes[side]), "stripe")), r)
		p.rows[side], p.numbered[side], p.shared[side] = sent.rows, true, stripes[1-side] > 1
		tiles.shuffles = append(tiles.shuffles, sent.stages...)
	}
	to := share{sets: []taskSet{tiles}}.then("%s, in %d by %d tiles", j.title, stripes[left], stripes[right])
	return j.shareOut(to, tiles, p, func(side, task int) bool { return stripeOf(1-side, task) == 0 })
}

// shareOut has each task of a share join a piece in which some side is shared. If those rows may stand alone, a last set of tasks
// follows, which gets them too. Of the tasks of either kind that have a side's row, isHome is true of one.
func (j *joinPlan) shareOut(to share, last taskSet, p piece, isHome func(side, task int) bool) share {
	s, joining, marksSide := j.plan, to.tasks(), j.plan.newSide()
	homes := func(task int) [2]bool { return [2]bool{isHome(left, task), isHome(right, task)} }
	matches := func() (matching, error) {
		byTask, err := heard[matching](s, marksSide)
		return allMatching(byTask), err
	}
	markBytes := 0.0
	for side, shared := range p.shared {
		if shared {
			markBytes += float64(joining) * propertiesOf(p.rows[side]).Rows / 8
		}
	}
	surveys := markBytes > float64(s.cluster.MarkBytes)
	if surveys {
		var stages []int
		stages, matches = survey(s, to.then("only mark the rows that match"), func(ctx context.Context) (matching, error) {
			err := j.joinShared(ctx, p, [2]bool{}, exec.Request{}, new(exec.Count))
			return j.account.matching, err
		}, allMatching)
		to, last.broadcasts = to.hearing(stages), slices.Concat(last.broadcasts, stages)
	}
	if p.shared[left] && j.keeps(left) || p.shared[right] && j.keeps(right) {
		last.follows, last.steps = !surveys, []string{"give the shared rows of the " + j.title + " that stand alone"}
		to.sets = append(slices.Clip(to.sets), last)
	}
	return j.result(to, func(ctx context.Context, want exec.Request, sink exec.Sink) error {
		if s.place >= joining {
			all, err := matches()
			if err != nil {
				return err
			}
			return j.giveLoneRows(ctx, p, all.Matched, homes(s.place-joining), want, sink)
		}
		err := j.joinShared(ctx, p, homes(s.place), want, sink)
		switch {
		case err == nil && surveys && s.place == 0:
			j.account.matching, err = matches()
		case surveys:
			j.account.matching = matching{}
		case err == nil && last.follows:
			err = s.tell(marksSide, Everyone, j.account.matching)
		}
		return err
	})
}

// matching is the shared rows of each side that some tasks have matched.
type matching struct {
	Matched [2]*marks
	Again   *marks // by more than one task
}

func (m *matching) include(other matching) {
	if m.Again == nil {
		*m = matching{[2]*marks{{}, {}}, new(marks)}
	}
	m.Again.include(other.Again)
	for side, matched := range other.Matched {
		m.Again.include(matched.within(m.Matched[side]))
		m.Matched[side].include(matched)
	}
}

func allMatching(byTask []matching) (all matching) {
	for _, own := range byTask {
		all.include(own)
	}
	return all
}
