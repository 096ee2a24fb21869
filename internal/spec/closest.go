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

// List returns names in quotes, as many as a message has room for.
func List(names []string) string {
	const listed = 40
	var quoted []string
	for _, name := range names[:min(len(names), listed)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > listed {
		quoted = append(quoted, "and "+Thousands(int64(len(names)-listed))+" more")
	}
	return strings.Join(quoted, ", ")
}
