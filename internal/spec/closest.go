package spec

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the hint that names which of some names is spelt most like the given one, or "" if there are none.
func Closest(name string, names []string) (hint string) {
	loose := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	best := -1
	for _, other := range names {
		if distance := levenshtein.ComputeDistance(loose(name), loose(other)); best < 0 || distance < best {
			best, hint = distance, "the closest is "+Quote(other)
		}
	}
	return hint
}
