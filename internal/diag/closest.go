package diag

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// MostAlike returns the name that is spelt most like a word, and whether it is near enough to be what was meant. Case and
// outer spaces do not count, and a name that begins with the word, or has its letters in another order, is one slip away.
func MostAlike(word string, names []string) (nearest string, near bool) {
	loose := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	word, least := loose(word), -1
	for _, name := range names {
		distance := levenshtein.ComputeDistance(word, loose(name))
		if len(word) > 2 && strings.HasPrefix(loose(name), word) || SameLetters(word, loose(name)) {
			distance = min(distance, 1)
		}
		if least < 0 || distance < least {
			nearest, least = name, distance
		}
	}
	return nearest, least >= 0 && least <= len(word)/3
}

// SameLetters reports whether two words differ at most in the order of their bytes.
func SameLetters(a, b string) bool {
	return len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// Closest returns the hint that names the one of some names that is MostAlike, or "" if there are none.
func Closest(word string, names []string) (hint string) {
	if len(names) == 0 {
		return ""
	}
	nearest, _ := MostAlike(word, names)
	return "the closest is " + Quote(nearest)
}
