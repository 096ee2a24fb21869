package format

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/internal/spec"
)

// Cutter is a table whose file can be read in pieces, each of which its format's OpenPiece opens.
type Cutter interface {
	// Cut returns pieces of about size bytes, which in turn have the file's rows, or nil if the file must be read whole.
	// The input is a file, as it is stored.
	Cut(ctx context.Context, size int64) ([]spec.Piece, error)
}

// CountableBytes is the most of a file that is read only to learn the number of a piece's first line or row. It takes seconds.
const CountableBytes = 4 << 30

// CountedFrom names a file in a place whose line or row is counted from a piece's start.
func CountedFrom(path string, offset int64) string {
	return fmt.Sprintf("%s (counting from byte %d)", path, offset)
}

// EvenSize returns the size of the fewest equal pieces, of at most size bytes, that make up total.
func EvenSize(total, size int64) int64 {
	pieces := max((total+size-1)/size, 1)
	return max((total+pieces-1)/pieces, 1)
}

// Gather puts consecutive units, such as row groups, into pieces of about size bytes. The units share the file's bytes by weight.
func Gather(weights []int64, fileBytes, size int64) (pieces []spec.Piece) {
	var total, passed float64
	for _, weight := range weights {
		total += float64(max(weight, 1))
	}
	size = EvenSize(fileBytes, size)
	latest := int64(-1)
	for i, weight := range weights {
		bytes := float64(max(weight, 1)) / total * float64(fileBytes)
		if home := int64(passed+bytes/2) / size; home != latest { // the piece in which its middle lies
			pieces, latest = append(pieces, spec.Piece{From: int64(i)}), home
		}
		last := &pieces[len(pieces)-1]
		last.To, last.Bytes, passed = int64(i+1), last.Bytes+int64(bytes), passed+bytes
	}
	return pieces
}
