package expr

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// maxMadeText bounds the text that one call makes from a count.
const maxMadeText = 1 << 20

var errLongText = errors.New("the result would be longer than 1MB")

func textFunctions() map[string]function {
	one, two, counted := []class{textClass}, []class{textClass, textClass}, []class{textClass, wholeClass}
	test := func(f func(text, part []byte) bool) function {
		return plain(boolClass, 0, two, func(r *row) error { return r.setBool(f(r.text(0), r.text(1))) })
	}
	all := map[string]function{
		"||":     plain(textClass, 0, two, func(r *row) error { return r.setAppended(append(append(r.builder.Text(), r.text(0)...), r.text(1)...)) }),
		"concat": {1, many, concat},
		"length": plain(exactClass, 0, one, func(r *row) error { return r.setInt(int64(utf8.RuneCount(r.text(0)))) }),
		"lower":  mapper(unicode.ToLower), "upper": mapper(unicode.ToUpper),
		"trim": trimmer(bytes.TrimFunc), "ltrim": trimmer(bytes.TrimLeftFunc), "rtrim": trimmer(bytes.TrimRightFunc),
		"contains": test(bytes.Contains), "starts_with": test(bytes.HasPrefix), "ends_with": test(bytes.HasSuffix),
		"strpos": plain(exactClass, 0, two, func(r *row) error {
			before, _, found := bytes.Cut(r.text(0), r.text(1))
			return r.setInt(int64(boolByte(found)) * int64(1+utf8.RuneCount(before)))
		}),
		"replace": plain(textClass, 0, []class{textClass, textClass, textClass}, func(r *row) error {
			if len(r.text(1)) == 0 {
				return r.setText(r.text(0))
			}
			return r.setText(bytes.ReplaceAll(r.text(0), r.text(1), r.text(2)))
		}),
		"left": plain(textClass, 0, counted, func(r *row) error { return r.setText(r.text(0)[:offsetOf(r.text(0), r.int(1))]) }),
		"right": plain(textClass, 0, counted, func(r *row) error {
			if r.int(1) == 0 {
				return r.setText(nil)
			}
			return r.setText(r.text(0)[offsetOf(r.text(0), -r.int(1)):])
		}),
		"repeat": plain(textClass, 0, counted, func(r *row) error {
			if r.int(1) > int64(maxMadeText/max(len(r.text(0)), 1)) {
				return errLongText
			}
			return r.setText(bytes.Repeat(r.text(0), int(max(r.int(1), 0))))
		}),
		"substring":  plain(textClass, 1, []class{textClass, wholeClass, wholeClass}, substring),
		"split_part": plain(textClass, 0, []class{textClass, textClass, wholeClass}, splitPart),
		"lpad":       padder(true), "rpad": padder(false), "like": like(""), "ilike": like("i"),
		"regexp_matches": withPattern(boolClass, 0, two, func(r *row, re *regexp.Regexp) error { return r.setBool(re.Match(r.text(0))) }),
		"regexp_extract": withPattern(textClass, 1, []class{textClass, textClass, wholeClass}, extract),
		"regexp_replace": withPattern(textClass, 0, []class{textClass, textClass, textClass}, func(r *row, re *regexp.Regexp) error {
			r.scratch = appendTemplate(r.scratch[:0], r.text(2))
			return r.setText(re.ReplaceAll(r.text(0), r.scratch))
		}),
	}
	all["substr"] = all["substring"]
	return all
}

const nullAsEmpty = "null as empty"

// concat reads null as empty text.
func concat(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	for i, e := range args {
		if args[i], err = choose(at, []*Expr{isNull(at, e), textConstant(at, ""), asText(e)}); err != nil {
			return nil, err
		}
		args[i] = args[i].called(nullAsEmpty)
	}
	return operation{class: textClass, t: column.Of(column.String), each: func(r *row) error {
		text := r.builder.Text()
		for i := range r.args {
			text = append(text, r.text(i)...)
		}
		return r.setAppended(text)
	}}.on(at, args...), nil
}

// mapper changes characters, and leaves bytes that are not UTF-8 as they are.
func mapper(f func(rune) rune) function {
	return plain(textClass, 0, []class{textClass}, func(r *row) error {
		out := r.builder.Text()
		for text := r.text(0); len(text) > 0; {
			c, size := utf8.DecodeRune(text)
			if c == utf8.RuneError {
				out = append(out, text[:size]...)
			} else {
				out = utf8.AppendRune(out, f(c))
			}
			text = text[size:]
		}
		return r.setAppended(out)
	})
}

func trimmer(trim func([]byte, func(rune) bool) []byte) function {
	return plain(textClass, 1, []class{textClass, textClass}, func(r *row) error {
		if len(r.args) == 1 {
			return r.setText(trim(r.text(0), unicode.IsSpace))
		}
		return r.setText(trim(r.text(0), func(c rune) bool { return bytes.ContainsRune(r.text(1), c) }))
	})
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

// substring counts from 1, or from the end if the start is negative.
func substring(r *row) error {
	text, start, length := r.text(0), r.int(1), int64(len(r.text(0))+1)
	if start < 0 {
		start += int64(utf8.RuneCount(text)) + 1
	}
	if len(r.args) > 2 {
		if length = r.int(2); length < 0 {
			return errors.New("the length is negative")
		}
		length += min(start-1, 0)
	}
	text = text[offsetOf(text, max(start-1, 0)):]
	return r.setText(text[:offsetOf(text, max(length, 0))])
}

// splitPart counts from 1, or from the end if the number is negative. A part that is not there is empty.
func splitPart(r *row) error {
	wanted := r.int(2)
	if wanted < 0 {
		wanted += int64(bytes.Count(r.text(0), r.text(1))) + 2
	}
	for part := range bytes.SplitSeq(r.text(0), r.text(1)) {
		if wanted--; wanted == 0 {
			return r.setText(part)
		}
	}
	return r.setText(nil)
}

// padder never cuts text that is already longer.
func padder(before bool) function {
	return plain(textClass, 1, []class{textClass, wholeClass, textClass}, func(r *row) error {
		filler := []byte{' '}
		if len(r.args) > 2 {
			filler = r.text(2)
		}
		if r.int(1) > maxMadeText {
			return errLongText
		}
		missing := max(int(max(r.int(1), 0))-utf8.RuneCount(r.text(0)), 0)
		padding := bytes.Repeat(filler, missing/max(utf8.RuneCount(filler), 1)+1)
		first, second := r.text(0), padding[:offsetOf(padding, int64(missing))]
		if before {
			first, second = second, first
		}
		return r.setAppended(append(append(r.builder.Text(), first...), second...))
	})
}

// pattern is a row's latest regular expression, which is compiled again only when its text changes.
type pattern struct {
	text     string
	compiled *regexp.Regexp
}

func (p *pattern) get(text []byte, translate func(string) string) (_ *regexp.Regexp, err error) {
	if p.compiled == nil || p.text != string(text) {
		p.text = string(text)
		p.compiled, err = regexp.Compile(translate(p.text))
	}
	return p.compiled, err
}

func withPattern(result class, optional int, classes []class, each func(*row, *regexp.Regexp) error) function {
	f := plain(result, optional, classes, func(r *row) error {
		re, err := r.pattern.get(r.text(1), strings.Clone)
		if err != nil {
			return err
		}
		return each(r, re)
	})
	return function{f.least, f.most, func(at syntax.Span, args []*Expr) (*Expr, error) {
		if text, ok := args[1].constantText(); ok {
			if _, err := regexp.Compile(string(text)); err != nil {
				return nil, args[1].Errorf("%s", spec.Excerpt(err.Error(), 0))
			}
		}
		return f.bind(at, args)
	}}
}

// extract gives null where nothing matches.
func extract(r *row, re *regexp.Regexp) error {
	var group int64
	if len(r.args) > 2 {
		group = r.int(2)
	}
	if group < 0 || group > int64(re.NumSubexp()) {
		return errors.New("the pattern has no such group")
	}
	if match := re.FindSubmatchIndex(r.text(0)); match != nil && match[2*group] >= 0 {
		return r.setText(r.text(0)[match[2*group]:match[2*group+1]])
	}
	return r.setNull()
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

func like(flags string) function {
	return taking(1, []class{textClass, textClass, textClass}, func(at syntax.Span, args []*Expr) (*Expr, error) {
		escape := rune(-1)
		if len(args) > 2 {
			text, _ := args[2].constantText()
			if escape, _ = utf8.DecodeRune(text); utf8.RuneCount(text) != 1 {
				return nil, args[2].Errorf("the escape must be one character")
			}
		}
		translate := func(text string) string { return likePattern(text, flags, escape) }
		o := operation{class: boolClass, t: column.Of(column.Bool), each: func(r *row) error {
			re, err := r.pattern.get(r.text(1), translate)
			if err != nil {
				return err
			}
			return r.setBool(re.Match(r.text(0)))
		}}
		text, isConstant := args[1].constantText()
		if isConstant {
			_, err := regexp.Compile(translate(string(text)))
			o.total = err == nil
		}
		if isConstant && flags == "" && !bytes.ContainsRune(text, '_') && !bytes.ContainsRune(text, escape) {
			parts := bytes.Split(text, []byte{'%'})
			o.each = func(r *row) error { return r.setBool(hasParts(r.text(0), parts)) }
		}
		return o.on(at, args...), nil
	})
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
