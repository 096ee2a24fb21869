package join

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/kernel/gather"
	"github.com/tenon/tenon/internal/spec"
)

// Column says where a column of a join's result comes from.
// One with two sources is a merged key, which has the left row's cell where there is a left row.
// One with none is the indicator, or if it has floats the score.
type Column struct {
	column.Field
	Probe int // a position in the probe side's batches, or Absent
	Build int // a position in the build side's payload, or Absent
}

// The entries of the indicator's dictionary.
const (
	indicateBoth = iota
	indicateProbeOnly
	indicateBuildOnly
)

func indicatorValues(probe, build *Side) *column.Vector {
	var b column.Builder
	b.Start(column.Of(column.String), 3)
	b.SetBytes(indicateBoth, []byte(spec.Both))
	b.SetBytes(indicateProbeOnly, []byte(probe.Name+spec.Only))
	b.SetBytes(indicateBuildOnly, []byte(build.Name+spec.Only))
	return b.Finish()
}

// joined is a run of a join's rows, before its columns are put together.
type joined struct {
	len       int
	probe     *column.Batch    // nil for build rows that stand alone
	probeRows []uint32         // nil means all, in order
	build     []*column.Vector // already fetched
	matched   column.Bitmap    // nil, or clear where a probe row stands alone
}

// assembler makes the batches of a join's result for one worker.
type assembler struct {
	prober  *Prober
	scratch []columnScratch
	batch   column.Batch
	rows    joined
	matched []uint32
	scores  []float64 // of the next pairs
}

type columnScratch struct {
	taken                  *column.Builder
	probeValue, buildValue *exec.Converter
	merged                 *mergeScratch
}

type mergeScratch struct{ chosen, flatProbe, flatBuild column.Builder }

func (j *Prober) assembler() *assembler {
	a := &assembler{prober: j, scratch: make([]columnScratch, len(j.Columns))}
	a.batch = column.Batch{Columns: make([]*column.Vector, len(j.Columns)), Origin: a}
	return a
}

// Locate implements column.Origin: a row is where its probe row was read.
func (a *assembler) Locate(row int) diag.Place {
	switch {
	case a.rows.probe == nil:
		return diag.Place{}
	case a.rows.probeRows != nil:
		row = int(a.rows.probeRows[row])
	}
	return a.rows.probe.Locate(row)
}

// Elsewhere implements column.JoinedOrigin.
func (a *assembler) Elsewhere(name string) string {
	if slices.ContainsFunc(a.prober.Columns, func(c Column) bool { return c.Name == name && c.Probe == exec.Absent && c.Build != exec.Absent }) {
		return a.prober.BuildName
	} else if a.rows.probe == nil {
		return ""
	}
	return column.Elsewhere(a.rows.probe.Origin, name)
}

func (a *assembler) assemble(rows joined) (_ *column.Batch, err error) {
	a.rows, a.batch.Len = rows, rows.len
	for i := range a.prober.Columns {
		if a.batch.Columns[i], err = a.column(&a.prober.Columns[i], &a.scratch[i]); err != nil {
			return nil, err
		}
	}
	return &a.batch, nil
}

func (a *assembler) column(c *Column, s *columnScratch) (*column.Vector, error) {
	if c.Probe == exec.Absent && c.Build == exec.Absent && c.Type.Kind == column.Float64 {
		if a.rows.probe == nil {
			return a.convert(&s.probeValue, nil, c)
		}
		return &column.Vector{Type: c.Type, Len: a.rows.len, Data: column.AsBytes(a.scores), Valid: a.rows.matched}, nil
	} else if c.Probe == exec.Absent && c.Build == exec.Absent {
		return a.indicator(column.Made(&s.taken)), nil
	}
	hasProbe := c.Probe != exec.Absent && a.rows.probe != nil
	hasBuild := c.Build != exec.Absent && (!hasProbe || a.prober.Build.side.Name == "left")
	var probe, build *column.Vector
	if hasProbe {
		if probe = a.rows.probe.Columns[c.Probe]; a.rows.probeRows != nil {
			probe = gather.Take(column.Made(&s.taken), probe, a.rows.probeRows, nil)
		}
	}
	if hasBuild {
		var err error
		if build, err = a.convert(&s.buildValue, a.rows.build[c.Build], c); err != nil || !hasProbe || a.rows.matched == nil {
			return build, err
		}
	}
	probe, err := a.convert(&s.probeValue, probe, c)
	if err != nil || !hasBuild {
		return probe, err
	}
	if c.Type.Kind.IsNested() {
		return gather.Choose(a.rows.matched, build, probe), nil
	}
	m := column.Made(&s.merged)
	merged := m.chosen.StartCopy(gather.Flatten(&m.flatProbe, probe))
	a.matched = a.rows.matched.Ones(a.matched, a.rows.len)
	gather.Overlay(&m.chosen, merged, gather.Flatten(&m.flatBuild, build), a.matched)
	return merged, nil
}

func (a *assembler) convert(with **exec.Converter, v *column.Vector, c *Column) (*column.Vector, error) {
	if v != nil && v.Type.Equal(c.Type) {
		return v, nil
	}
	v, failure := column.Made(with).Convert(v, c.Field, &a.batch)
	if failure != nil {
		return nil, failure
	}
	return v, nil
}

func (a *assembler) indicator(b *column.Builder) *column.Vector {
	v := b.StartCodes(a.prober.indicator, a.rows.len)
	usual := uint32(indicateBoth)
	if a.rows.probe == nil {
		usual = indicateBuildOnly
	}
	codes := v.Codes()
	for i := range codes {
		codes[i] = usual
	}
	for i := range a.rows.matched.Zeros(v.Len) {
		codes[i] = indicateProbeOnly
	}
	return v
}
