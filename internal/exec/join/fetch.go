package join

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/kernel/rows"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// A payload within these bounds stays in cache as columns. They then serve as dictionaries: the join moves no values,
// and a writer formats or hashes each value once.
const (
	maxDictionaryRows  = 32 << 10
	maxDictionaryCells = 256 << 10
	maxDictionaryBytes = 8 << 20
)

func (h *BuildSide) makeDictionaries() error {
	n := h.Len()
	small := n <= maxDictionaryRows && n*len(h.payload) <= maxDictionaryCells && h.rows.Size() <= maxDictionaryBytes
	// Dictionaries are outside the budget, so even those that a loop would gain by must be a small share of it.
	affordable := int64(h.rows.Size()+16*n*len(h.payload)) < h.env.Pool.Limit()/32
	if n == 0 || !small && (!h.Loops || !affordable) || h.env.Settings.NoDictionaries ||
		slices.ContainsFunc(h.side.Schema.Select(h.payload), func(f column.Field) bool { return f.Type.Kind.IsNested() }) {
		return nil
	}
	all := column.Batch{Len: n, Columns: h.rows.Unpacker().Unpack(gather.Range(nil, 0, n), nil, len(h.payload))}
	clone, err := gather.Clone(new(memory.Heap), &all)
	if err == nil {
		h.dictionaries = clone.Columns
	}
	return err
}

// fetcher reads a build side's payload for one worker.
type fetcher struct {
	build    *BuildSide
	unpacker *rows.Unpacker
	builders []column.Builder
	columns  []*column.Vector
}

// fetcher returns a fetcher of the payload's first n columns.
func (h *BuildSide) fetcher(n int) *fetcher {
	return &fetcher{h, h.rows.Unpacker(), make([]column.Builder, n), make([]*column.Vector, n)}
}

// fetch is gather.Take for the payload.
func (f *fetcher) fetch(positions []uint32, present column.Bitmap) []*column.Vector {
	if f.build.dictionaries == nil {
		return f.unpacker.Unpack(positions, present, len(f.columns))
	}
	for i, dict := range f.build.dictionaries[:len(f.columns)] {
		f.columns[i] = gather.Refer(&f.builders[i], dict, positions, present)
	}
	return f.columns
}

// marked returns the payload of the rows whose bit has the given value, in order.
func (h *BuildSide) marked(bits column.Bitmap, set bool) format.Source {
	batchRows := h.env.Settings.BatchRows
	return exec.Ranges(0, h.Len(), exec.MorselBatches*batchRows, func() exec.ReadRange {
		f, positions := h.fetcher(len(h.payload)), make([]uint32, 0, batchRows)
		return func(from, to int, push func(*column.Batch) error) error {
			for row := from; row < to; {
				for positions = positions[:0]; row < to && len(positions) < batchRows; row++ {
					if bits.Get(row) == set {
						positions = append(positions, uint32(row))
					}
				}
				if len(positions) > 0 {
					if err := push(&column.Batch{Len: len(positions), Columns: f.fetch(positions, nil)}); err != nil {
						return err
					}
				}
			}
			return nil
		}
	})
}

// CheckUnique fails, and names the first few, if any keys repeat. The payload must include the key columns.
// partial says that the side has other rows too.
func (h *BuildSide) CheckUnique(options *spec.Join, partial bool) error {
	const named = 5
	if h.index.Unique() {
		return nil
	}
	var first [][]uint32
	var repeated int64
	for leader := range h.Len() {
		if group := h.index.Group(uint32(leader)); len(group) > 1 {
			repeated++
			if len(first) < named || group[0] < first[named-1][0] {
				first = append(first, group)
				slices.SortFunc(first, func(a, b []uint32) int { return int(a[0]) - int(b[0]) })
				first = first[:min(len(first), named)]
			}
		}
	}
	examples, f := make([]string, len(first)), h.fetcher(len(h.payload))
	for i, group := range first {
		examples[i] = h.describeKey(f.fetch(group[:1], nil)) + " in " + diag.Count(int64(len(group)), "row")
	}
	if repeated > named {
		examples = append(examples, "…")
	}
	count := diag.Count(repeated, "repeated key")
	if partial {
		count = "at least " + count
	}
	if options.Identifies {
		return diag.Errorf(diag.CheckError, "a key must tell the rows apart, and this table has %s: %s", count, strings.Join(examples, ", ")).
			Hintf("add a column to %v, or leave that out to compare whole rows", opt.On)
	}
	return diag.Errorf(diag.CheckError, "the keys are not %s: the %s side has %s: %s", options.Validate, h.side.Name, count, strings.Join(examples, ", ")).Hintf("remove the repeats, or loosen %v", opt.Validate)
}

func (h *BuildSide) describeKey(row []*column.Vector) string {
	parts := make([]string, len(h.side.Keys))
	for i, position := range h.side.Keys {
		parts[i] = diag.Quote(string(column.AppendText(nil, row[slices.Index(h.payload, position)], 0)))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
