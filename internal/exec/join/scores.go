package join

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/similar"
	"github.com/tenon/tenon/internal/spec"
)

// scoreTally accounts for the best scores of some rows. It does not depend on their order.
type scoreTally struct {
	spec.SimilarReport
	// examples are the weakest matches, and the nearest misses.
	examples [2][]example
}

// example has a rank that is lower the nearer it is to the bar.
type example struct {
	rank  float64
	cells []string
	similar.Match
}

const mostExamples, mostExampleBytes = 3, 200

func (t *scoreTally) add(cells [][]byte, ranked []similar.Match, matched bool) {
	var best similar.Match
	if len(ranked) > 0 {
		best = ranked[0]
	}
	t.Scores[min(int(math.Round(best.Score*1000))*len(t.Scores)/1000, len(t.Scores)-1)]++
	list, rank := &t.examples[0], best.Score
	switch {
	case !matched:
		t.Absent, list, rank = t.Absent+1, &t.examples[1], -rank
		if len(ranked) > 1 && best.Score < similar.Bar && best.Score+ranked[1].Score >= similar.Bar {
			t.Tied++
		}
	case best.Score >= similar.Sure:
		t.Sure++
		return
	default:
		t.Doubtful++
	}
	if (matched || best.Score > 0) && (len(*list) < mostExamples || rank <= (*list)[mostExamples-1].rank) {
		keepExamples(list, example{rank, printCells(cells), best})
	}
}

func printCells(cells [][]byte) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = strings.ToValidUTF8(string(cell[:min(len(cell), mostExampleBytes)]), "")
	}
	return texts
}

func keepExamples(list *[]example, more ...example) {
	compare := func(a, b example) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), slices.Compare(a.cells, b.cells), cmp.Compare(a.Row, b.Row))
	}
	all := append(*list, more...)
	slices.SortFunc(all, compare)
	all = slices.CompactFunc(all, func(a, b example) bool { return compare(a, b) == 0 })
	*list = all[:min(len(all), mostExamples)]
}

// close adds a worker's tally to the whole.
func (k *ranker) close() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	t, own := &k.all, &k.tally
	t.Sure, t.Doubtful, t.Absent, t.Tied = t.Sure+own.Sure, t.Doubtful+own.Doubtful, t.Absent+own.Absent, t.Tied+own.Tied
	for i, n := range own.Scores {
		t.Scores[i] += n
	}
	for i := range t.examples {
		keepExamples(&t.examples[i], own.examples[i]...)
	}
}

func (k *ranking) report(built *BuildSide) *spec.SimilarReport {
	report, fetcher := k.all.SimilarReport, built.fetcher(slices.Max(k.build)+1)
	report.MinScore = *cmp.Or(k.MinScore, new(float64(similar.Bar)))
	var cells similar.Cells
	for i, list := range [2]*[]spec.ScoredPair{&report.Weakest, &report.Nearest} {
		*list = []spec.ScoredPair{}
		for _, e := range k.all.examples[i] {
			right := cells.Of(column.Pick(nil, fetcher.fetch([]uint32{e.Row}, nil), k.build), 0)
			*list = append(*list, spec.ScoredPair{Left: e.cells, Right: printCells(right), Score: e.Score})
		}
	}
	return &report
}
