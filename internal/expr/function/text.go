package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/kernel/key"
)

// maxMadeText bounds the text that one call makes from a count.
const maxMadeText = 1 << 20

var errLongText = errors.New("the result would be longer than 1MB")

func texts() []Function {
	test := func(name string, properties Properties, f func(text, part []byte) bool) Function {
		return Function{Usage: name + "(x, part)", Takes: of(Text), Gives: Bool, Properties: Total | properties, Doc: "Whether the part is there",
			Each: func(r *eval.Row) error { return r.SetBool(f(r.Text(0), r.Text(1))) }}
	}
	const cases, ends = "In small letters, or capitals", "The first or last `n` characters, or all but `-n`"
	const padding = "Fills out with spaces, or the filler. Longer text is never cut, unlike in most databases"
	return []Function{
		{Usage: "||(a, b)", Takes: of(Text), Gives: Text, Properties: Total, Each: concat},
		{Usage: "concat(x, …)", Takes: of(TextOrEmpty), Gives: TextOrEmpty, Properties: Total, Doc: "Joins texts, with null as empty", Each: concat},
		{Usage: "length(x)", Also: "char_length", Takes: of(Text), Gives: Whole, Properties: Total, Doc: "The number of characters",
			Each: func(r *eval.Row) error { return r.SetInt(int64(utf8.RuneCount(r.Text(0)))) }},
		{Usage: "lower(x)", Takes: of(Text), Gives: Text, Properties: Total, Doc: cases, Each: mapper(unicode.ToLower)},
		{Usage: "upper(x)", Takes: of(Text), Gives: Text, Properties: Total, Doc: cases, Each: mapper(unicode.ToUpper)},
		{Usage: "initcap(x)", Takes: of(Text), Gives: Text, Properties: Total, Doc: "With a capital after whatever is no letter or digit, and small letters elsewhere", Each: initcap},
		{Usage: "strip_accents(x)", Takes: of(Text), Gives: Text, Properties: Total, Doc: "Without the accents that `--ignore-accents` ignores",
			Each: func(r *eval.Row) error { return r.SetAppended(key.AppendUnaccented(r.Buffer(), r.Text(0))) }},
		{Usage: "reverse(x)", Takes: of(Text), Gives: Text, Properties: Total, Doc: "Backwards, with each letter's marks still on it", Each: reverse},
		trimmer("trim", bytes.TrimFunc), trimmer("ltrim", bytes.TrimLeftFunc), trimmer("rtrim", bytes.TrimRightFunc),
		{Usage: "substring(x, start[, length])", Also: "substr", Takes: of(Text, Whole), Gives: Text,
			Doc: "Counts characters from 1, or from the end if `start` is negative", Each: substring},
		{Usage: "left(x, n)", Takes: of(Text, Whole), Gives: Text, Properties: Total, Doc: ends,
			Each: func(r *eval.Row) error { return r.SetText(r.Text(0)[:offsetOf(r.Text(0), r.Int(1))]) }},
		{Usage: "right(x, n)", Takes: of(Text, Whole), Gives: Text, Properties: Total, Doc: ends, Each: func(r *eval.Row) error {
			if r.Int(1) == 0 {
				return r.SetText(nil)
			}
			return r.SetText(r.Text(0)[offsetOf(r.Text(0), -r.Int(1)):])
		}},
		{Usage: "lpad(x, length[, filler])", Takes: of(Text, Whole, Text), Gives: Text, Doc: padding, Each: padder(true)},
		{Usage: "rpad(x, length[, filler])", Takes: of(Text, Whole, Text), Gives: Text, Doc: padding, Each: padder(false)},
		{Usage: "repeat(x, n)", Takes: of(Text, Whole), Gives: Text, Doc: "`x`, `n` times over", Each: func(r *eval.Row) error {
			if r.Int(1) > int64(maxMadeText/max(len(r.Text(0)), 1)) {
				return errLongText
			}
			out, size := r.Buffer(), len(r.Text(0))*int(max(r.Int(1), 0))
			start := len(out)
			out = slices.Grow(out, size)[:start+size]
			for done := copy(out[start:], r.Text(0)); done < size; {
				done += copy(out[start+done:], out[start:start+done])
			}
			return r.SetAppended(out)
		}},
		{Usage: "replace(x, part, with)", Takes: of(Text), Gives: Text, Properties: Total, Doc: "Replaces every occurrence", Each: func(r *eval.Row) error {
			if len(r.Text(1)) == 0 {
				return r.SetText(r.Text(0))
			}
			return r.SetText(bytes.ReplaceAll(r.Text(0), r.Text(1), r.Text(2)))
		}},
		{Usage: "split_part(x, separator, n)", Takes: of(Text, Text, Whole), Gives: Text, Properties: Total,
			Doc: "Counts parts from 1, or from the end if `n` is negative. One that is not there is empty", Each: splitPart},
		{Usage: "strpos(x, part)", Also: "instr", Takes: of(Text), Gives: Whole, Properties: Total, Doc: "Where the part begins, from 1; or 0", Each: func(r *eval.Row) error {
			before, _, found := bytes.Cut(r.Text(0), r.Text(1))
			return r.SetInt(int64(eval.Bit(found)) * int64(1+utf8.RuneCount(before)))
		}},
		test("contains", 0, bytes.Contains), test("starts_with", TestsText, bytes.HasPrefix), test("ends_with", 0, bytes.HasSuffix),
		{Usage: "printf(format, …)", Takes: of(Setting), Gives: TextOrEmpty, Doc: "As in C: `printf('%s: %05d, %.2f', a, b, c)`. A number for `%f` is first made a float", Prepare: printf},
		digest("md5", func(text []byte) []byte { sum := md5.Sum(text); return sum[:] }),
		digest("sha256", func(text []byte) []byte { sum := sha256.Sum256(text); return sum[:] }),
		{Usage: "levenshtein(a, b)", Takes: of(Text), Gives: Whole, Doc: "How many characters must be put in, taken out or changed. Each text is under 64 KB", Each: similarity(editDistance)},
		{Usage: "jaro_winkler_similarity(a, b)", Takes: of(Text), Gives: Float, Doc: "From 0 to 1, with more weight on the first four characters. Each text is under 64 KB", Each: similarity(jaroWinkler)},
	}
}

//go:noinline
func digest(name string, sum func([]byte) []byte) Function {
	return Function{Usage: name + "(x)", Takes: of(Text), Gives: TextOrEmpty, Properties: Total, Doc: "The hash, in hexadecimal",
		Each: func(r *eval.Row) error { return r.SetAppended(hex.AppendEncode(r.Buffer(), sum(r.Text(0)))) }}
}

func initcap(r *eval.Row) error {
	inWord := false
	return mapText(r, func(c rune) rune {
		follows := inWord
		if inWord = unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark); follows {
			return unicode.ToLower(c)
		}
		return unicode.ToTitle(c)
	})
}

func reverse(r *eval.Row) error {
	out := append(r.Buffer(), r.Text(0)...)
	for clusters, end := graphemes.FromBytes(r.Text(0)), len(out); clusters.Next(); {
		end -= copy(out[end-len(clusters.Value()):], clusters.Value())
	}
	return r.SetAppended(out)
}

func concat(r *eval.Row) error {
	text := r.Buffer()
	for i := range r.Args() {
		text = append(text, r.Text(i)...)
	}
	return r.SetAppended(text)
}

//go:noinline
func mapper(f func(rune) rune) func(*eval.Row) error {
	return func(r *eval.Row) error { return mapText(r, f) }
}

// mapText changes characters, and leaves bytes that are not UTF-8 as they are.
func mapText(r *eval.Row, f func(rune) rune) error {
	out := r.Buffer()
	for text := r.Text(0); len(text) > 0; {
		c, size := utf8.DecodeRune(text)
		if c == utf8.RuneError {
			out = append(out, text[:size]...)
		} else {
			out = utf8.AppendRune(out, f(c))
		}
		text = text[size:]
	}
	return r.SetAppended(out)
}

//go:noinline
func trimmer(name string, trim func([]byte, func(rune) bool) []byte) Function {
	const doc = "Takes any white space, or the characters, off both ends, the left or the right"
	return Function{Usage: name + "(x[, characters])", Takes: of(Text), Gives: Text, Properties: Total, Doc: doc, Each: func(r *eval.Row) error {
		if r.Args() == 1 {
			return r.SetText(trim(r.Text(0), unicode.IsSpace))
		}
		return r.SetText(trim(r.Text(0), func(c rune) bool { return bytes.ContainsRune(r.Text(1), c) }))
	}}
}

// offsetOf returns the offset after the first n characters or, if n is negative, before the last -n.
func offsetOf(text []byte, n int64) (offset int) {
	if n < 0 {
		n += int64(utf8.RuneCount(text))
	}
	for ; n > 0 && offset < len(text); n-- {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}

func substring(r *eval.Row) error {
	text, start, length := r.Text(0), r.Int(1), int64(len(r.Text(0))+1)
	if start < 0 {
		start += int64(utf8.RuneCount(text)) + 1
	}
	if r.Args() > 2 {
		if length = r.Int(2); length < 0 {
			return errors.New("the length is negative")
		}
		length += min(start-1, 0)
	}
	text = text[offsetOf(text, max(start-1, 0)):]
	return r.SetText(text[:offsetOf(text, max(length, 0))])
}

func splitPart(r *eval.Row) error {
	wanted := r.Int(2)
	if wanted < 0 {
		wanted += int64(bytes.Count(r.Text(0), r.Text(1))) + 2
	}
	for part := range bytes.SplitSeq(r.Text(0), r.Text(1)) {
		if wanted--; wanted == 0 {
			return r.SetText(part)
		}
	}
	return r.SetText(nil)
}

//go:noinline
func padder(before bool) func(*eval.Row) error {
	return func(r *eval.Row) error {
		filler := []byte{' '}
		if r.Args() > 2 {
			filler = r.Text(2)
		}
		if r.Int(1) > maxMadeText {
			return errLongText
		}
		missing := max(int(max(r.Int(1), 0))-utf8.RuneCount(r.Text(0)), 0)
		padding := bytes.Repeat(filler, missing/max(utf8.RuneCount(filler), 1)+1)
		first, second := r.Text(0), padding[:offsetOf(padding, int64(missing))]
		if before {
			first, second = second, first
		}
		return r.SetAppended(append(append(r.Buffer(), first...), second...))
	}
}
