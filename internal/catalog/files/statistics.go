package files

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// statistics has the answers for one input, which all its tables share.
type statistics struct {
	ctx     context.Context // of the run
	sampler *sampler
	columns map[int]catalog.ColumnStatistics
	// sealed says that a cluster has these answers. Its tasks can find no others, so nor may the submitter.
	sealed bool
}

// sampler has what a run's samples need. Its settings and its memory are its own, so that no estimate depends on the run's.
type sampler struct {
	env    exec.Env
	opened map[*setFile]*tableFile
}

func (c *Catalog) statisticsOf(ctx context.Context, scan *spec.Scan) *statistics {
	if c.statistics[scan] == nil {
		c.statistics[scan] = &statistics{ctx: ctx, sampler: &c.sampler, columns: map[int]catalog.ColumnStatistics{}}
	}
	return c.statistics[scan]
}

func (s *sampler) start(store *storage.Store) {
	const mostMemory = 32 << 20 // which only very long rows come near
	if s.opened == nil {
		s.opened, s.env = map[*setFile]*tableFile{}, exec.Env{
			Pool: memory.NewPool(memory.NewBudget(mostMemory)), Store: store, Spilled: new(atomic.Int64),
			Settings: spec.Settings{Threads: 1, Scale: 1, BatchRows: column.BatchRows, MorselBytes: 64 << 10, RowGroupRows: 128 << 10},
		}
	}
}

func (s *sampler) close() {
	for _, file := range s.opened {
		file.close()
	}
	if s.opened != nil {
		s.env.Close()
	}
	s.opened = nil
}

// Statistics implements catalog.Table. They are those of the whole input, whatever has been pruned.
func (t *Table) Statistics(position int) catalog.ColumnStatistics {
	s := t.statistics
	found, known := s.columns[position]
	if known || s.sealed || t.schema[position].Type.Kind.IsNested() || t.spec.Options.Literal != nil {
		return found
	}
	defer t.gauge.Pause()()
	s.sampler.start(t.env.Store)
	found, _ = t.estimate(position) // it is for the scan to report what is wrong
	s.columns[position] = found
	return found
}

func (t *Table) estimate(position int) (none catalog.ColumnStatistics, err error) {
	defer diag.Recover(&err)
	stored, read := t.table.Schema()[position].Type, t.schema[position].Type
	if t.files != nil {
		return t.files.estimate(t.statistics.sampler, position, read)
	}
	sample, err := t.statistics.sampler.sample(t.statistics.ctx, t.table, position)
	if err != nil {
		return none, err
	}
	return catalog.Estimate(sample, float64(t.table.Properties().Rows), stored, read), nil
}

func (s *sampler) sample(ctx context.Context, table format.Table, position int) (format.Sample, error) {
	if table, ok := table.(format.Sampler); ok {
		return table.Sample(ctx, s.env, position)
	}
	return format.Sample{}, nil
}

// estimate goes by the names of folders if those give a column to most rows, and otherwise by a few of the files.
func (s *fileSet) estimate(by *sampler, place int, read column.Type) (found catalog.ColumnStatistics, err error) {
	var holders []*setFile
	var rows, held, keyed int64
	keys := column.NewAppender(column.Of(column.Text))
	for _, f := range s.whole {
		rows += f.properties.Rows
		switch at := slices.Index(f.layout.places, place); {
		case at < 0 || f.properties.Rows == 0:
		case at < f.layout.own:
			holders, held = append(holders, f), held+f.properties.Rows
		case !f.keys[at-f.layout.own].Null:
			keys.Bytes([]byte(f.keys[at-f.layout.own].Value))
			keyed += f.properties.Rows
		}
	}
	if held <= keyed {
		found = catalog.Estimate(format.Sample{Blocks: []*column.Vector{keys.Finish()}, Whole: true}, float64(keyed), s.schema[place].Type, read)
		found.Cells = nil // which are one for each file, and not for each row
	} else if found, err = s.estimateBySome(by, holders, place, read); err != nil {
		return found, err
	}
	if held+keyed < rows {
		found.Cells = nil
		found.NullShare = 1 - (1-found.NullShare)*float64(held+keyed)/float64(rows)
	}
	return found, nil
}

// estimateBySome samples the first of some files, the middle one and the last.
func (s *fileSet) estimateBySome(by *sampler, files []*setFile, place int, read column.Type) (found catalog.ColumnStatistics, _ error) {
	const smallFile, share = 32 << 10, 100
	var rows, bytes int64
	for _, f := range files {
		rows, bytes = rows+f.properties.Rows, bytes+f.size
	}
	chosen, stored := slices.Compact([]*setFile{files[0], files[len(files)/2], files[len(files)-1]}), s.schema[place].Type
	if slices.ContainsFunc(chosen, func(f *setFile) bool { return f.opensByReading && f.size > max(smallFile, bytes/share) }) {
		return found, nil
	}
	all, least := format.Sample{Whole: len(chosen) == len(files)}, 0.0
	for i, f := range chosen {
		if by.opened[f] == nil {
			file, err := s.openMember(s.ctx, by.env, f, func(*storage.Input) {})
			if err != nil {
				return found, err
			}
			by.opened[f] = file
		}
		own, err := by.sample(s.ctx, by.opened[f].table, slices.Index(f.layout.places, place))
		if err != nil {
			return found, err
		}
		// Files that each list the same values in order show the same few, as if there were no more.
		if i == 1 {
			least = catalog.Estimate(own, float64(f.properties.Rows), stored, read).Distinct
		}
		all.Blocks, all.Summaries, all.Whole = append(all.Blocks, own.Blocks...), append(all.Summaries, own.Summaries...), all.Whole && own.Whole
	}
	found = catalog.Estimate(all, float64(rows), stored, read)
	found.Distinct = max(found.Distinct, least)
	return found, nil
}
