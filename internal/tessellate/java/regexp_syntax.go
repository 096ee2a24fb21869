package java

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// translator respells Java's syntax in what the two engines share. It refuses what they would take to mean something else.
type translator struct {
	rest       string
	out        []byte
	backtracks bool
	groups     int
	names      map[string]int

	atom   int // where in out the latest thing that can be repeated starts
	opened []opening
	spaced bool // the flag x holds, which neither engine is shown
}

// opening is a group that is not closed yet.
type opening struct {
	start     int // in out
	wasSpaced bool
}

// sets are the classes that Java names, as the inside of brackets.
var sets = map[string]string{
	"s": `\t-\r `, "h": `\t \x{a0}\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}`, "v": `\n-\r\x{85}\x{2028}\x{2029}`,
	"Lower": "a-z", "Upper": "A-Z", "ASCII": `\x00-\x7f`, "Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9", "XDigit": "0-9a-fA-F",
	"Punct": `!-/:-@\[-\x60{-~`, "Graph": "!-~", "Print": " -~", "Blank": `\t `, "Cntrl": `\x00-\x1f\x7f`, "Space": `\t-\r `,
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) write(text string) { t.out = append(t.out, text...) }

func (t *translator) next() string {
	_, size := utf8.DecodeRuneInString(t.rest)
	c := t.rest[:size]
	t.rest = t.rest[size:]
	return c
}

func (t *translator) until(end string) (text string, err error) {
	var found bool
	if text, t.rest, found = strings.Cut(t.rest, end); !found {
		err = fmt.Errorf("a %s is missing", end)
	}
	return text, err
}

// skipSpace passes over spaces and comments, where the flag x makes them no part of the expression.
func (t *translator) skipSpace() {
	for t.spaced {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.take("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

func (t *translator) translate() (err error) {
	for ; t.rest != "" && err == nil; t.skipSpace() {
		start := len(t.out)
		switch c := t.next(); c {
		case `\`:
			t.atom, err = start, t.escape(false)
		case "[":
			t.atom, err = start, t.class()
		case "(":
			t.opened = append(t.opened, opening{start, t.spaced})
			err = t.group()
		case ")":
			if len(t.opened) == 0 {
				return errors.New("a ) closes nothing")
			}
			closed := t.closeGroup()
			t.atom, t.spaced = closed.start, closed.wasSpaced
			t.write(c)
		case "{":
			var counts string
			counts, err = t.until("}")
			t.repeat(c + counts + "}")
		case "*", "+", "?":
			t.repeat(c)
		default:
			t.atom = start
			t.write(c)
		}
	}
	return err
}

func (t *translator) closeGroup() (closed opening) {
	closed, t.opened = t.opened[len(t.opened)-1], t.opened[:len(t.opened)-1]
	return closed
}

func (t *translator) repeat(quantifier string) {
	if t.write(quantifier); t.take("?") {
		t.write("?")
	} else if t.take("+") {
		t.out, t.backtracks = append(slices.Insert(t.out, t.atom, []byte("(?>")...), ')'), true
	}
}

// group follows an opening bracket. Names are dropped, since the backtracking engine would number named groups last.
func (t *translator) group() error {
	t.write("(")
	for _, kind := range []string{"?=", "?!", "?<=", "?<!", "?>"} {
		if t.take(kind) {
			t.write(kind)
			t.backtracks = true
			return nil
		}
	}
	if t.take("?<") {
		name, err := t.until(">")
		t.groups++
		t.names[name] = t.groups
		return err
	}
	if !t.take("?") {
		t.groups++
		return nil
	}
	return t.flags()
}

// flags follows "(?". It drops u, since both engines always fold the case of all of Unicode.
func (t *translator) flags() error {
	rest := strings.TrimLeft(t.rest, "imsxu-")
	flags := t.rest[:len(t.rest)-len(rest)]
	on, off, _ := strings.Cut(flags, "-")
	t.rest, t.spaced = rest, (t.spaced || strings.Contains(on, "x")) && !strings.Contains(off, "x")
	flags = strings.TrimSuffix(strings.NewReplacer("u", "", "x", "").Replace(flags), "-")
	switch {
	case t.take(":"):
		t.write("?" + flags + ":")
	case !t.take(")"):
		return errors.New("a group's flags may be only i, m, s, u and x")
	default: // they hold to the end of the group around them
		if t.out = t.out[:t.closeGroup().start]; flags != "" {
			t.write("(?" + flags + ")")
		}
	}
	return nil
}

// class follows an opening square bracket. A class within it adds its members.
func (t *translator) class() error {
	if t.write("["); t.take("^") {
		t.write("^")
	}
	if t.take("]") {
		t.write(`\]`)
	}
	for depth := 1; depth > 0; {
		if t.skipSpace(); t.take("&&") || t.take("[^") {
			return errors.New("a class may not be intersected with another, nor hold a negated one; use a lookahead")
		}
		switch c := t.next(); c {
		case "":
			return errors.New("a ] is missing")
		case "[":
			depth++
		case "]":
			depth--
		case `\`:
			if err := t.escape(true); err != nil {
				return err
			}
		default:
			t.write(c)
		}
	}
	t.write("]")
	return nil
}

func (t *translator) escape(inClass bool) (err error) {
	switch c := t.next(); c {
	case "Q":
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		t.write(strings.ReplaceAll(regexp.QuoteMeta(quoted), "-", `\-`))
	case "s", "h", "v", "H", "V":
		return t.set(sets[strings.ToLower(c)], c < "a", inClass)
	case "p", "P":
		name := t.next()
		if name == "{" {
			name, err = t.until("}")
		}
		if members, ok := sets[name]; ok && len(name) > 1 {
			return t.set(members, c == "P", inClass)
		}
		t.write(`\` + c + "{" + strings.NewReplacer("IsAlphabetic", "L", "IsLetter", "L", "IsDigit", "Nd", "Is", "").Replace(name) + "}")
	case "u":
		return t.codeUnits()
	case "0":
		digits := octal().FindString(t.rest)
		code, err := strconv.ParseUint(digits, 8, 8)
		if err != nil {
			return errors.New(`\0 needs an octal number`)
		}
		t.rest, t.out = t.rest[len(digits):], fmt.Appendf(t.out, `\x{%x}`, code)
	case "x":
		digits := t.next()
		if digits == "{" {
			digits, err = t.until("}")
		} else {
			digits += t.next()
		}
		t.write(`\x{` + digits + "}")
	case "e":
		t.write(`\x1b`)
	case "R":
		t.write(`(?:\r\n|[` + sets["v"] + `])`)
	case "k":
		name, err := t.until(">")
		if t.backtracks = true; err != nil || t.names[strings.TrimPrefix(name, "<")] == 0 {
			return fmt.Errorf("no earlier group is named %s>", name)
		}
		t.write(fmt.Sprintf(`(?:\%d)`, t.names[name[1:]]))
	case " ":
		t.write(c)
	default:
		t.backtracks = t.backtracks || c >= "1" && c <= "9" || c == "Z" || c == "G" || c == "c"
		t.write(`\` + c)
	}
	return err
}

var octal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-3][0-7]{2}|[0-7]{1,2})`)
})

// codeUnits follows \u. Two that are a surrogate pair are one character.
func (t *translator) codeUnits() error {
	unit := func() rune {
		code, err := strconv.ParseUint(t.next()+t.next()+t.next()+t.next(), 16, 16)
		if err != nil {
			return -1
		}
		return rune(code)
	}
	c := unit()
	if utf16.IsSurrogate(c) && t.take(`\u`) {
		if c = utf16.DecodeRune(c, unit()); c == utf8.RuneError {
			c = -1
		}
	}
	if c < 0 {
		return errors.New(`\u needs four hexadecimal digits, or two such that are a surrogate pair`)
	}
	t.out = fmt.Appendf(t.out, `\x{%x}`, c)
	return nil
}

func (t *translator) set(members string, negated, inClass bool) error {
	switch {
	case inClass && negated:
		return errors.New("a class may not hold a negated one")
	case inClass:
		t.write(members)
	case negated:
		t.write("[^" + members + "]")
	default:
		t.write("[" + members + "]")
	}
	return nil
}
