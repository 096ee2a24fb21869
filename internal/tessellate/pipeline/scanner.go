package pipeline

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scanner reads the small languages within a file's strings. Each method first passes over spaces.
type scanner struct {
	text string
	at   int
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) sees(prefix string) bool {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.rest(), unicode.IsSpace))
	return strings.HasPrefix(s.rest(), prefix)
}

func (s *scanner) atEnd() bool { return s.sees("") && s.rest() == "" }

func (s *scanner) take(prefix string) bool {
	found := s.sees(prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// run reads the characters that belong, which may be none.
func (s *scanner) run(belongs func(rune) bool) string {
	s.sees("")
	start := s.at
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.rest(), belongs))
	return s.text[start:s.at]
}

// upTo reads up to the first of some marks, or to the end, and leaves out the spaces at its own end.
func (s *scanner) upTo(marks ...string) string {
	s.sees("")
	read := s.rest()
	for _, mark := range marks {
		read, _, _ = strings.Cut(read, mark)
	}
	s.at += len(read)
	return strings.TrimSpace(read)
}

func isLetterOrDigit(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// quoted reads text in single quotes, of which two stand for one, or in double quotes, with backslash escapes.
func (s *scanner) quoted() (_ string, isQuoted bool, _ error) {
	if s.take("'") {
		text, err := s.doubled("'")
		return text, true, err
	}
	if !s.take(`"`) {
		return "", false, nil
	}
	var text []byte
	for rest := s.rest(); rest != ""; {
		if rest[0] == '"' {
			s.at = len(s.text) - len(rest) + 1
			return string(text), true, nil
		}
		c, _, after, err := strconv.UnquoteChar(rest, '"')
		if err != nil && strings.HasPrefix(rest, `\u`) {
			return "", true, errors.New(`\u needs four hexadecimal digits that are a whole character; write the character itself`)
		} else if err != nil { // a backslash before any other character leaves it as it is
			var size int
			c, size = utf8.DecodeRuneInString(rest[1:])
			after = rest[1+size:]
		}
		text, rest = utf8.AppendRune(text, c), after
	}
	return "", true, errors.New(`a " is not closed`)
}

// doubled reads up to and past a mark that is not doubled.
func (s *scanner) doubled(mark string) (text string, _ error) {
	for {
		piece, after, closed := strings.Cut(s.rest(), mark)
		if !closed {
			return "", errors.New("a " + mark + " is not closed")
		}
		if text, s.at = text+piece, len(s.text)-len(after); !strings.HasPrefix(after, mark) {
			return text, nil
		}
		text, s.at = text+mark, s.at+len(mark)
	}
}
