package format

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// Sieve applies the tests of some filters, for as long as they drop enough rows to pay. It serves one goroutine.
type Sieve struct {
	tests []sieveTest
	awake []*sieveTest
	batch column.Batch
	taken []column.Builder
	rows  []uint32
}

type sieveTest struct {
	Filter // with its columns' places in a batch
	choose Select
	rests  bool // and is applied only for the sake of a later test
}

// NewSieve returns the sieve for batches that have a request's columns.
func NewSieve(request Request) *Sieve {
	s := new(Sieve)
	for _, f := range request.Filters {
		if f.Test != nil {
			f.Columns = column.Within(request.Columns, f.Columns)
			s.tests = append(s.tests, sieveTest{Filter: f})
			s.taken = make([]column.Builder, max(len(s.taken), len(f.Columns)))
		}
	}
	return s
}

// Wake chooses the tests for the next rows, of which there are about n. It reports whether there are any.
func (s *Sieve) Wake(n int) bool {
	s.awake = s.awake[:0]
	for i := len(s.tests) - 1; i >= 0; i-- {
		t := &s.tests[i]
		if t.rests = t.Test.rest.Load() > 0; t.rests {
			t.Test.rest.Add(-int64(n))
		}
		if !t.rests || t.Test.Condition && len(s.awake) > 0 {
			s.awake = append(s.awake, t)
		}
	}
	slices.Reverse(s.awake)
	return len(s.awake) > 0
}

// Reads reports whether a test that is awake needs the column at a place.
func (s *Sieve) Reads(place int) bool {
	return slices.ContainsFunc(s.awake, func(t *sieveTest) bool { return slices.Contains(t.Columns, place) })
}

// Sift returns the rows to keep, until its next call, or else false if all must stay. The batch needs only the columns that it Reads.
func (s *Sieve) Sift(batch *column.Batch) (rows []uint32, sifted bool) {
	left := batch.Len
	for i, t := range s.awake {
		if t.choose == nil {
			t.choose = t.Test.Start()
		}
		s.batch.Len, s.batch.Columns = left, column.Pick(s.batch.Columns, batch.Columns, t.Columns)
		for at := 0; sifted && at < len(t.Columns); at++ {
			s.batch.Columns[at] = gather.Take(&s.taken[at], s.batch.Columns[at], s.rows, nil)
		}
		kept, err := t.choose(&s.batch)
		if err != nil {
			break
		}
		// To drop a few rows would gain nothing, and might cut a join's counts short.
		if !t.pays(len(kept), left) && (!t.Test.Condition || i == len(s.awake)-1) {
			continue
		}
		if sifted {
			for at, row := range kept {
				s.rows[at] = s.rows[row]
			}
			s.rows = s.rows[:len(kept)]
		} else {
			s.rows, sifted = append(s.rows[:0], kept...), true
		}
		t.Drop(int64(left-len(s.rows)), true)
		if left = len(s.rows); left == 0 {
			break
		}
	}
	return s.rows, sifted
}

// pays judges a test by how many of a batch's n rows it kept, and sends it to rest if they are too many.
func (t *sieveTest) pays(kept, n int) bool {
	const longestRest = 8 // doublings
	share := 3
	if t.Test.Condition { // whose operator would drop the rows at once, so that only their decoding is saved
		share = 8
	}
	switch pays := kept*share <= n; {
	case t.rests:
		return pays
	case !pays:
		t.Test.rest.Store(int64(n) << min(t.Test.failures.Add(1), longestRest))
		return false
	case t.Test.failures.Load() > 0:
		t.Test.failures.Store(0)
	}
	return true
}
