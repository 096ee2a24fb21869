package window

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// Function is a window function, bound to the positions of its arguments.
type Function struct {
	Type column.Type
	// Texts are the positions of untyped text whose order the function needs to know.
	Texts []int

	// check is that of an aggregate, if it has one, of the column at periods.
	check func() func([]*column.Vector) error
	// periods says what counts towards MinPeriods: the values at a position, frameRows, or nothing.
	periods int
	// paired has the position of a second value, if a row needs one to count.
	paired []int
	// bind returns the way to make each worker's evaluate.
	bind func(*Sorted) func(*Worker) evaluate
}

const (
	frameRows    = -1
	ignoresFrame = -2
)

// evaluate returns a function's values for the worker's current page, from a row on: to its end, or until they take
// SliceBytes. The next call takes up where it stopped, so one that never stops short is only given 0.
type evaluate func(from int) (*column.Vector, error)

// Checker returns one worker's test for cells that a function would refuse. Its error is an *aggregate.Failure.
func (s *Spec) Checker() func(*column.Batch) error {
	checks := make([]func([]*column.Vector) error, len(s.Functions))
	for i, f := range s.Functions {
		if f.check != nil {
			checks[i] = f.check()
		}
	}
	return func(batch *column.Batch) error {
		for i, check := range checks {
			if check == nil {
				continue
			}
			if err := check(batch.Columns[s.Functions[i].periods:][:1]); err != nil {
				return &aggregate.Failure{Function: i, Err: err}
			}
		}
		return nil
	}
}

// slide adds a fold, and returns how a worker evaluates it.
func (s *Sorted) slide(f aggregate.Function, args ...int) func(*Worker) evaluate {
	number := len(s.folds)
	s.folds = append(s.folds, fold{f.Sliding(len(s.surveys)), args})
	return func(w *Worker) evaluate {
		return func(int) (*column.Vector, error) { return w.sliders[number].Slide(w.frames) }
	}
}

func (s *Sorted) withMinPeriods(f Function) func(*Worker) evaluate {
	start := f.bind(s)
	if s.MinPeriods == 0 || f.periods == ignoresFrame {
		return start
	}
	counting := aggregate.Count()
	if f.check != nil { // it reads numbers from text
		counting = aggregate.CountNumbers()
	}
	startCount := s.slide(counting, append([]int{f.periods}[:min(f.periods+1, 1)], f.paired...)...)
	return func(w *Worker) evaluate {
		evaluate, count := start(w), startCount(w)
		var out column.Vector
		var valid column.Bitmap
		var counts *column.Vector // of the whole page
		return func(from int) (*column.Vector, error) {
			v, err := evaluate(from)
			if err == nil && from == 0 {
				counts, err = count(0)
			}
			if err != nil {
				return nil, err
			}
			valid = valid.Filled(v.Len)
			copy(valid, v.Valid)
			for i, n := range column.Values[int64](counts)[from:][:v.Len] {
				if n < s.MinPeriods {
					valid.Clear(i)
				}
			}
			out, out.Valid = *v, valid
			return &out, nil
		}
	}
}

// Fold is an aggregate of the values in the frame.
func Fold(f aggregate.Function, positions ...int) Function {
	return Function{
		Type: f.Type, periods: positions[0], paired: positions[1:], check: f.Check,
		bind: func(s *Sorted) func(*Worker) evaluate { return s.slide(f, positions...) },
	}
}

// Count counts the frame's rows or, given a position, its values there.
func Count(position ...int) Function {
	f := aggregate.Count()
	return Function{Type: f.Type, periods: frameRows, bind: func(s *Sorted) func(*Worker) evaluate { return s.slide(f, position...) }}
}

// Ranking is a way to number the rows of a partition, whatever their frames.
type Ranking int

// The rankings.
const (
	RowNumber Ranking = iota
	Rank
	DenseRank
	PercentRank
	Tile
)

// FollowsEarlierRows reports whether a row's number depends only on the rows before it, and not on the size of its partition.
func (r Ranking) FollowsEarlierRows() bool { return r < PercentRank }

// Function returns the ranking as a function. Only Tile reads the number of tiles.
func (r Ranking) Function(tiles int64) Function {
	t := column.Of(column.Int64)
	if r == PercentRank {
		t = column.Of(column.Float64)
	}
	return Function{Type: t, periods: ignoresFrame, bind: func(s *Sorted) func(*Worker) evaluate {
		s.usesPeers = s.usesPeers || r != RowNumber && r != Tile
		return func(w *Worker) evaluate {
			var b column.Builder
			return func(int) (*column.Vector, error) {
				v := b.Start(t, len(w.partitions))
				r.fill(v, w, tiles)
				return v, nil
			}
		}
	}}
}

func (r Ranking) fill(v *column.Vector, w *Worker, tiles int64) {
	ranks := column.Values[int64](v)
	for i, partition := range w.partitions {
		switch r {
		case RowNumber:
			ranks[i] = w.first + int64(i) - partition.From + 1
		case Rank:
			ranks[i] = w.peers[i].From - partition.From + 1
		case DenseRank:
			ranks[i] = w.denseRanks[i]
		case Tile: // the first tiles have one row more than the others
			row, size, longer := w.first+int64(i)-partition.From, (partition.To-partition.From)/tiles, (partition.To-partition.From)%tiles
			if ranks[i] = row/(size+1) + 1; ranks[i] > longer {
				ranks[i] = (row-longer)/size + 1
			}
		case PercentRank:
			column.Values[float64](v)[i] = float64(w.peers[i].From-partition.From) / float64(max(partition.To-partition.From-1, 1))
		}
	}
}
