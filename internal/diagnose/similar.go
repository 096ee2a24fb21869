package diagnose

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/kernel/similar"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// suggestSimilar looks for left's examples of absent keys among right's keys, if those are few enough to be held. The report must have its citations.
func (c *checker) suggestSimilar(ctx context.Context) error {
	const mostRows = 500_000
	at := slices.IndexFunc(c.report.Causes, func(cause spec.Cause) bool { return slices.Contains(cause.Reasons, spec.NoSimilarKey) })
	if at < 0 || c.report.Right.Rows > mostRows || c.given.width() > similar.MostColumns {
		return nil
	}
	// An id that is nearly another is another.
	examples := slices.DeleteFunc(slices.Clone(c.report.Causes[at].Left.Examples), func(e *spec.KeyExample) bool {
		text := strings.Join(e.Key, "")
		return 2*utf8.RuneCountInString(letters(strings.Map(withoutDigit, text))) < max(utf8.RuneCountInString(text), 6)
	})
	if len(examples) == 0 {
		return nil
	}
	index := similar.NewIndex(c.env.Pool)
	defer index.Release()
	if err := c.indexRight(ctx, index); memory.Refused(err) {
		return nil
	} else if err != nil {
		return err
	}
	searcher := index.Searcher()
	if slices.ContainsFunc(examples, func(e *spec.KeyExample) bool {
		var cells [][]byte
		for _, cell := range e.Key {
			cells = append(cells, []byte(cell))
		}
		matches := searcher.Rank(searcher.Find(0, cells, 1, false))
		return len(matches) > 0 && matches[0].Score >= similar.Bar
	}) {
		// A key that has no letter, such as a year, must still be equal.
		var names, equal []string
		for i, k := range c.asked.Join.Keys {
			if strings.Contains(k.Left, "=") {
				return nil
			} else if k.Left == k.Right && !strings.ContainsFunc(examples[0].Key[i], unicode.IsLetter) {
				equal = append(equal, k.Left)
			} else {
				names = append(names, strings.Join(slices.Compact([]string{k.Left, k.Right}), "="))
			}
		}
		words := slices.Clone(c.asked.Command)
		if equal != nil {
			words = append(words, string(opt.On), columnList(equal))
		}
		c.report.Suggestion.SimilarCommand = shell.Line(append(words, string(opt.Similar), columnList(names)))
	}
	return nil
}

func withoutDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

func (c *checker) indexRight(ctx context.Context, index *similar.Index) error {
	var cells similar.Cells
	for part := range c.keys.n {
		if err := c.keys.piece(part).read(ctx, right, func(batch *column.Batch) (err error) {
			for row := 0; row < batch.Len && err == nil; row++ {
				err = index.Add(0, cells.Of(batch.Columns[:c.given.width()], row))
			}
			return err
		}); err != nil {
			return err
		}
	}
	return index.Finish(false)
}
