package render

import (
	"io"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/page"
	"github.com/tenon/tenon/internal/spec"
)

// Page writes the report as a web page.
func Page(out io.Writer, r *spec.CheckReport) error {
	p := pictureOf(r)
	return page.Write(out, r.Left.Name+" and "+r.Right.Name+": a check of their keys",
		p.header(), p.candidates(), p.overlap(), p.causes(), p.fanOut(), p.joins(), p.command(), page.Footer(p.Notes))
}

// cited shows a key, in the colour of a side if one is given, and its place.
func cited(e *spec.KeyExample, side string) page.Markup {
	return page.Fill(`<code class="{}">{}</code> <small>{}</small>`, side, keyText(e.Key), place(e))
}

func (p picture) header() page.Markup {
	could := page.Fill(`<span class="quiet">, and {} could</span>`, percent(p.Suggestion.LeftMatched, p.Left.Rows))
	return page.Fill(`<header>
		<p class="eyebrow">tenon check</p>
		<h1>{} of left’s rows match{}</h1>
		<p class="lead"><b>{}</b> and <b>{}</b>, on <code>{}</code>. The relation is <b>{}</b>: {}.</p>
		{}{}</header>`,
		percent(p.Left.Matched, p.Left.Rows), page.When(p.Suggestion.LeftMatched > p.Left.Matched, could),
		p.Left.Name, p.Right.Name, keyColumns(p.CheckReport), p.Relation, relationText(p.Relation),
		page.Each(p.Failures, func(failure string) page.Markup {
			return page.Fill(`<p class="notice rounded"><b>Failed:</b> {}.</p>`, failure)
		}),
		page.Each(p.Warnings, func(warning string) page.Markup { return page.Fill(`<p class="notice mendable">{}</p>`, warning) }))
}

func (p picture) candidates() page.Markup {
	rows := page.Each(p.Candidates, func(c spec.Candidate) page.Markup {
		return page.Fill(`<tr><td><code>{}</code><td><code>{}</code><td class="n">{}<td class="n">{}<td class="n">{}</tr>`,
			c.Left, c.Right, share(c.Overlap), share(c.LeftUnique), share(c.RightUnique))
	})
	return page.When(len(p.Candidates) > 0, page.Section("Likely keys", page.Fill(`<div class="card">
		<p>No keys were given, so the first of these was taken. The shares are estimates.</p>
		<table><tr><th>Left<th>Right<th class="n">Left’s rows found<th class="n">Unique on the left<th class="n">Unique on the right</tr>{}</table>
		</div>`, rows)))
}

func (p picture) overlap() page.Markup {
	return page.Section("Overlap", page.Fill(`<div class="card">
		<div class="overlap" aria-hidden="true"><i class="of-left" style="width: {}%"></i><i class="of-right" style="width: {}%"></i></div>
		<div class="thirds">
			<p><b class="left">{}</b> {} only on the left</p>
			<p><b>{}</b> {} on both sides</p>
			<p><b class="right">{}</b> {} only on the right</p>
		</div></div>
		<div class="pair">{}</div>`,
		page.Percent(p.Left.DistinctKeys, p.AllKeys), page.Percent(p.Right.DistinctKeys, p.AllKeys),
		diag.Thousands(p.LeftOnly), noun(p.LeftOnly, "key"), diag.Thousands(p.SharedKeys), noun(p.SharedKeys, "key"),
		diag.Thousands(p.RightOnly), noun(p.RightOnly, "key"), page.Each(p.Panels[:], panel.fates)))
}

func (p panel) fates() page.Markup {
	stack := page.Each(p.Fates, func(b bar) page.Markup {
		return page.Fill(`<i class="{}" style="width: {}%"></i>`, b.Tone, page.Percent(b.Rows, p.Rows))
	})
	legend := page.Each(p.Fates, func(b bar) page.Markup {
		return page.Fill(`<tr><td><i class="dot {}"></i>{}<td class="n">{}<td class="n quiet">{}</tr>`,
			b.Tone, b.Label, diag.Thousands(b.Rows), percent(b.Rows, p.Rows))
	})
	return page.Fill(`<div class="card">
		<h3>{} {}</h3>
		<div class="stack" aria-hidden="true">{}</div>
		<table>{}</table>
		<p class="facts">{} · {} · {} repeated · {} empty</p>
		</div>`, p.tag(), p.Name, stack, legend,
		diag.Count(p.Rows, "row"), diag.Count(p.DistinctKeys, "distinct key"), diag.Thousands(p.RepeatedKeys), diag.Thousands(p.EmptyKeys))
}

func (p panel) tag() page.Markup { return page.Fill(`<span class="tag {}">{}</span>`, p.Side, p.Side) }

func (p picture) causes() page.Markup {
	return page.When(len(p.Causes) > 0, page.Section("Why rows did not match", page.Each(p.Causes, p.cause)))
}

func (p picture) cause(c spec.Cause) page.Markup {
	meter := func(side string, rows int64) page.Markup {
		return page.Fill(`<span class="{}">{}</span><span>{}</span><b>{}</b>`,
			side, side, page.When(rows > 0, page.Fill(`<i style="width: {}%"></i>`, page.Percent(rows, p.LargestCause))), diag.Thousands(rows))
	}
	examples := page.Each(causeExamples(c), func(e sidedExample) page.Markup {
		if e.Like == nil {
			return page.Fill(`<tr><td>{}</tr>`, cited(e.KeyExample, e.Side))
		}
		return page.Fill(`<tr><td>{}<td class="like">is like<td>{}</tr>`, cited(e.KeyExample, e.Side), cited(e.Like, e.LikeSide))
	})
	return page.Fill(`<div class="card cause {}">
		<div><h3>{}</h3>{}{}<div class="meters">{}{}</div></div>
		<table class="examples">{}</table>
		</div>`, tone(c), title(c),
		page.When(len(c.Flags) > 0, page.Fill(`<p>Pass <code class="flags">{}</code></p>`, shell.Line(c.Flags))),
		page.When(advice(c) != "", page.Fill(`<p>{}</p>`, advice(c))), meter("left", c.Left.Rows), meter("right", c.Right.Rows), examples)
}

func (p picture) fanOut() page.Markup {
	rows := page.Each(p.FanOut, func(m spec.Multiplier) page.Markup {
		return page.Fill(`<tr><td>{}<td class="n">{}<td class="n">× {}<td class="n"><b>{}</b><td class="meter"><i class="many" style="width: {}%"></i></tr>`,
			cited(m.Key, ""), diag.Thousands(m.Key.Rows), diag.Thousands(m.Key.Like.Rows), diag.Thousands(m.Rows), page.Percent(m.Rows, p.FanOut[0].Rows))
	})
	multipliers := page.Fill(`<div class="card"><table>
		<tr><th>Keys that multiply most<th class="n">Left<th class="n">Right<th class="n">Joined<th class="meter"></tr>{}
		</table></div>`, rows)
	return page.Section("Fan-out", page.Fill(`<div class="pair">{}</div>{}`, page.Each(p.Panels[:], panel.histogram), page.When(len(p.FanOut) > 0, multipliers)))
}

func (p panel) histogram() page.Markup {
	columns := page.Each(p.Histogram, func(b bar) page.Markup {
		column := page.Fill(`<i class="{}" style="height: {}%"></i>`, b.Tone, page.Percent(b.Rows, p.Tallest))
		return page.Fill(`<div><span><b>{}</b>{}</span>{}</div>`, diag.Thousands(b.Rows), page.When(b.Rows > 0, column), b.Label)
	})
	repeats := page.Fill(`<p class="facts">No key repeats.</p>`)
	if len(p.MostRepeated) > 0 {
		repeats = page.Fill(`<table><tr><th>Keys that repeat most<th class="n">Rows</tr>{}</table>`, page.Each(p.MostRepeated, func(e *spec.KeyExample) page.Markup {
			return page.Fill(`<tr><td>{}<td class="n">{}</tr>`, cited(e, ""), diag.Thousands(e.Rows))
		}))
	}
	return page.Fill(`<div class="card">
		<h3>{} rows, by their matches on the {}</h3>
		<div class="columns">{}</div>
		{}</div>`, p.tag(), p.Other, columns, repeats)
}

func (p picture) joins() page.Markup {
	return page.Section("Rows of each join", page.Fill(`<div class="card kinds">{}</div>`, page.Each(kinds(p.CheckReport), func(k kind) page.Markup {
		return page.Fill(`<p><code>{}</code><b>{}</b>{}</p>`, k.Name, diag.Thousands(k.Rows),
			page.When(len(p.Suggestion.Flags) > 0, page.Fill(`<small>{} with the flags</small>`, diag.Thousands(k.SuggestedRows))))
	})))
}

func (p picture) command() page.Markup {
	merges := page.Each(p.Merges, func(m spec.KeyMerge) page.Markup {
		return page.Fill(`<div class="notice mendable"><b>Take care:</b> {}{}</div>`, mergeText(m), page.Each(m.Examples, func(e *spec.KeyExample) page.Markup {
			return page.Fill(`<br>{} is like {}`, cited(e, ""), cited(e.Like, ""))
		}))
	})
	return page.Section("The command to run", page.Fill("{}<pre>{}</pre>\n<p>With it, {}</p>{}", merges, p.Suggestion.Command, outcome(p.CheckReport),
		page.When(p.Suggestion.SimilarCommand != "", page.Fill("<p>{}</p><pre>{}</pre>", similarAdvice, p.Suggestion.SimilarCommand))))
}
