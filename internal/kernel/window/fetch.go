package window

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/aggregate"
)

// This file has the functions whose value is that of some other row.

// Column is a column of the sorted rows.
type Column struct {
	Position int
	Type     column.Type
}

// noRow is where a function finds no row, and so is null.
const noRow = -1

// locate sets, for each row of the current page, the row that has its value.
type locate func(rows []int64) error

func fetching(value Column, periods int, bind func(*Sorted) func(*Worker) locate) Function {
	return Function{Type: value.Type, periods: periods, bind: func(s *Sorted) func(*Worker) evaluate {
		start := bind(s)
		return func(w *Worker) evaluate {
			locate, out := start(w), column.NewAppender(value.Type)
			var rows []int64
			return func(from int) (*column.Vector, error) {
				if from == 0 {
					rows = column.Resize(rows, len(w.partitions))
					if err := locate(rows); err != nil {
						return nil, err
					}
				}
				return w.fetch(out, value.Position, rows[from:])
			}
		}
	}}
}

// fetch returns a column's values in the given rows, or in as many of the first as make a slice.
func (w *Worker) fetch(out *column.Appender, position int, rows []int64) (_ *column.Vector, err error) {
	var v *column.Vector
	var page aggregate.Frame
	size, varies := 0, out.Type().Kind.HasViews() || out.Type().Kind.IsNested()
	out.Reset()
	for _, row := range rows {
		if row == noRow {
			out.Null()
			continue
		}
		if row < page.From || row >= page.To {
			var at int
			if v, at, err = w.cell(position, row); err != nil {
				return nil, err
			}
			page = aggregate.Frame{From: row - int64(at), To: row - int64(at) + int64(v.Len)}
		}
		if out.Row(v, int(row-page.From)); varies {
			if size += v.Extent(int(row - page.From)); size > w.SliceBytes {
				break
			}
		}
	}
	return out.Finish(), nil
}

// eachRow makes a way to locate from one that takes a row at a time.
func eachRow(find func(w *Worker, i int) (int64, error)) func(*Sorted) func(*Worker) locate {
	return func(*Sorted) func(*Worker) locate {
		return func(w *Worker) locate {
			return func(rows []int64) (err error) {
				for i := 0; i < len(rows) && err == nil; i++ {
					rows[i], err = find(w, i)
				}
				return err
			}
		}
	}
}

func within(f aggregate.Frame, row int64) int64 {
	if row < f.From || row >= f.To {
		return noRow
	}
	return row
}

// Shift is the value so many rows later in the partition, whatever the frame.
func Shift(value Column, rows int64) Function {
	return fetching(value, ignoresFrame, eachRow(func(w *Worker, i int) (int64, error) {
		return within(w.partitions[i], w.first+int64(i)+rows), nil
	}))
}

// Nth is the value at a position in the frame that counts from 0, or back from -1.
func Nth(value Column, position int64, skipNulls bool) Function {
	if skipNulls && (position == 0 || position == -1) {
		return nearestValue(value, position < 0)
	}
	if skipNulls {
		return fetching(value, frameRows, func(*Sorted) func(*Worker) locate {
			return func(w *Worker) locate {
				return (&valueCursor{Worker: w, position: value.Position, nth: position}).locate
			}
		})
	}
	return fetching(value, frameRows, eachRow(func(w *Worker, i int) (int64, error) {
		f := w.frames[i]
		if position < 0 {
			return within(f, f.To+position), nil
		}
		return within(f, f.From+position), nil
	}))
}

// Pick is the value in the row of the frame that is chosen by another column, leaving out the rows where that is null.
func Pick(value, by Column, choice aggregate.Choice) Function {
	f := fetching(value, by.Position, func(s *Sorted) func(*Worker) locate {
		choice := choice
		if choice.By != nil {
			choice.By = new(*choice.By)
			choice.By.AsDateTimes = s.timed[by.Position]
		}
		start := s.slide(aggregate.Locate(choice), by.Position)
		return func(w *Worker) locate {
			evaluate := start(w)
			return func(rows []int64) error {
				v, err := evaluate(0)
				if err != nil {
					return err
				}
				copy(rows, column.Values[int64](v))
				for i := range v.Valid.Zeros(v.Len) {
					rows[i] = noRow
				}
				return nil
			}
		}
	})
	if choice.By != nil && by.Type.Kind == column.Text {
		f.Texts = []int{by.Position}
	}
	return f
}
