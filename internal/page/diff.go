package page

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// What a page shows at most of a diff's rows, which keeps it to a few megabytes.
const (
	mostRows      = 2000
	mostCells     = 40_000
	mostColumns   = 100
	mostCellBytes = 2000
)

// Changes keeps the first rows that come from a diff, and then writes their page.
type Changes struct {
	// Partial says that other verbs follow the diff.
	Partial bool
	names   []string
	shown   []int // the columns
	rows    [][]*string
	places  spec.ChangeColumns // among those
}

// NewChanges returns a page for rows that have some columns.
func NewChanges(schema column.Schema) *Changes {
	c := &Changes{names: schema.Names(), shown: column.Positions(0, min(len(schema), mostColumns))}
	if change := spec.ChangeColumnsOf(c.names).Change; change >= mostColumns {
		c.shown[mostColumns-1] = change
	}
	c.places = spec.ChangeColumnsOf(schema.Select(c.shown).Names())
	return c
}

// Add takes the next rows.
func (c *Changes) Add(batch *column.Batch) error {
	for i := 0; i < batch.Len && len(c.rows) < min(mostRows, mostCells/len(c.shown)); i++ {
		row := make([]*string, len(c.shown))
		for at, position := range c.shown {
			if v := batch.Columns[position]; !v.IsNull(i) {
				row[at] = new(string(column.AppendPrintable(nil, v, i)))
			}
		}
		c.shorten(row)
		c.rows = append(c.rows, row)
	}
	return nil
}

// shorten cuts long cells, and keeps the place where the old and the new one part.
func (c *Changes) shorten(row []*string) {
	if was, is := c.places.Old, c.places.New; min(was, is) >= 0 && row[was] != nil && row[is] != nil {
		for shared := mostCellBytes / 2; min(len(*row[was]), len(*row[is])) >= shared && (*row[was])[:shared] == (*row[is])[:shared]; {
			*row[was], *row[is] = strings.ToValidUTF8((*row[was])[shared/2:], ""), strings.ToValidUTF8((*row[is])[shared/2:], "")
		}
	}
	for _, cell := range row {
		if cell != nil {
			*cell = strings.Clone(cut(*cell, mostCellBytes))
		}
	}
}

// Write writes the page, given the report of a run that has a diff.
func (c *Changes) Write(out io.Writer, report spec.Report) error {
	d := report.Diffs[len(report.Diffs)-1]
	all, differing := d.Same+d.Changed+d.Added+d.Removed, d.Changed+d.Added+d.Removed
	headline := Fill(`{} of {} differ`, diag.Thousands(differing), diag.Count(all, "row"))
	switch differing {
	case 0:
		headline = Fill(`No row differs`)
	case 1:
		headline = Fill(`{}s`, headline)
	}
	by := Fill(`as whole rows`)
	if len(d.Keys) > 0 {
		by = Fill(`by <code>{}</code>`, strings.Join(d.Keys, ", "))
	}
	header := Fill(`<header>
<p class="eyebrow">tenon diff</p>
<h1>{}</h1>
<p class="lead">From <b>{}</b> to <b>{}</b>, {}.</p>
{}{}</header>`, headline, d.Old, d.New, by, When(c.Partial, Fill(`<p class="notice">Further steps chose what is listed under Changes. The counts are of all rows.</p>`)), columnNotices(d))
	return Write(out, d.Old+" and "+d.New+": what changed", header, fates(d, all), cellCounts(d), c.table(report.Rows), Footer(report.Notes))
}

func columnNotices(d spec.DiffReport) Markup {
	const most = 50
	notice := func(tone, title string, names []string) Markup {
		return When(len(names) > 0, Fill(`<p class="notice {}"><b>{}:</b>{}{}</p>`, tone, title,
			Each(names[:min(len(names), most)], func(name string) Markup { return Fill(` <code>{}</code>`, cut(name, 200)) }),
			When(len(names) > most, Fill(` and {} more`, diag.Thousands(int64(len(names)-most))))))
	}
	var retyped []string
	for _, c := range d.Retyped {
		retyped = append(retyped, c.Name+": "+c.Old+" → "+c.New)
	}
	return Fill(`{}{}{}`, notice(spec.Added, "Columns added", d.AddedColumns), notice(spec.Removed, "Columns removed", d.RemovedColumns), notice(spec.Changed, "Types changed", retyped))
}

func fates(d spec.DiffReport, all int64) Markup {
	type fate struct {
		tone, label string
		rows        int64
	}
	list := []fate{{"absent", "the same", d.Same}, {spec.Changed, spec.Changed, d.Changed}, {spec.Added, spec.Added, d.Added}, {spec.Removed, spec.Removed, d.Removed}}
	return Section("Rows", Fill(`<div class="card"><div class="stack" aria-hidden="true">{}</div><div class="kinds">{}</div></div>`,
		Each(list, func(f fate) Markup {
			return When(f.rows > 0, Fill(`<i class="{}" style="width: {}%"></i>`, f.tone, Percent(f.rows, all)))
		}),
		Each(list, func(f fate) Markup {
			return Fill(`<p><b>{}</b><i class="dot {}"></i>{}</p>`, diag.Thousands(f.rows), f.tone, f.label)
		})))
}

// cellCounts lists the columns that have most changes.
func cellCounts(d spec.DiffReport) Markup {
	const most = 15
	columns := slices.DeleteFunc(slices.Clone(d.Columns), func(c spec.ColumnDiff) bool { return c.Changed+c.Respelt+c.Tolerated == 0 })
	slices.SortStableFunc(columns, func(a, b spec.ColumnDiff) int { return cmp.Compare(b.Changed, a.Changed) })
	respelt := slices.ContainsFunc(columns, func(c spec.ColumnDiff) bool { return c.Respelt > 0 })
	tolerated := slices.ContainsFunc(columns, func(c spec.ColumnDiff) bool { return c.Tolerated > 0 })
	rows := Each(columns[:min(len(columns), most)], func(c spec.ColumnDiff) Markup {
		return Fill(`<tr><td><code>{}</code><td class="meter">{}<td class="n"><b>{}</b>{}{}</tr>`, cut(c.Name, 200),
			When(c.Changed > 0, Fill(`<i class="changed" style="width: {}%"></i>`, Percent(c.Changed, columns[0].Changed))), diag.Thousands(c.Changed),
			When(respelt, Fill(`<td class="n">{}`, diag.Thousands(c.Respelt))), When(tolerated, Fill(`<td class="n">{}`, diag.Thousands(c.Tolerated))))
	})
	return When(len(columns) > 0, Section("Cells", Fill(`<div class="card list"><table><tr><th>Column<th class="meter"><th class="n">Changed{}{}</tr>{}</table>{}</div>`,
		When(respelt, Fill(`<th class="n">Only respelt`)), When(tolerated, Fill(`<th class="n">Tolerated`)), rows,
		When(len(columns) > most, Fill(`<p class="facts">Fewer changed in {}.</p>`, diag.Count(int64(len(columns)-most), "other column"))))))
}

func (c *Changes) table(all int64) Markup {
	header := Each(c.shown, func(position int) Markup { return Fill(`<th>{}`, cut(c.names[position], 200)) })
	return When(all > 0, Section("Changes", Fill(`{}{}<div class="card list scrolls"><table class="changes"><thead><tr>{}</tr></thead>{}</table></div>`,
		leftOut(int64(len(c.rows)), all, "change"), leftOut(int64(len(c.shown)), int64(len(c.names)), "column"), header, Each(c.rows, c.row))))
}

func (c *Changes) row(cells []*string) Markup {
	at := func(i int) string {
		if i < 0 || cells[i] == nil {
			return ""
		}
		return *cells[i]
	}
	change := at(c.places.Change)
	return Fill("<tr>{}</tr>\n", Each(column.Positions(0, len(cells)), func(i int) Markup {
		switch tone := c.places.Tone(change, i); {
		case cells[i] == nil && (change == spec.Changed || i < c.places.Change):
			return Fill(`<td class="{}"><small>null</small>`, tone)
		case change == spec.Changed && (i == c.places.Old || i == c.places.New):
			before, own, after := differingPart(at(i), at(c.places.Old+c.places.New-i))
			return Fill(`<td class="{}"><code>{}<mark>{}</mark>{}</code>`, tone, before, own, after)
		default:
			return Fill(`<td class="{}">{}`, tone, at(i))
		}
	}))
}

// differingPart cuts text around what another lacks of it. A long start or end that both have is shortened.
func differingPart(text, other string) (before, own, after string) {
	const context = 40
	a, b := []rune(text), []rune(other)
	from, to := 0, 0
	for from < min(len(a), len(b)) && a[from] == b[from] {
		from++
	}
	for to < min(len(a), len(b))-from && a[len(a)-1-to] == b[len(b)-1-to] {
		to++
	}
	if before = string(a[max(from-context, 0):from]); from > context {
		before = "…" + before
	}
	return before, cut(string(a[from:len(a)-to]), 10*context), cut(string(a[len(a)-to:]), context)
}
