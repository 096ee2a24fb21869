package spark_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine/querytest"
)

func TestRewrittenPlansGiveALocalRunsRows(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		r := drawTrial(t)
		r.unaccounted, r.reorders = true, rapid.Bool().Draw(t, "reorder")
		if query := querytest.Draw(t, r.folder); !querytest.HidesAFault(query) {
			r.agree(query, rapid.SampledFrom([]string{".csv", ""}).Draw(t, "extension"))
		}
	})
}
