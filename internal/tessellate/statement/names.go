package statement

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/diag"
)

func (p *Program) formatFields(c *call) ([]entry, error) {
	format, given := c.Parameters["format"]
	formats := []string{"lowerUnderscore", "upperUnderscore", "camelCase"}
	if given && !slices.Contains(formats, format) {
		return nil, usageError(c.At, "%q is not a format of names", format).Hintf("%s", diag.Closest(format, formats))
	}
	results := slices.Clone(c.arguments)
	for i := range results {
		results[i].name = formatName(results[i].name, format)
	}
	return results, nil
}

func formatName(name, format string) string {
	gap := '_'
	if format == "camelCase" {
		gap = -1
	}
	name = strings.Map(func(c rune) rune {
		if strings.ContainsRune(`/\ .-`, c) {
			return gap
		}
		return c
	}, name)
	if !strings.Contains(name, "_") {
		name = splitAtCapitals(name)
	}
	switch format {
	case "upperUnderscore":
		return strings.ToUpper(name)
	case "camelCase":
		var camel []rune
		for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(c rune) bool { return c == '_' }) {
			letters := []rune(word)
			camel = append(append(camel, unicode.ToUpper(letters[0])), letters[1:]...)
		}
		return string(camel)
	}
	return strings.ToLower(name)
}

// splitAtCapitals puts an underscore before each run of capitals, but for one that begins the name.
func splitAtCapitals(name string) string {
	var split []rune
	for _, c := range name {
		if len(split) > 0 && unicode.IsUpper(c) && !unicode.IsUpper(split[len(split)-1]) {
			split = append(split, '_')
		}
		split = append(split, c)
	}
	return string(split)
}
