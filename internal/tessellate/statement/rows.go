package statement

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Push takes a batch that is not empty, and is valid until it returns.
type Push = func(*column.Batch) error

// rows is the batch that one worker has in hand.
type rows struct {
	count   int
	vectors []*column.Vector // by slot; nil where none is needed, or made yet
	origin  column.Origin

	faults  []fault // in the order in which steps found them
	setsOut Push    // takes the bad rows
	// failure is that of the row after the last. It ends the run once the rows before it have gone on.
	failure error
}

// fault is what is wrong with a row.
type fault struct {
	row int
	err *diag.Error // with no place yet, since that is costly to find
}

// fail marks a row as bad for the text of a cell. Steps go on, so they must leave every cell safe to read.
func (r *rows) fail(row int, name string, cell []byte, problem string) {
	r.faults = append(r.faults, fault{row, &diag.Error{Kind: diag.DataError, Column: name, Value: string(cell), Problem: diag.Plain(diag.Quote(string(cell)) + " " + problem)}})
}

func (r *rows) locate(row int) diag.Place {
	return (&column.Batch{Origin: r.origin}).Locate(row)
}

// path returns that of the batch's file.
func (r *rows) path() string {
	if file, ok := r.origin.(column.FileOrigin); ok {
		return file.Path()
	}
	return r.locate(0).Path
}

// takeFaults returns the first fault of each bad row, in the order of the rows, and forgets them.
func (r *rows) takeFaults() []fault {
	slices.SortStableFunc(r.faults, func(a, b fault) int { return a.row - b.row })
	faults := slices.CompactFunc(r.faults, func(a, b fault) bool { return a.row == b.row })
	r.faults = r.faults[:0]
	return faults
}

// endAtFault drops the first bad row and all after it, and returns its error. There must be one.
func (r *rows) endAtFault() *diag.Error {
	first := r.takeFaults()[0]
	for slot, v := range r.vectors {
		if v != nil {
			r.vectors[slot] = v.Slice(0, first.row)
		}
	}
	r.count = first.row
	return first.err.At(r.locate(first.row))
}

// sieve is one step's memory for dropping rows.
type sieve struct {
	kept  []uint32
	live  column.Batch
	taker gather.Taker
}

// keep leaves only the rows in s.kept.
func (s *sieve) keep(r *rows) {
	if len(s.kept) == r.count {
		return
	}
	s.live = column.Batch{Len: r.count, Columns: s.live.Columns[:0], Origin: r.origin}
	for _, v := range r.vectors {
		if v != nil {
			s.live.Columns = append(s.live.Columns, v)
		}
	}
	taken := s.taker.Take(&s.live, s.kept)
	r.count, r.origin = taken.Len, taken.Origin
	for slot, next := 0, 0; slot < len(r.vectors); slot++ {
		if r.vectors[slot] != nil {
			r.vectors[slot], next = taken.Columns[next], next+1
		}
	}
}

// Start returns one worker's way to take batches of the columns that Needs gave for the wanted ones.
// The rows that result go to push, and those that are set aside to aside, with the columns of AsideSchema.
func (p *Program) Start(wanted []int, push, aside Push) Push {
	needed, r := p.Needs(wanted), &rows{vectors: make([]*column.Vector, len(p.slots)), setsOut: aside}
	steps := make([]func(*rows) error, len(p.steps))
	for i, s := range p.steps {
		steps[i] = s.start()
	}
	out := column.Batch{Columns: make([]*column.Vector, len(wanted))}
	take := func(batch *column.Batch) error {
		clear(r.vectors)
		r.count, r.origin, r.failure = batch.Len, batch.Origin, nil
		for i, slot := range needed {
			r.vectors[slot] = batch.Columns[i]
		}
		for _, step := range steps {
			if err := step(r); err != nil || r.count == 0 {
				return cmp.Or(err, r.failure)
			}
		}
		out.Len, out.Origin = r.count, r.origin
		for i, position := range wanted {
			out.Columns[i] = r.vectors[p.row[position].slot]
		}
		return cmp.Or(push(&out), r.failure)
	}
	return func(batch *column.Batch) error {
		if len(batch.Columns) > 0 || len(steps) == 0 {
			return take(batch)
		}
		for done := 0; done < batch.Len; done += column.BatchRows { // a batch without columns may have any number of rows
			if err := take(&column.Batch{Len: min(column.BatchRows, batch.Len-done), Origin: batch.Origin}); err != nil {
				return err
			}
		}
		return nil
	}
}

// failHere makes the run fail on a row that the steps so far found bad. The error points to what asked for them.
// Earlier rows still go on, so that which row fails the run, or whether a head ends it first, is the same for any batches.
func (p *Program) failHere(asked diag.Place, hint string) {
	p.add(nil, func() func(*rows) error {
		return func(r *rows) error {
			if len(r.faults) > 0 {
				err := r.endAtFault().Hintf("%s", hint)
				err.Asked, r.failure = asked, err
			}
			return nil
		}
	})
}

// settle deals with the rows of a source or a sink that the steps so far found bad. The slots show such a row.
func (p *Program) settle(records *spec.Records, shown []int) {
	if records.Errors == nil {
		p.failHere(diag.Place{}, "to set such rows aside, give an errorPath")
		return
	}
	p.shown = shown
	p.add(shown, func() func(*rows) error {
		var s sieve
		aside := &asideRows{shown: shown, readers: p.readers(shown), builders: make([]column.Builder, len(p.AsideSchema()))}
		return func(r *rows) error {
			if len(r.faults) == 0 {
				return nil
			}
			faults := r.takeFaults()
			if err := r.setsOut(aside.of(r, faults)); err != nil {
				return err
			}
			s.kept = s.kept[:0]
			for row := range r.count {
				if len(faults) > 0 && faults[0].row == row {
					faults = faults[1:]
				} else {
					s.kept = append(s.kept, uint32(row))
				}
			}
			s.keep(r)
			return nil
		}
	})
}

// The columns of a row that is set aside. Tessellate puts a stack trace in the third.
const (
	asidePlace = iota
	asideMessage
	asideTrace
	asideCells
)

// AsideSchema returns the columns of the rows that are set aside.
func (p *Program) AsideSchema() column.Schema {
	return slices.Repeat(column.Schema{{Type: column.Of(column.Binary)}}, asideCells+len(p.shown))
}

type asideRows struct {
	shown    []int
	readers  []cells
	builders []column.Builder
	batch    column.Batch
}

func (a *asideRows) of(r *rows, faults []fault) *column.Batch {
	for i := range a.builders {
		a.builders[i].Start(column.Of(column.Binary), len(faults))
	}
	for i, f := range faults {
		if place := r.locate(f.row).String(); place == "" {
			a.builders[asidePlace].SetNull(i)
		} else {
			a.builders[asidePlace].SetBytes(i, []byte(place))
		}
		a.builders[asideMessage].SetBytes(i, []byte(f.err.Error()))
		a.builders[asideTrace].SetNull(i)
		for c, slot := range a.shown {
			if v, b := a.readers[c].read(r.vectors[slot], f.row), &a.builders[asideCells+c]; v.class == null {
				b.SetNull(i)
			} else {
				b.SetAppended(i, v.appendText(b.Text()))
			}
		}
	}
	a.batch = column.Batch{Len: len(faults), Columns: a.batch.Columns[:0]}
	for i := range a.builders {
		a.batch.Columns = append(a.batch.Columns, a.builders[i].Finish())
	}
	return &a.batch
}
