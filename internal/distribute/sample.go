package distribute

import (
	"context"

	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/reshape"
)

// rowCounts is the stages that count the rows of a share's tasks, after which starts returns the rows before each task, and then all.
type rowCounts struct {
	stages []int
	starts func() ([]int64, error)
}

// distributeOffers counts each task's rows first, since a row's number decides whether a sample is offered it.
func (s *Plan) distributeOffers(n *reshape.Offer, d demand) (share, error) {
	from, err := s.distribute(n.Input, demand{columns: d.columns[:len(d.columns)-1], order: localOrder})
	if n.Input = from.Operator; err != nil {
		return from, err
	}
	var counts rowCounts
	counts.stages, counts.starts = survey(s, from.then("count the rows"), func(ctx context.Context) (int64, error) {
		count := new(exec.Count)
		err := from.Run(ctx, exec.Request{}, count)
		return count.Rows(), err
	}, func(counts []int64) []int64 {
		starts := []int64{0}
		for i, count := range counts {
			starts = append(starts, starts[i]+count)
		}
		return starts
	})
	s.counted[n] = counts
	return from.hearing(counts.stages).with(s.after(func() error {
		starts, err := counts.starts()
		if err == nil {
			n.Before, n.Continued = starts[s.place], s.place < from.tasks()-1
		}
		return err
	}, n)).then("offer rows to the sample"), nil
}

func (s *Plan) distributeRedraw(n *reshape.Redraw, d demand) (share, error) {
	from, err := s.alone(n, "draw with replacement, in one task", []*exec.Operator{&n.Input}, [][]int{d.columns})
	if err != nil {
		return from, err
	}
	return from.hearing(s.counted[n.Offers].stages).with(s.after(func() error {
		starts, err := s.counted[n.Offers].starts()
		if err == nil {
			n.Offers.Rows = starts[len(starts)-1]
		}
		return err
	}, n)), nil
}
