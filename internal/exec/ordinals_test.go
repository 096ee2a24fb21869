package exec

import (
	"context"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
)

// morselsOf returns a read that pushes morsels of the given numbers of rows.
func morselsOf(sizes ...int) func(Sink) error {
	return func(sink Sink) error {
		var env Env
		env.Settings.Threads = 1
		return Run(context.Background(), env, Ranges(0, len(sizes), 1, func() ReadRange {
			return func(morsel, _ int, push Push) error { return push(&column.Batch{Len: sizes[morsel]}) }
		}), sink)
	}
}

func TestASecondReadMustGiveTheSameMorsels(t *testing.T) {
	first := &Number{Next: new(Count)}
	if err := morselsOf(3, 2)(first); err != nil {
		t.Fatal(err)
	}
	if err := first.Again("in", new(Count), morselsOf(3, 2)); err != nil {
		t.Errorf("the same morsels: %v", err)
	}
	for _, sizes := range [][]int{{}, {3}, {3, 1}, {3, 3}, {2, 3}, {3, 2, 1}} {
		if err := first.Again("in", new(Count), morselsOf(sizes...)); err == nil || !strings.Contains(err.Error(), "the file changed") {
			t.Errorf("morsels of %v: got %v, want an error that the file changed", sizes, err)
		}
	}
}
