package aggregate

import "unsafe"

// Fold names a state that is simple enough to be made elsewhere, and given to Accumulator.Merge. Each is a few 64-bit
// words, all zeros for no rows. The GPU's fold.cu has the same list.
type Fold uint8

// The folds, and the words of their states.
const (
	NoFold       Fold = iota
	CountFold         // the rows
	IntSumFold        // the rows, and their sum in two words
	FloatSumFold      // the sum, the rows, what rounding has lost, and the huge values
	DecimalFold       // the places, the rows, and the sum of their digits in three words
	LeastFold         // the value, as a word that compares as it does, and 1
	GreatestFold      // likewise
)

// Size returns the bytes of a state.
func (f Fold) Size() int {
	return int([...]uintptr{
		CountFold: unsafe.Sizeof(int64(0)), IntSumFold: unsafe.Sizeof(intSum{}), FloatSumFold: unsafe.Sizeof(floatSum{}),
		DecimalFold: unsafe.Sizeof(exactSum{}), LeastFold: unsafe.Sizeof(word{}), GreatestFold: unsafe.Sizeof(word{}),
	}[f])
}
