package render

import (
	"fmt"

	"github.com/tenon/tenon/internal/spec"
)

// tone returns the class that colours a cause.
func tone(cause spec.Cause) string {
	if len(cause.Flags) > 0 {
		return "mendable"
	}
	if reason := cause.Reasons[0]; reason != spec.SerialDate && reason != spec.ZeroedID {
		return string(reason)
	}
	return string(spec.RoundedID)
}

// picture is the report, with the figures that only its charts need.
type picture struct {
	*spec.CheckReport
	Panels                       [2]panel
	LeftOnly, RightOnly, AllKeys int64
	LargestCause                 int64
}

// panel is one side.
type panel struct {
	*spec.CheckedSide
	Side, Other string
	Fates       []bar // of its rows
	Histogram   []bar // of its rows, by their number of matches
	Tallest     int64
}

type bar struct {
	Label, Tone string
	Rows        int64
}

func pictureOf(r *spec.CheckReport) picture {
	p := picture{
		CheckReport: r, LeftOnly: r.Left.DistinctKeys - r.SharedKeys, RightOnly: r.Right.DistinctKeys - r.SharedKeys,
		AllKeys: r.Left.DistinctKeys + r.Right.DistinctKeys - r.SharedKeys,
	}
	for side, checked := range r.Sides() {
		rows := map[string]int64{"matched": checked.Matched}
		for _, cause := range r.Causes {
			own := [2]int64{cause.Left.Rows, cause.Right.Rows}[side]
			rows[tone(cause)], p.LargestCause = rows[tone(cause)]+own, max(p.LargestCause, own)
		}
		panel := panel{CheckedSide: checked, Side: spec.SideNames[side], Other: spec.SideNames[1-side]}
		for _, fate := range []bar{
			{Label: "matched", Tone: "matched"}, {Label: "a flag would match", Tone: "mendable"}, {Label: "changed by a spreadsheet", Tone: "rounded"},
			{Label: "empty key", Tone: "empty"}, {Label: "no such key", Tone: "absent"},
		} {
			if fate.Rows = rows[fate.Tone]; fate.Rows > 0 {
				panel.Fates = append(panel.Fates, fate)
			}
		}
		for i, matches := range checked.Matches {
			panel.Histogram, panel.Tallest = append(panel.Histogram, histogramBar(checked.Matches[i:])), max(panel.Tallest, matches.Rows)
		}
		p.Panels[side] = panel
	}
	return p
}

// histogramBar returns the bar of the first of some ranges.
func histogramBar(ranges []spec.MatchRange) bar {
	least := ranges[0].Least
	b := bar{fmt.Sprint(least), [...]string{"absent", "matched", "many"}[min(least, 2)], ranges[0].Rows}
	if len(ranges) == 1 {
		b.Label += "+"
	} else if most := ranges[1].Least - 1; most > least {
		b.Label += fmt.Sprint("–", most)
	}
	return b
}
