package gpu

import "github.com/tenon/tenon/internal/cuda"

// scanTile is how many values a block of scan.cu takes.
const scanTile = 8 * cuda.BlockThreads

// sumBefore replaces each value with the sum of those before it. To get the total as well, leave a spare value at the end.
func sumBefore(q *cuda.Queue, values cuda.Array[uint64]) {
	totals := cuda.Make[uint64](q, (values.Len+scanTile-1)/scanTile)
	q.Launch("scan_tiles", totals.Len, values, values.Len, totals)
	if totals.Len > 1 {
		sumBefore(q, totals)
		q.ForEach("scan_spread", values.Len, values, values.Len, totals)
	}
}
