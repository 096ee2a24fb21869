package render

import (
	_ "embed"
	"io"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose/shell"
	"github.com/tenon/tenon/internal/spec"
)

//go:embed page.css
var pageStyle pattern

// Page writes the report as one page of HTML, which has no script and asks for nothing else.
func Page(out io.Writer, r *spec.CheckReport) error {
	p := pictureOf(r)
	page := fill(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} and {}: a check of their keys</title>
<style>{}</style>
</head>
<body>
<main>
{}{}{}{}{}{}{}{}
</main>
</body>
</html>
`, r.Left.Name, r.Right.Name, fill(pageStyle), p.header(), p.candidates(), p.overlap(), p.causes(), p.fanOut(), p.joins(), p.command(), p.footer())
	_, err := io.WriteString(out, page.html)
	return err
}

func section(heading string, content markup) markup {
	return fill("\n<section>\n<h2>{}</h2>\n{}\n</section>\n", heading, content)
}

// cited shows a key, in the colour of a side if one is given, and its place.
func cited(e *spec.KeyExample, side string) markup {
	return fill(`<code class="{}">{}</code> <small>{}</small>`, side, keyText(e.Key), place(e))
}

func (p picture) header() markup {
	could := fill(`<span class="quiet">, and {} could</span>`, percent(p.Suggestion.LeftMatched, p.Left.Rows))
	return fill(`<header>
		<p class="eyebrow">tenon check</p>
		<h1>{} of left’s rows match{}</h1>
		<p class="lead"><b>{}</b> and <b>{}</b>, on <code>{}</code>. The relation is <b>{}</b>: {}.</p>
		{}{}</header>`,
		percent(p.Left.Matched, p.Left.Rows), when(p.Suggestion.LeftMatched > p.Left.Matched, could),
		p.Left.Name, p.Right.Name, keyColumns(p.CheckReport), p.Relation, relationText(p.Relation),
		each(p.Failures, func(failure string) markup { return fill(`<p class="notice rounded"><b>Failed:</b> {}.</p>`, failure) }),
		each(p.Warnings, func(warning string) markup { return fill(`<p class="notice mendable">{}</p>`, warning) }))
}

func (p picture) candidates() markup {
	rows := each(p.Candidates, func(c spec.Candidate) markup {
		return fill(`<tr><td><code>{}</code><td><code>{}</code><td class="n">{}<td class="n">{}<td class="n">{}</tr>`,
			c.Left, c.Right, share(c.Overlap), share(c.LeftUnique), share(c.RightUnique))
	})
	return when(len(p.Candidates) > 0, section("Likely keys", fill(`<div class="card">
		<p>No keys were given, so the first of these was taken. The shares are estimates.</p>
		<table><tr><th>Left<th>Right<th class="n">Left’s rows found<th class="n">Unique on the left<th class="n">Unique on the right</tr>{}</table>
		</div>`, rows)))
}

func (p picture) overlap() markup {
	return section("Overlap", fill(`<div class="card">
		<div class="overlap" aria-hidden="true"><i class="of-left" style="width: {}%"></i><i class="of-right" style="width: {}%"></i></div>
		<div class="thirds">
			<p><b class="left">{}</b> {} only on the left</p>
			<p><b>{}</b> {} on both sides</p>
			<p><b class="right">{}</b> {} only on the right</p>
		</div></div>
		<div class="pair">{}</div>`,
		width(p.Left.DistinctKeys, p.AllKeys), width(p.Right.DistinctKeys, p.AllKeys),
		diag.Thousands(p.LeftOnly), noun(p.LeftOnly, "key"), diag.Thousands(p.SharedKeys), noun(p.SharedKeys, "key"),
		diag.Thousands(p.RightOnly), noun(p.RightOnly, "key"), each(p.Panels[:], panel.fates)))
}

func (p panel) fates() markup {
	stack := each(p.Fates, func(b bar) markup {
		return fill(`<i class="{}" style="width: {}%"></i>`, b.Tone, width(b.Rows, p.Rows))
	})
	legend := each(p.Fates, func(b bar) markup {
		return fill(`<tr><td><i class="dot {}"></i>{}<td class="n">{}<td class="n quiet">{}</tr>`,
			b.Tone, b.Label, diag.Thousands(b.Rows), percent(b.Rows, p.Rows))
	})
	return fill(`<div class="card">
		<h3>{} {}</h3>
		<div class="stack" aria-hidden="true">{}</div>
		<table>{}</table>
		<p class="facts">{} · {} · {} repeated · {} empty</p>
		</div>`, p.tag(), p.Name, stack, legend,
		diag.Count(p.Rows, "row"), diag.Count(p.DistinctKeys, "distinct key"), diag.Thousands(p.RepeatedKeys), diag.Thousands(p.EmptyKeys))
}

func (p panel) tag() markup { return fill(`<span class="tag {}">{}</span>`, p.Side, p.Side) }

func (p picture) causes() markup {
	return when(len(p.Causes) > 0, section("Why rows did not match", each(p.Causes, p.cause)))
}

func (p picture) cause(c spec.Cause) markup {
	meter := func(side string, rows int64) markup {
		return fill(`<span class="{}">{}</span><span>{}</span><b>{}</b>`,
			side, side, when(rows > 0, fill(`<i style="width: {}%"></i>`, width(rows, p.LargestCause))), diag.Thousands(rows))
	}
	examples := each(causeExamples(c), func(e sidedExample) markup {
		if e.Like == nil {
			return fill(`<tr><td>{}</tr>`, cited(e.KeyExample, e.Side))
		}
		return fill(`<tr><td>{}<td class="like">is like<td>{}</tr>`, cited(e.KeyExample, e.Side), cited(e.Like, e.LikeSide))
	})
	return fill(`<div class="card cause {}">
		<div><h3>{}</h3>{}{}<div class="meters">{}{}</div></div>
		<table class="examples">{}</table>
		</div>`, tone(c), title(c),
		when(len(c.Flags) > 0, fill(`<p>Pass <code class="flags">{}</code></p>`, shell.Line(c.Flags))),
		when(advice(c) != "", fill(`<p>{}</p>`, advice(c))), meter("left", c.Left.Rows), meter("right", c.Right.Rows), examples)
}

func (p picture) fanOut() markup {
	rows := each(p.FanOut, func(m spec.Multiplier) markup {
		return fill(`<tr><td>{}<td class="n">{}<td class="n">× {}<td class="n"><b>{}</b><td class="meter"><i class="many" style="width: {}%"></i></tr>`,
			cited(m.Key, ""), diag.Thousands(m.Key.Rows), diag.Thousands(m.Key.Like.Rows), diag.Thousands(m.Rows), width(m.Rows, p.FanOut[0].Rows))
	})
	multipliers := fill(`<div class="card"><table>
		<tr><th>Keys that multiply most<th class="n">Left<th class="n">Right<th class="n">Joined<th class="meter"></tr>{}
		</table></div>`, rows)
	return section("Fan-out", fill(`<div class="pair">{}</div>{}`, each(p.Panels[:], panel.histogram), when(len(p.FanOut) > 0, multipliers)))
}

func (p panel) histogram() markup {
	columns := each(p.Histogram, func(b bar) markup {
		column := fill(`<i class="{}" style="height: {}%"></i>`, b.Tone, width(b.Rows, p.Tallest))
		return fill(`<div><span><b>{}</b>{}</span>{}</div>`, diag.Thousands(b.Rows), when(b.Rows > 0, column), b.Label)
	})
	repeats := fill(`<p class="facts">No key repeats.</p>`)
	if len(p.MostRepeated) > 0 {
		repeats = fill(`<table><tr><th>Keys that repeat most<th class="n">Rows</tr>{}</table>`, each(p.MostRepeated, func(e *spec.KeyExample) markup {
			return fill(`<tr><td>{}<td class="n">{}</tr>`, cited(e, ""), diag.Thousands(e.Rows))
		}))
	}
	return fill(`<div class="card">
		<h3>{} rows, by their matches on the {}</h3>
		<div class="columns">{}</div>
		{}</div>`, p.tag(), p.Other, columns, repeats)
}

func (p picture) joins() markup {
	return section("Rows of each join", fill(`<div class="card kinds">{}</div>`, each(kinds(p.CheckReport), func(k kind) markup {
		return fill(`<p><code>{}</code><b>{}</b>{}</p>`, k.Name, diag.Thousands(k.Rows),
			when(len(p.Suggestion.Flags) > 0, fill(`<small>{} with the flags</small>`, diag.Thousands(k.SuggestedRows))))
	})))
}

func (p picture) command() markup {
	merges := each(p.Merges, func(m spec.KeyMerge) markup {
		return fill(`<div class="notice mendable"><b>Take care:</b> {}{}</div>`, mergeText(m), each(m.Examples, func(e *spec.KeyExample) markup {
			return fill(`<br>{} is like {}`, cited(e, ""), cited(e.Like, ""))
		}))
	})
	return section("The command to run", fill("{}<pre>{}</pre>\n<p>With it, {}</p>", merges, p.Suggestion.Command, outcome(p.CheckReport)))
}

func (p picture) footer() markup {
	notes := each(p.Notes, func(note string) markup { return fill(`<p>Note: {}</p>`, note) })
	return when(len(p.Notes) > 0, fill(`<footer>{}</footer>`, notes))
}
