package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a name in double quotes or backticks
	stringToken
	numberToken
	symbolToken
	parameterToken // a name after a dollar sign
)

type token struct {
	kind tokenKind
	text string
	Span
}

// symbols lists longer ones first.
var symbols = strings.Fields("->> -> => := <= >= <> != == << >> || // :: !~ .* + - * / % & | ^ ~ < > = ( ) [ ] , . ? ;")

func isWordPart(c rune) bool {
	return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c)
}

func isDigitAt(text string, i int) bool { return i < len(text) && text[i]-'0' <= 9 }

// skipBlanks returns text from its first token on. A comment that is not closed counts as one.
func skipBlanks(text string) string {
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if strings.HasPrefix(text, "--") {
			_, text, _ = strings.Cut(text, "\n")
			continue
		}
		comment, ok := strings.CutPrefix(text, "/*")
		if ok {
			_, comment, ok = strings.Cut(comment, "*/")
		}
		if !ok {
			return text
		}
		text = comment
	}
}

// lex reads all the source of a span.
func lex(span Span) (tokens []token, err error) {
	for source := span.source; ; {
		rest := skipBlanks(source[span.end:])
		at := len(source) - len(rest)
		kind, text, size := nextToken(rest)
		span.start, span.end = at, at+size
		t := token{kind, text, span}
		switch {
		case rest == "":
			return append(tokens, t), nil
		case kind == endToken && size == len(rest) && strings.ContainsAny(rest[:1], "'\"`"):
			return nil, t.Errorf("the quote is not closed")
		case strings.HasPrefix(rest, "/*"):
			return nil, t.Errorf("the comment is not closed")
		case kind == endToken:
			return nil, t.Errorf("this means nothing here").Hintf("put a column's name in double quotes, and text in single quotes")
		}
		tokens = append(tokens, t)
	}
}

// nextToken returns endToken, with a size, for text that is no token.
func nextToken(rest string) (kind tokenKind, text string, size int) {
	first, width := utf8.DecodeRuneInString(rest)
	word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordPart))]
	switch {
	case first == '\'' || first == '"' || first == '`':
		return quotedText(rest)
	case isDigitAt(rest, 0) || first == '.' && isDigitAt(rest, 1):
		size = numberSize(rest)
		if trailing := len(rest[size:]) - len(strings.TrimLeftFunc(rest[size:], isWordPart)); trailing > 0 {
			return endToken, "", size + trailing
		}
		return numberToken, rest[:size], size
	case word != "":
		return wordToken, word, len(word)
	case first == '$':
		if size = len(rest) - len(strings.TrimLeftFunc(rest[1:], isWordPart)); size > 1 {
			return parameterToken, rest[1:size], size
		}
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return symbolToken, symbol, len(symbol)
		}
	}
	return endToken, "", width
}

func quotedText(rest string) (kind tokenKind, text string, size int) {
	quote := rest[:1]
	if kind = quotedToken; quote == "'" {
		kind = stringToken
	}
	for i := 1; i < len(rest); i++ {
		if strings.HasPrefix(rest[i:], quote+quote) {
			i++
		} else if rest[i] == rest[0] {
			return kind, strings.ReplaceAll(rest[1:i], quote+quote, quote), i + 1
		}
	}
	return endToken, "", len(rest)
}

func numberSize(text string) (size int) {
	digits := func() {
		for isDigitAt(text, size) {
			size++
		}
	}
	if digits(); strings.HasPrefix(text[size:], ".") {
		size++
		digits()
	}
	if size+1 < len(text) && text[size]|0x20 == 'e' {
		exponent := size + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if isDigitAt(text, exponent) {
			size = exponent
			digits()
		}
	}
	return size
}
