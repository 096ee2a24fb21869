package page

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// mostProfiles keeps a page to a few megabytes.
const mostProfiles = 2000

// Profile writes the page of a description.
func Profile(out io.Writer, report spec.Report) error {
	r, shown := report.Profile, 0
	var rows, columns, remarked int64
	var sections []Markup
	for _, g := range r.Groups {
		rows, columns = rows+g.Rows, int64(len(g.Columns))
		for _, c := range g.Columns {
			remarked += int64(min(len(c.Remarks), 1))
		}
		if own := g.Columns[:min(len(g.Columns), mostProfiles-shown)]; len(own) > 0 {
			heading := "Columns"
			if shown += len(own); len(r.By) > 0 {
				heading = GroupTitle(r, g) + ": " + diag.Count(g.Rows, "row")
			}
			sections = append(sections, Section(heading, Fill(`<div class="card list">{}</div>`, Each(own, func(c spec.ColumnProfile) Markup { return profileOf(c, g.Rows) }))))
		}
	}
	header := Fill(`<header>
<p class="eyebrow">tenon describe</p>
<h1>{}, {}</h1>
<p class="lead"><b>{}</b>{}{}</p>
{}</header>`, diag.Count(rows, "row"), diag.Count(columns+int64(len(r.By)), "column"), r.Input,
		When(len(r.By) > 0, Fill(`, in {} by <code>{}</code>`, diag.Count(int64(len(r.Groups)), "group"), strings.Join(r.By, ", "))),
		When(remarked > 0, Fill(`. There are remarks on {}.`, diag.Count(remarked, "column"))), leftOut(int64(shown), report.Rows, "column"))
	return Write(out, r.Input+": a description", slices.Concat([]Markup{header}, sections, []Markup{Footer(report.Notes)})...)
}

// GroupTitle names a group by its key, or else by its input.
func GroupTitle(r *spec.ProfileReport, g spec.GroupProfile) string {
	parts := make([]string, len(r.By))
	for i, name := range r.By {
		parts[i] = name + " " + cmp.Or(cut(g.Key[i], 80), "(none)")
	}
	return cmp.Or(strings.Join(parts, ", "), r.Input)
}

// Figure rounds a number to what a person takes in, or is empty if that is not known.
func Figure(value float64, known bool) string {
	switch size := math.Abs(value); {
	case !known:
		return ""
	case size >= 1e4 && size < 1e15:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 5, 64)
}

func profileOf(c spec.ColumnProfile, rows int64) Markup {
	bounds := append(slices.Clip(c.Bounds), "", "")
	figures := [][2]string{
		{"nulls", diag.Thousands(c.Nulls)}, {"distinct", diag.Thousands(c.Distinct)},
		{"mean", Figure(c.Mean, c.Numbers > 0)}, {"std", Figure(c.Std, c.Numbers > 1)},
		{"q25", Figure(c.Quartiles[0], c.Numbers > 0)}, {"median", Figure(c.Quartiles[1], c.Numbers > 0)}, {"q75", Figure(c.Quartiles[2], c.Numbers > 0)},
	}
	picture := frequencies(c.Commonest, rows)
	if c.Histogram != nil {
		picture = Fill(`<div class="histogram many" aria-hidden="true">{}</div><p class="ends"><span>{}</span><span>{}</span></p>{}`,
			Each(c.Histogram, func(count int64) Markup {
				return Fill(`<span title="{}">{}</span>`, diag.Count(count, "cell"), When(count > 0, Fill(`<i style="height: {}%"></i>`, Percent(count, slices.Max(c.Histogram)))))
			}), cut(bounds[0], 40), cut(bounds[1], 40),
			When(c.Commonest != nil, Fill(`<p class="ends">Commonest: {}</p>`, listed(c.Commonest))))
	} else {
		figures = append(figures, [2]string{"min", cut(bounds[0], 40)}, [2]string{"max", cut(bounds[1], 40)})
	}
	return Fill(`<article class="profile">
<div><h3>{} <span class="tag quiet">{}</span></h3>
<div class="stack thin" aria-hidden="true">{}{}</div>
<dl>{}</dl>{}</div>
<div>{}</div>
</article>`, cut(c.Name, 200), cut(c.Type, 60),
		When(c.Nulls < rows, Fill(`<i class="matched" style="width: {}%"></i>`, Percent(rows-c.Nulls, rows))),
		When(c.Nulls > 0, Fill(`<i class="absent" style="width: {}%"></i>`, Percent(c.Nulls, rows))),
		Each(figures, func(f [2]string) Markup { return When(f[1] != "", Fill(`<div><dt>{}<dd>{}</div>`, f[0], f[1])) }),
		Each(c.Remarks, func(remark string) Markup { return Fill(`<p class="remark mendable">{}</p>`, remark) }), picture)
}

func frequencies(values []spec.Frequency, rows int64) Markup {
	return When(values != nil, Fill(`<table class="frequencies">{}</table>`, Each(values, func(f spec.Frequency) Markup {
		return Fill(`<tr><td><code>{}</code><td class="meter"><i class="many" style="width: {}%"></i><td class="n">{}</tr>`, cut(f.Value, 80), Percent(f.Count, rows), diag.Thousands(f.Count))
	})))
}

func listed(values []spec.Frequency) string {
	items := make([]string, len(values))
	for i, f := range values {
		items[i] = cut(f.Value, 40) + " (" + diag.Thousands(f.Count) + ")"
	}
	return strings.Join(items, ", ")
}
