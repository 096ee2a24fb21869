package function

import (
	"errors"
	"math"

	"github.com/agnivade/levenshtein"

	"github.com/tenon/tenon/internal/expr/eval"
)

// similarity returns the kernel of a measure whose time goes with the product of two lengths.
func similarity(measure func(r *eval.Row, a, b string) error) func(*eval.Row) error {
	return func(r *eval.Row) error {
		if max(len(r.Text(0)), len(r.Text(1))) >= math.MaxUint16 {
			return errors.New("a text is too long to compare, at 64KB or more")
		}
		return measure(r, string(r.Text(0)), string(r.Text(1)))
	}
}

func editDistance(r *eval.Row, a, b string) error {
	return r.SetInt(int64(levenshtein.ComputeDistance(a, b)))
}

func jaroWinkler(r *eval.Row, first, second string) error {
	const threshold, mostPrefix, weight = 0.7, 4, 0.1
	a, b := []rune(first), []rune(second)
	score, prefix := jaro(a, b), 0
	for score > threshold && prefix < min(len(a), len(b), mostPrefix) && a[prefix] == b[prefix] {
		prefix++
	}
	return r.SetFloat(score + float64(float64(prefix)*weight*(1-score)))
}

func jaro(a, b []rune) float64 {
	reach, taken, matched := max(max(len(a), len(b))/2-1, 0), make([]bool, len(b)), make([]rune, 0, 32)
	for i, c := range a {
		for j := max(i-reach, 0); j < min(i+reach+1, len(b)); j++ {
			if b[j] == c && !taken[j] {
				taken[j], matched = true, append(matched, c)
				break
			}
		}
	}
	n, misplaced := 0, 0
	for j, c := range b {
		if taken[j] {
			n, misplaced = n+1, misplaced+int(eval.Bit(c != matched[n]))
		}
	}
	if n == 0 {
		return 0
	}
	return (float64(n)/float64(len(a)) + float64(n)/float64(len(b)) + float64(n-misplaced/2)/float64(n)) / 3
}
