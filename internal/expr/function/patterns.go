package function

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/eval"
)

func patterns() []Function {
	return []Function{
		{Usage: "like(x, pattern[, escape])", Takes: of(Text), Gives: Bool, Properties: TestsText, Prepare: like("")},
		{Usage: "ilike(x, pattern[, escape])", Takes: of(Text), Gives: Bool, Properties: TestsText, Prepare: like("i")},
		{Usage: "regexp_matches(x, pattern)", Takes: of(Text), Gives: Bool, Properties: TestsText, Doc: "Whether an RE2 pattern is found anywhere",
			Prepare: withPattern(strings.Clone, matches)},
		{Usage: "regexp_full_match(x, pattern)", Takes: of(Text), Gives: Bool, Properties: TestsText, Doc: "`x similar to pattern`: whether it matches all of the text",
			Prepare: withPattern(func(pattern string) string { return "^(?:" + pattern + ")$" }, matches)},
		{Usage: "regexp_extract(x, pattern[, group])", Takes: of(Text, Text, Whole), Gives: Text, Doc: "The first match, or a group of it; null if nothing matches",
			Prepare: withPattern(strings.Clone, extract)},
		{Usage: "regexp_replace(x, pattern, with[, flags])", Takes: of(Text), Gives: Text, Prepare: replaceMatches,
			Doc: "Replaces every match, or only the first if there are flags and `g` is not among them. `i` ignores case, and `s` lets `.` match a line break. `\\1` is the first group"},
	}
}

func replaceMatches(c *Call) error {
	every, modes := true, ""
	if len(c.Args) > 3 {
		flags := c.Args[3].Constant
		if flags == nil || len(bytes.Trim(flags, "gis")) > 0 {
			return c.Args[3].Errorf("the flags must be some of g, i and s, the same for every row")
		}
		if every, modes = bytes.ContainsRune(flags, 'g'), strings.ReplaceAll(string(flags), "g", ""); modes != "" {
			modes = "(?" + modes + ")"
		}
	}
	return withPattern(func(pattern string) string { return modes + pattern }, func(r *eval.Row, re *regexp.Regexp) error {
		text := r.Text(0)
		if r.Scratch = appendTemplate(r.Scratch[:0], r.Text(2)); every {
			return r.SetText(re.ReplaceAll(text, r.Scratch))
		}
		match := re.FindSubmatchIndex(text)
		if match == nil {
			return r.SetText(text)
		}
		return r.SetText(append(re.Expand(slices.Clone(text[:match[0]]), r.Scratch, text, match), text[match[1]:]...))
	})(c)
}

// withPattern prepares a function whose second argument, once translated, is a regular expression.
func withPattern(translate func(string) string, each func(*eval.Row, *regexp.Regexp) error) func(*Call) error {
	return func(c *Call) error {
		if pattern := c.Args[1]; pattern.Constant != nil {
			if _, err := regexp.Compile(translate(string(pattern.Constant))); err != nil {
				return pattern.Errorf("%s", diag.Excerpt(err.Error(), 0))
			}
			if c.Class == eval.BoolClass {
				c.Properties |= Total
			}
		}
		c.Each = func(r *eval.Row) error {
			re, err := r.Regexp(1, translate)
			if err != nil {
				return err
			}
			return each(r, re)
		}
		return nil
	}
}

func matches(r *eval.Row, re *regexp.Regexp) error { return r.SetBool(re.Match(r.Text(0))) }

// extract gives null where nothing matches.
func extract(r *eval.Row, re *regexp.Regexp) error {
	var group int64
	if r.Args() > 2 {
		group = r.Int(2)
	}
	if group < 0 || group > int64(re.NumSubexp()) {
		return errors.New("the pattern has no such group")
	}
	if match := re.FindSubmatchIndex(r.Text(0)); match != nil && match[2*group] >= 0 {
		return r.SetText(r.Text(0)[match[2*group]:match[2*group+1]])
	}
	return r.SetNull()
}

// appendTemplate turns SQL's \1 into the ${1} of package regexp.
func appendTemplate(dst, replacement []byte) []byte {
	for i := 0; i < len(replacement); i++ {
		switch c := replacement[i]; {
		case c == '$':
			dst = append(dst, "$$"...)
		case c == '\\' && i+1 < len(replacement) && replacement[i+1]-'0' <= 9:
			i++
			dst = append(dst, '$', '{', replacement[i], '}')
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

//go:noinline
func like(flags string) func(*Call) error {
	return func(c *Call) error {
		escape, text := rune(-1), c.Args[1].Constant
		if len(c.Args) > 2 {
			if escape, _ = utf8.DecodeRune(c.Args[2].Constant); utf8.RuneCount(c.Args[2].Constant) != 1 {
				return c.Args[2].Errorf("the escape must be one character")
			}
		}
		if text == nil || flags != "" || bytes.ContainsRune(text, '_') || bytes.ContainsRune(text, escape) {
			return withPattern(func(text string) string { return likePattern(text, flags, escape) }, matches)(c)
		}
		parts := bytes.Split(text, []byte{'%'})
		c.Each, c.Properties = func(r *eval.Row) error { return r.SetBool(hasParts(r.Text(0), parts)) }, c.Properties|Total
		return nil
	}
}

func likePattern(text, flags string, escape rune) string {
	var out strings.Builder
	escaped := false
	for _, c := range text {
		switch {
		case c == escape && !escaped:
			escaped = true
			continue
		case c == '%' && !escaped:
			out.WriteString(".*")
		case c == '_' && !escaped:
			out.WriteByte('.')
		default:
			out.WriteString(regexp.QuoteMeta(string(c)))
		}
		escaped = false
	}
	return "(?s" + flags + ")^" + out.String() + "$"
}

// hasParts reports whether text is the parts in order, with anything between them.
func hasParts(text []byte, parts [][]byte) bool {
	text, ok := bytes.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && len(text) == 0
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = bytes.Cut(text, part)
		}
	}
	return ok && bytes.HasSuffix(text, parts[len(parts)-1])
}
