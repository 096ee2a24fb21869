package main

import (
	"fmt"
	"os"
	"strings"
)

// ratio is the fastest peer's time on a workload over Tenon's.
type ratio struct {
	workload, peer string
	value          float64
}

// drawChart writes an SVG with a bar for each ratio. Its colours suit a light page and a dark one.
func drawChart(path string, ratios []ratio) error {
	const width, labels, notes, top, row = 640, 130, 130, 34, 20
	largest := 1.0
	for _, r := range ratios {
		largest = max(largest, r.value)
	}
	unit, bottom := (width-labels-notes)/largest, top+row*len(ratios)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#768390">`+"\n", width, bottom+24)
	fmt.Fprintf(&svg, `<text x="%d" y="18" font-weight="bold">Times as fast as the fastest peer</text>`+"\n", labels)
	for i, r := range ratios {
		y, length := top+row*i, unit*r.value
		peer, _, _ := strings.Cut(r.peer, " ")
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labels-8, y+12, r.workload)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="15" rx="2" fill="#2f81f7"/>`, labels, y, length)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%.1f (%s)</text>`+"\n", labels+max(length, unit)+6, y+12, r.value, peer)
	}
	fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#768390" stroke-dasharray="3"/>`, labels+unit, top-4, bottom+2)
	fmt.Fprintf(&svg, `<text x="%.0f" y="%d" text-anchor="middle">as fast</text>`+"\n</svg>\n", labels+unit, bottom+16)
	return os.WriteFile(path, []byte(svg.String()), 0o666)
}
