package aggregate

import "math"

// Interpolation says what a quantile is when it falls between two values.
type Interpolation string

// The interpolations.
const (
	Linear   Interpolation = "linear"
	Lower    Interpolation = "lower"
	Higher   Interpolation = "higher"
	Midpoint Interpolation = "midpoint"
	Nearest  Interpolation = "nearest" // of two as near, the one at an even position
)

// Quantile is the value that a share of the values are below.
type Quantile struct {
	Share float64
	Interpolation
}

// Of returns the quantile of n values, given the way to get them by their positions in ascending order.
func (q Quantile) Of(n int64, at func(int64) (float64, error)) (float64, error) {
	position := q.Share * float64(n-1)
	switch q.Interpolation {
	case Lower:
		position = math.Floor(position)
	case Higher:
		position = math.Ceil(position)
	case Nearest:
		position = math.RoundToEven(position)
	case Midpoint:
		position = (math.Floor(position) + math.Ceil(position)) / 2
	}
	whole, fraction := math.Modf(position)
	low, err := at(int64(whole))
	if err != nil || fraction == 0 {
		return low, err
	}
	high, err := at(int64(whole) + 1)
	if gap := high - low; math.IsInf(gap, 0) || math.IsNaN(gap) || fraction == 0.5 {
		return float64(low*(1-fraction)) + float64(high*fraction), err
	}
	return low + float64((high-low)*fraction), err
}
