package exec

import "github.com/tenon/tenon/internal/column"

// DeviceRows returns the fewest rows that are worth a trip to the GPU. It follows the size of a batch, so that tests with
// small batches get there too.
func DeviceRows(env Env) int { return max(env.Settings.BatchRows/32, 2) }

// WorthATrip reports whether so many rows should go to the GPU.
func WorthATrip(env Env, rows int) bool { return env.Device != nil && rows >= DeviceRows(env) }

// BatchBytes returns about the most that a batch of large rows should take. Each later step may keep a few copies of it.
func BatchBytes(env Env) int {
	return int(min(1<<20, max(env.Pool.Limit()/int64(64*env.Settings.Threads), 64<<10)))
}

// BatchRows returns the rows for a batch that may repeat a row of the given size many times.
func BatchRows(env Env, widest int) int {
	const mostBytes = 1 << 20
	return max(min(env.Settings.BatchRows, mostBytes/(widest+1)), 1)
}

// WidestRow returns at least the bytes of long text that any one row has, leaving dictionaries aside.
func WidestRow(columns []*column.Vector) (size int) {
	for _, v := range columns {
		if len(v.Buffers) > 0 {
			longest := 0
			for _, view := range v.Views() {
				longest = max(longest, view.Len())
			}
			size += longest
		}
	}
	return size
}

// MorselBatches is how many batches make a morsel of rows that are already in memory.
const MorselBatches = 16

// RoughSize estimates the bytes of a batch's values, from some of its rows.
func RoughSize(batch *column.Batch) (size int) {
	const step = 16
	for _, v := range batch.Columns {
		for row := 0; row < v.Len; row += step {
			size += step * v.Extent(row)
		}
	}
	return size
}
