package parquet

import (
	"context"
	"math/bits"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"

	meta "github.com/parquet-go/parquet-go/format"
)

// Sample implements format.Sampler. It has the footer's statistics and, of the first row group and the last, the size of
// the dictionary and the first rows.
func (t *table) Sample(ctx context.Context, env format.Env, position int) (s format.Sample, _ error) {
	f := t.fields[position]
	if !f.isLeaf() || f.refusal != "" {
		return s, nil
	}
	var groups []int
	var total int64
	for i := range t.groups {
		if group := &t.groups[i]; group.NumRows > 0 {
			groups, total = append(groups, i), total+group.Columns[f.chunk].MetaData.TotalUncompressedSize
			s.Summaries = append(s.Summaries, f.summaryOf(group))
		}
	}
	var sampled []int
	for i, at := range groups {
		summary, chunk := &s.Summaries[i], &t.groups[at].Columns[f.chunk].MetaData
		if i > 0 && (i < len(groups)-1 || t.in.IsRemote()) {
			continue
		}
		header, _, err := (&pageReader{in: t.in}).readHeader(chunk.firstPage())
		if err != nil {
			return s, err
		}
		if header.Type == meta.DictionaryPage && summary.Distinct == 0 {
			summary.Distinct = dictionarySize(chunk, &header)
		}
		if format.WorthSampling(int64(header.UncompressedPageSize), total/2) {
			sampled = append(sampled, at)
		}
	}
	// A whole page is decompressed for its first rows, while the rest of the run waits.
	var reading errgroup.Group
	ends := make([]format.Sample, len(sampled))
	for i, at := range sampled {
		reading.Go(func() (err error) {
			defer diag.Recover(&err)
			one := *t
			one.env, one.groups = env, t.groups[at:at+1]
			ends[i].Whole, err = ends[i].AddBlock(ctx, &one, position, format.BlockRows)
			return err
		})
	}
	err := reading.Wait()
	for _, end := range ends {
		s.Blocks, s.Whole = append(s.Blocks, end.Blocks...), end.Whole && len(groups) == 1
	}
	return s, err
}

func (f *field) summaryOf(group *rowGroup) format.Summary {
	claimed := &group.Columns[f.chunk].MetaData.Statistics
	s := format.Summary{Rows: group.NumRows, Nulls: -1, Distinct: max(claimed.DistinctCount, 0)}
	if claimed.NullCount.Valid {
		s.Nulls = claimed.NullCount.V
	}
	if !f.hasBounds() {
		return s
	}
	if low, high := boundValue(f, claimed.MinValue), boundValue(f, claimed.MaxValue); low != nil && high != nil {
		s.Low, s.High = low, high
	}
	return s
}

// dictionarySize returns the number of a dictionary's entries, or 0 if the chunk is too large to hold only codes. Its writer
// then gave the dictionary up partway.
func dictionarySize(chunk *chunkMetaData, header *meta.PageHeader) int64 {
	const slackBits, slackBytes = 3, 1 << 10 // for levels and headers
	entries := int64(max(header.DictionaryPageHeader.V.NumValues, 0))
	codes := chunk.NumValues * int64(bits.Len64(uint64(entries))+slackBits) / 8
	if chunk.TotalUncompressedSize-int64(header.UncompressedPageSize) > codes+slackBytes {
		return 0
	}
	return entries
}
