package exec

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/kernel/gather"
)

// JoinColumn says where a column of a join's result comes from.
// One with two sources is a merged key, which has the left row's cell where there is a left row.
// One with none is the indicator.
type JoinColumn struct {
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
	b.SetBytes(indicateBoth, []byte("both"))
	b.SetBytes(indicateProbeOnly, []byte(probe.Name+"_only"))
	b.SetBytes(indicateBuildOnly, []byte(build.Name+"_only"))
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
	join    *Join
	scratch []columnScratch
	batch   column.Batch
	rows    joined
	matched []uint32
}

type columnScratch struct {
	taken, chosen          column.Builder
	flatProbe, flatBuild   column.Builder
	probeValue, buildValue converter
}

func (j *Join) assembler() *assembler {
	a := &assembler{join: j, scratch: make([]columnScratch, len(j.Columns))}
	a.batch = column.Batch{Columns: make([]*column.Vector, len(j.Columns)), Origin: a}
	return a
}

// Locate implements column.Origin: a row is where its probe row was read.
func (a *assembler) Locate(row int) column.Place {
	switch {
	case a.rows.probe == nil:
		return column.Place{}
	case a.rows.probeRows != nil:
		row = int(a.rows.probeRows[row])
	}
	return a.rows.probe.Locate(row)
}

func (a *assembler) assemble(rows joined) (_ *column.Batch, err error) {
	a.rows, a.batch.Len = rows, rows.len
	for i := range a.join.Columns {
		if a.batch.Columns[i], err = a.column(&a.join.Columns[i], &a.scratch[i]); err != nil {
			return nil, err
		}
	}
	return &a.batch, nil
}

func (a *assembler) column(c *JoinColumn, s *columnScratch) (*column.Vector, error) {
	if c.Probe == Absent && c.Build == Absent {
		return a.indicator(&s.taken), nil
	}
	hasProbe := c.Probe != Absent && a.rows.probe != nil
	hasBuild := c.Build != Absent && (!hasProbe || a.join.Held.side.Name == "left")
	var probe, build *column.Vector
	if hasProbe {
		if probe = a.rows.probe.Columns[c.Probe]; a.rows.probeRows != nil {
			probe = gather.Take(&s.taken, probe, a.rows.probeRows, nil)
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
	merged := s.chosen.StartCopy(gather.Flatten(&s.flatProbe, probe))
	a.matched = a.rows.matched.Ones(a.matched, a.rows.len)
	gather.Overlay(&s.chosen, merged, gather.Flatten(&s.flatBuild, build), a.matched)
	return merged, nil
}

func (a *assembler) convert(with *converter, v *column.Vector, c *JoinColumn) (*column.Vector, error) {
	v, failure := with.convert(v, c.Field, &a.batch)
	if failure != nil {
		return nil, failure
	}
	return v, nil
}

func (a *assembler) indicator(b *column.Builder) *column.Vector {
	v := b.StartCodes(a.join.indicator, a.rows.len)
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
