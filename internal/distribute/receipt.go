package distribute

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec/exchange"
)

// When an executor is lost, some tasks keep the rows of a sender's first attempt, and others get those of its second. That is
// sound only if both dealt them alike, which a key from ^tsid or the last bits of a float sum can prevent. So each row has a
// stamp, each partition is sent a receipt with the sum of its rows' stamps, and the submitter checks that the receipts which
// arrived add up to those which were sent.

// shuffle is a route whose receipts are checked.
type shuffle struct {
	receiptSide int
	senders     []int // the stages
}

// sums has the total of some receipts, by their side.
type sums map[int]uint64

func (s sums) add(other sums) {
	for side, sum := range other {
		s[side] += sum
	}
}

// outlet is a Scatter that adds up the stamps of each part's rows.
type outlet struct {
	*exchange.Scatter
	// stamps has one for each row of the batch that is being dealt. If it is nil, rows are only counted.
	stamps []uint64
	sums   []uint64
}

// Add is that of a Scatter.
func (o *outlet) Add(batch *column.Batch, rows, parts []uint32) error {
	if parts == nil {
		o.sums[0] += uint64(batch.Len)
	}
	for i, part := range parts {
		switch {
		case o.stamps == nil:
			o.sums[part]++
		case rows == nil:
			o.sums[part] += o.stamps[i]
		default:
			o.sums[part] += o.stamps[rows[i]]
		}
	}
	return o.Scatter.Add(batch, rows, parts)
}

// positionStamps returns a function that stamps rows by their ordinals, for a share whose order is steady.
func positionStamps() func(dealt) []uint64 {
	var stamps []uint64
	return func(rows dealt) []uint64 {
		stamps = column.Resize(stamps, rows.sent.Len)
		for row := range stamps {
			// Mixed, or two rows could stand in for two others.
			mixed := uint64(rows.first+int64(row)+1) * 0x9e3779b97f4a7c15
			stamps[row] = (mixed ^ mixed>>32) * 0x9e3779b97f4a7c15
		}
		return stamps
	}
}

// sendReceipts follows the rows of a shuffle. A partition that got none gets no receipt, which would be one more block to fetch.
func (s *Plan) sendReceipts(r route, side int, out *outlet) error {
	for part, sum := range out.sums {
		if sum == 0 {
			continue
		}
		for _, task := range r.tasksOf(part) {
			if err := s.tell(side, task, sum); err != nil {
				return err
			}
			s.sent[side] += sum
		}
	}
	return nil
}

// readBy returns the shuffles that a stage reads.
func (s *Plan) readBy(stage *Stage) []shuffle {
	return slices.DeleteFunc(slices.Clone(s.shuffles), func(sh shuffle) bool { return !slices.Contains(stage.Shuffles, sh.senders[0]) })
}

// received adds up the receipts that the running task has.
func (s *Plan) received() (sums, error) {
	total := sums{}
	for _, sh := range s.readBy(s.Stages[s.task.Stage]) {
		receipts, err := heard[uint64](s, sh.receiptSide)
		if err != nil {
			return nil, err
		}
		for _, sum := range receipts {
			total[sh.receiptSide] += sum
		}
	}
	return total, nil
}

// checkReceipts takes the account of every task, in their order.
func (s *Plan) checkReceipts(accounts []taskAccount) error {
	sent := sums{}
	for _, stage := range s.Stages {
		received := sums{}
		for _, a := range accounts[:stage.Tasks] {
			sent.add(a.Sent)
			received.add(a.Received)
		}
		accounts = accounts[stage.Tasks:]
		for _, sh := range s.readBy(stage) {
			if received[sh.receiptSide] != sent[sh.receiptSide] {
				return diag.Errorf(diag.IOError, "the rows that reached stage %d are not those that were sent to it, so nothing was written", stage.ID).
					Hintf("run the job again; if Spark repeats a task, a key from ^tsid or from a sum of floats may come out differently")
			}
		}
	}
	return nil
}
