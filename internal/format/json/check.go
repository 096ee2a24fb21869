package json

import (
	"bytes"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
)

// failed is the place that a checker's methods return when they meet a problem.
const failed = -1

var tooManyKeys = diag.Textf("the objects have more than %s between them", diag.Count(format.MaxColumns, "key"))

// checker checks text against JSON's grammar, and adds its values to their shapes. Each method takes the place where
// something starts, and returns the place after it.
type checker struct {
	text           []byte // with its padding
	keys, mostKeys int    // in all shapes

	faultAt int
	problem diag.Text

	unescaped []byte
	cell      column.Builder
}

func (c *checker) fail(i int, problem diag.Text) int {
	c.faultAt, c.problem = i, problem
	return failed
}

func (c *checker) value(s *shape, i, depth int) int {
	text := c.text
	switch first := text[i]; {
	case first == '"':
		s.kinds |= texts
		if end := plainEnd(text, i+1); text[end] == '"' {
			return end + 1
		}
		return c.unescape(i)
	case first-'0' <= 9 || first == '-':
		s.kinds |= numerals
		return c.number(&s.numbers, i)
	case first == 'n':
		return c.literal(i, "null")
	case first == 't':
		s.kinds |= bools
		return c.literal(i, "true")
	case first == 'f':
		s.kinds |= bools
		return c.literal(i, "false")
	case isSpace(first):
		return c.value(s, skipSpace(text, i), depth)
	case first != '{' && first != '[':
		s.kinds |= numerals
		return c.nonFinite(&s.numbers, i)
	case depth == column.MaxDepth:
		return c.fail(i, diag.Textf("values nest more than %d deep", column.MaxDepth))
	case first == '{':
		return c.object(s, i, depth+1)
	}
	return c.array(s, i, depth+1)
}

const noValue = "a JSON value should come here"

func (c *checker) literal(i int, word string) int {
	if string(c.text[i:i+len(word)]) != word {
		return c.fail(i, noValue)
	}
	return i + len(word)
}

// unescape leaves a string's value in c.unescaped.
func (c *checker) unescape(i int) (end int) {
	var problem diag.Text
	if c.unescaped, end, problem = appendString(c.unescaped[:0], c.text, i); problem != "" {
		return c.fail(end, problem)
	}
	return end
}

const badNumber = "a number is not written as JSON requires"

func (c *checker) number(n *numbers, i int) int {
	text, at := c.text, numeral{first: i}
	if text[i] == '-' {
		at.first, n.signed = i+1, true
	}
	end := digitsEnd(text, at.first)
	if at.whole = end - at.first; at.whole == 0 {
		return c.nonFinite(n, i)
	}
	if text[at.first] == '0' {
		if at.whole--; at.whole > 0 {
			return c.fail(i, badNumber)
		}
	}
	if text[end] == '.' {
		point := end
		end = digitsEnd(text, point+1)
		if at.places = end - point - 1; at.places == 0 {
			return c.fail(point, badNumber)
		}
	}
	switch {
	case text[end]|0x20 == 'e':
		return c.exponent(n, i, end+1)
	case at.whole+at.places <= safeDigits && n.covers(at.whole, at.places):
	case !n.coversLong(text, at):
		n.addNumeral(&c.cell, text[i:end], at)
	}
	return end
}

// exponent finishes the number that began at start.
func (c *checker) exponent(n *numbers, start, i int) int {
	if c.text[i] == '+' || c.text[i] == '-' {
		i++
	}
	end := digitsEnd(c.text, i)
	if end == i {
		return c.fail(i, badNumber)
	}
	n.addFloat(&c.cell, c.text[start:end])
	return end
}

// nonFinite accepts the words that Python writes, although JSON lacks them.
func (c *checker) nonFinite(n *numbers, i int) int {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(c.text[i:], []byte(word)) {
			n.addFloat(&c.cell, c.text[i:i+len(word)])
			return i + len(word)
		}
	}
	return c.fail(i, noValue)
}

func (c *checker) array(s *shape, i, depth int) int {
	if s.kinds |= arrays; s.element == nil {
		s.element = newShape()
	}
	if i = skipSpace(c.text, i+1); c.text[i] == ']' {
		return i + 1
	}
	for ; ; i++ {
		if i = c.value(s.element, i, depth); i == failed {
			return failed
		}
		if i = skipSpace(c.text, i); c.text[i] == ']' {
			return i + 1
		} else if c.text[i] != ',' {
			return c.fail(i, "a comma or ] should come here")
		}
	}
}

func (c *checker) object(s *shape, i, depth int) int {
	s.kinds |= objects
	s.objects++
	text := c.text
	for g := &s.first; ; {
		if !g.startsAt(text, i) || !g.goesOnAt(text, i) {
			at := skipSpace(text, i)
			if g == &s.first {
				at = skipSpace(text, i+1)
			} else if text[at] == ',' {
				if at = skipSpace(text, at+1); text[at] == '}' {
					return c.fail(at, "a key should follow the comma")
				}
			} else if text[at] != '}' {
				return c.fail(at, "a comma or } should come here")
			}
			if text[at] == '}' {
				return at + 1
			}
			member, end := c.key(s, at)
			if end == failed {
				return failed
			}
			g.learn(text, i, end, member)
		}
		member := s.members[g.member]
		if member.seenIn == s.objects {
			return c.fail(i+bytes.IndexByte(g.lead, '"'), diag.Textf("an object has the key %s twice", diag.Quote(s.names[g.member])))
		}
		member.seenIn = s.objects
		s.pairs++
		if i = c.value(member, i+len(g.lead), depth); i == failed {
			return failed
		}
		g = &member.next
	}
}

// key reads up to the start of a member's value.
func (c *checker) key(s *shape, i int) (member, end int) {
	if c.text[i] != '"' {
		return 0, c.fail(i, "a key in double quotes should come here")
	}
	if end = c.unescape(i); end == failed {
		return 0, failed
	}
	if end = skipSpace(c.text, end); c.text[end] != ':' {
		return 0, c.fail(end, "a colon should follow the key")
	}
	member, ok := s.positions[string(c.unescaped)]
	if !ok {
		if c.keys++; c.keys > c.mostKeys {
			return 0, c.fail(i, tooManyKeys)
		}
		member = s.addMember(string(c.unescaped))
	}
	return member, skipSpace(c.text, end+1)
}
