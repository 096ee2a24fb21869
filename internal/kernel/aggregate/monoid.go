package aggregate

import (
	"math/bits"
	"unsafe"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/simd"
)

// monoid is a function whose state has a fixed size. The zero state stands for no rows.
type monoid[S any] struct {
	result column.Type
	// lift sets the state of each row by itself. What it sets for a null does not matter.
	lift func(dst []S, in *operand) error
	// merge adds to a state that of later rows.
	merge func(into, later *S)
	// finish sets row i of out.
	finish func(out *output, i int, state *S) error
	// addAll, if not nil, does the work of lift and merge faster, for an argument without nulls and its rows from one on.
	addAll func(states []S, groups []uint32, in *operand, from int)
	// mergeAll, if not nil, merges a state into each of some groups' faster than merge would.
	mergeAll func(states []S, groups []uint32, later []S)
	// detach, if not nil, stops a state from keeping its whole batch in memory.
	detach func(*S)
	// parses says that lift reads text, and so can fail.
	parses bool
	// fold, if set, must mean the same as lift and merge.
	fold Fold
}

// operand is one worker's argument, without its dictionary. A function of no argument has none. With two, a row is null
// if either is.
type operand struct {
	*column.Vector
	first  int64 // the number of its first row among sorted rows
	flat   column.Builder
	ints   []int64
	floats []float64
	second *operand
	paired column.Builder
}

func (o *operand) set(args []*column.Vector) {
	if o.ints, o.floats = o.ints[:0], o.floats[:0]; len(args) > 0 {
		o.Vector = gather.Flatten(&o.flat, args[0])
	}
	if len(args) < 2 {
		return
	}
	if o.second == nil {
		o.second = new(operand)
	}
	if o.second.set(args[1:]); o.second.Valid != nil {
		o.Vector = o.paired.StartCopy(o.Vector)
		for row := range o.second.Valid.Zeros(o.Len) {
			o.paired.SetNull(row)
		}
	}
}

// asInts returns bools, integers or times. A uint64 keeps its bits.
func (o *operand) asInts() []int64 {
	if o.Width() == 8 {
		return column.Values[int64](o.Vector)
	} else if len(o.ints) > 0 {
		return o.ints
	}
	o.ints = column.Resize(o.ints, o.Len)
	switch o.Type.Kind {
	case column.Int32, column.Date:
		widen(o.ints, column.Values[int32](o.Vector))
	case column.Bool, column.Null:
		widen(o.ints, o.Data[:o.Len])
	default:
		for i := range o.ints {
			o.ints[i] = o.Int(i)
		}
	}
	return o.ints
}

func (o *operand) asFloats() []float64 {
	if o.Width() == 8 {
		return column.Values[float64](o.Vector)
	} else if len(o.floats) > 0 {
		return o.floats
	}
	o.floats = column.Resize(o.floats, o.Len)
	widen(o.floats, column.Values[float32](o.Vector))
	return o.floats
}

func widen[To int64 | float64, From uint8 | int32 | float32](dst []To, src []From) {
	for i, value := range src {
		dst[i] = To(value)
	}
}

// output is a vector of results being built.
type output struct {
	column.Builder
	vector  *column.Vector
	members []*output // of a struct
}

func (o *output) start(t column.Type, n int) {
	o.vector = o.Start(t, n)
	for i, member := range t.Fields {
		if i == len(o.members) {
			o.members = append(o.members, new(output))
		}
		o.members[i].start(member.Type, n)
		o.vector.Children = append(o.vector.Children, o.members[i].vector)
	}
}

func (o *output) setFloat(i int, value float64) error {
	if o.vector.Type.Kind == column.Float32 {
		column.Values[float32](o.vector)[i] = float32(value)
	} else {
		column.Values[float64](o.vector)[i] = value
	}
	return nil
}

func (o *output) setInt(i int, value int64) error {
	o.SetInt(i, value)
	return nil
}

func (o *output) setNull(i int) error {
	o.SetNull(i)
	return nil
}

// liftAll returns the state of each of n rows, in the memory of dst.
func (m *monoid[S]) liftAll(dst []S, in *operand, n int) ([]S, error) {
	dst = column.Resize(dst, n)
	if err := m.lift(dst, in); err != nil || in.Vector == nil {
		return dst, err
	}
	var none S
	for i := range in.Valid.Zeros(n) {
		dst[i] = none
	}
	return dst, nil
}

func (m *monoid[S]) finishAll(out *output, states []S) (*column.Vector, error) {
	out.start(m.result, len(states))
	for i := range states {
		if err := m.finish(out, i, &states[i]); err != nil {
			return nil, err
		}
	}
	for _, member := range out.members {
		member.Finish()
	}
	return out.Finish(), nil
}

// function is for a state that holds no pointers.
func (m monoid[S]) function() Function {
	f := Function{Type: m.result, Sliding: m.sliding, Fold: m.fold}
	f.Accumulator = func(pool *memory.Pool) Accumulator { return &fixedStates[S]{monoid: m, pool: pool} }
	if m.parses {
		f.Check = func() func([]*column.Vector) error {
			var in operand
			var states []S
			return func(args []*column.Vector) (err error) {
				in.set(args)
				states, err = m.liftAll(states, &in, in.Len)
				return err
			}
		}
	}
	return f
}

// fixedStates is the Accumulator of a monoid.
type fixedStates[S any] struct {
	monoid[S]
	pool           *memory.Pool
	states, lifted []S
	in             operand
	out            output
	buffer         [1][]byte
	ahead          simd.Lookahead
}

func (a *fixedStates[S]) stateSize() int {
	var state S
	return int(unsafe.Sizeof(state))
}

func (a *fixedStates[S]) Grow(n int) error { return memory.Extend(a.pool, &a.states, n) }
func (a *fixedStates[S]) Size() int        { return len(a.states) * a.stateSize() }
func (a *fixedStates[S]) Reset()           { a.states = a.states[:0] }

func (a *fixedStates[S]) Release() {
	memory.Free(a.pool, a.states)
	a.states = nil
}

func (a *fixedStates[S]) Add(groups []uint32, args []*column.Vector, _ []int64) (err error) {
	if a.in.set(args); a.addAll != nil && (a.in.Vector == nil || a.in.Valid == nil) {
		for from, to := range simd.Aim(&a.ahead, a.states, groups).Rows(len(groups)) {
			a.addAll(a.states, groups[from:to], &a.in, from)
		}
		return nil
	}
	if a.lifted, err = a.liftAll(a.lifted, &a.in, len(groups)); err == nil {
		a.mergeLifted(groups)
	}
	return err
}

func (a *fixedStates[S]) mergeLifted(groups []uint32) {
	for from, to := range simd.Aim(&a.ahead, a.states, groups).Rows(len(groups)) {
		states, lifted, merge := a.states, a.lifted[from:to], a.merge
		if a.mergeAll != nil {
			a.mergeAll(states, groups[from:to], lifted)
			continue
		}
		for i, group := range groups[from:to] {
			merge(&states[group], &lifted[i])
		}
	}
}

// States leaves out the zeros that a state ends in, as that of a row or two tends to. Its size is a multiple of eight.
func (a *fixedStates[S]) States(from, to int) *column.Vector {
	v, size := a.out.Start(column.Of(column.Binary), to-from), a.stateSize()
	a.buffer[0] = column.AsBytes(a.states[from:to])
	words, each := column.As[uint64](a.buffer[0]), size/8
	for i, views := 0, v.Views(); i < len(views); i++ {
		state := words[i*each:][:each]
		for len(state) > 1 && state[len(state)-1] == 0 {
			state = state[:len(state)-1]
		}
		n, last := uint64(8*len(state)-bits.LeadingZeros64(state[len(state)-1])/8), state[len(state)-1]
		switch views[i].Head = n | state[0]<<32; {
		case n > column.MaxInline:
			views[i] = views[i].Moved(0, i*size)
		case n > 8:
			views[i].Tail = state[0]>>32 | last<<32
		default:
			views[i].Tail = state[0] >> 32
		}
	}
	v.Buffers = a.buffer[:]
	return v
}

func (a *fixedStates[S]) Merge(groups []uint32, states *column.Vector) error {
	a.lifted = column.Resize(a.lifted, len(groups))
	clear(a.lifted)
	words, each := column.As[uint64](column.AsBytes(a.lifted)), a.stateSize()/8
	for i, view := range states.Views() {
		state := words[i*each:][:each]
		if !view.IsInline() {
			copy(column.AsBytes(state), view.Bytes(states.Buffers))
		} else if state[0] = view.Head>>32 | view.Tail<<32; each > 1 {
			state[1] = view.Tail >> 32
		}
	}
	a.mergeLifted(groups)
	return nil
}

func (a *fixedStates[S]) Results(from, to int) (*column.Vector, error) {
	return a.finishAll(&a.out, a.states[from:to])
}
