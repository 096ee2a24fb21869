package aggregate

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
)

// A batch without nulls is added by other code than one with some.
func TestANullChangesNoDigitOfADispersion(t *testing.T) {
	pool := memory.NewPool(memory.NewBudget(1 << 20))
	defer pool.Close()
	squares := Dispersion(func(_, m2, _ float64) (float64, bool) { return m2, true })
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1000, 1000), 1, 40).Draw(t, "values")
		var results [2]float64
		for nulls := range results {
			var b column.Builder
			copy(column.Values[float64](b.Start(column.Of(column.Float64), len(values)+nulls)), values)
			if nulls > 0 {
				b.SetNull(len(values))
			}
			a := squares.Accumulator(pool)
			if err := a.Grow(1); err != nil {
				t.Fatal(err)
			}
			if err := a.Add(make([]uint32, len(values)+nulls), []*column.Vector{b.Finish()}, nil); err != nil {
				t.Fatal(err)
			}
			v, err := a.Results(0, 1)
			if err != nil {
				t.Fatal(err)
			}
			results[nulls] = column.Values[float64](v)[0]
			a.Release()
		}
		if results[0] != results[1] {
			t.Fatalf("got %v, and %v with a null", results[0], results[1])
		}
	})
}
