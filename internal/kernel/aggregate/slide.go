package aggregate

import (
	"github.com/tenon/tenon/internal/column"
)

// Frame is the sorted rows from From up to To. It is empty unless From is the lesser.
type Frame struct{ From, To int64 }

// Pages is one worker's way to read sorted rows, which are cut into pages that are not empty.
type Pages interface {
	// Starts returns the first row of each page, and then the number of rows.
	Starts() []int64
	// PageOf returns the page that has a row.
	PageOf(row int64) int
	// Page returns a page, which is valid until the next call.
	Page(page int) (*column.Batch, error)
}

// Sliding is what the workers that fold frames of the same rows share.
type Sliding interface {
	// Slider returns one worker's state, for arguments at the given positions of each page.
	Slider(pages Pages, args []int) Slider
	// Seal may be called once every page has been summarised. The time for a frame then does not grow with its pages.
	Seal()
}

// Slider folds frames. It is fastest when neither end of a frame is before that of the last.
type Slider interface {
	Summarise(page int) error
	// Slide returns the result for each frame, valid until the next call.
	Slide(frames []Frame) (*column.Vector, error)
}

// summaries is a tree of the states of pages: page p is at len(tree)/2+p, and each node merges the two at twice its place.
type summaries[S any] struct {
	monoid[S]
	tree   []S
	sealed bool
}

func (m monoid[S]) sliding(pages int) Sliding {
	return &summaries[S]{monoid: m, tree: make([]S, 2*pages)}
}

func (s *summaries[S]) Seal() {
	for node := len(s.tree)/2 - 1; node > 0; node-- {
		s.tree[node] = s.tree[2*node]
		s.merge(&s.tree[node], &s.tree[2*node+1])
	}
	s.sealed = true
}

// mergePages adds the pages from up to to.
func (s *summaries[S]) mergePages(into *S, from, to int) {
	var last S
	for from, to = from+len(s.tree)/2, to+len(s.tree)/2; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			s.merge(into, &s.tree[from])
		}
		if to%2 == 1 {
			earlier := s.tree[to-1]
			s.merge(&earlier, &last)
			last = earlier
		}
	}
	s.merge(into, &last)
}

func (s *summaries[S]) Slider(pages Pages, args []int) Slider {
	return &slider[S]{summaries: s, pages: pages, positions: args}
}

// slider never takes a row out of a state, which floats and extremes would not allow. It keeps instead the state of each
// suffix of the rows up to a pivot, and one state for the rows since. A frame is a suffix and that one state. Once a frame
// starts past the pivot, the suffixes are worked out again, so each row is merged three times however wide its frames are.
type slider[S any] struct {
	*summaries[S]
	pages     Pages
	positions []int
	args      []*column.Vector
	in        operand
	out       output

	lifted      [2]liftedPage[S] // the later is the one last used
	suffixes    []S              // from base
	since       S                // the rows from pivot up to end
	base, pivot int64
	end         int64
	results     []S
}

type liftedPage[S any] struct {
	Frame
	states []S
}

// statesFrom returns the states of a row, and of the rest of its page.
func (s *slider[S]) statesFrom(row int64) ([]S, error) {
	latest := &s.lifted[1]
	if row < latest.From || row >= latest.To {
		if s.lifted[0], *latest = *latest, s.lifted[0]; row < latest.From || row >= latest.To {
			if err := s.load(latest, s.pages.PageOf(row)); err != nil {
				return nil, err
			}
		}
	}
	return latest.states[row-latest.From:], nil
}

func (s *slider[S]) load(into *liftedPage[S], page int) error {
	batch, err := s.pages.Page(page)
	if err != nil {
		return err
	}
	s.args = column.Pick(s.args, batch.Columns, s.positions)
	s.in.set(s.args)
	s.in.first = s.pages.Starts()[page]
	into.Frame = Frame{s.in.first, s.in.first + int64(batch.Len)}
	into.states, err = s.liftAll(into.states, &s.in, batch.Len)
	return err
}

func (s *slider[S]) Summarise(page int) error {
	states, err := s.statesFrom(s.pages.Starts()[page])
	leaf := &s.tree[len(s.tree)/2+page]
	for i := range states {
		s.merge(leaf, &states[i])
	}
	if s.detach != nil {
		s.detach(leaf)
	}
	return err
}

func (s *slider[S]) Slide(frames []Frame) (*column.Vector, error) {
	s.results = column.Resize(s.results, len(frames))
	clear(s.results)
	for i, f := range frames {
		if f.From >= f.To {
			continue
		}
		if f.From < s.base || f.From >= s.pivot || f.To < s.end {
			if err := s.restart(f); err != nil {
				return nil, err
			}
		}
		if err := s.extend(f.To); err != nil {
			return nil, err
		}
		s.results[i] = s.suffixes[f.From-s.base]
		s.merge(&s.results[i], &s.since)
	}
	return s.finishAll(&s.out, s.results)
}

func (s *slider[S]) restart(f Frame) error {
	states, err := s.statesFrom(f.From)
	if err != nil {
		return err
	}
	s.suffixes = append(s.suffixes[:0], states[:min(int64(len(states)), f.To-f.From)]...)
	for i := len(s.suffixes) - 1; i > 0; i-- {
		s.merge(&s.suffixes[i-1], &s.suffixes[i])
	}
	var none S
	s.base, s.pivot, s.since = f.From, f.From+int64(len(s.suffixes)), none
	s.end = s.pivot
	return nil
}

func (s *slider[S]) extend(to int64) error {
	for s.end < to {
		if s.sealed && to-s.end > 1 {
			s.skipPages(to)
		}
		states, err := s.statesFrom(s.end)
		if err != nil {
			return err
		}
		states = states[:min(int64(len(states)), to-s.end)]
		for i := range states {
			s.merge(&s.since, &states[i])
		}
		s.end += int64(len(states))
	}
	return nil
}

// skipPages takes the summaries of the whole pages before the one with the frame's last row.
func (s *slider[S]) skipPages(to int64) {
	if first := s.pages.PageOf(s.end); s.pages.Starts()[first] == s.end {
		last := s.pages.PageOf(to - 1)
		s.mergePages(&s.since, first, last)
		s.end = s.pages.Starts()[last]
	}
}
