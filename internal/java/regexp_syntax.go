package java

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// translator respells Java's syntax in what the two engines share. It refuses what they would take to mean something else.
type translator struct {
	rest       string
	out        []byte
	backtracks bool
	groups     int
	names      map[string]int

	atom   int   // where in out the latest thing that can be repeated starts
	opened []int // where each open group starts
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

func (t *translator) translate() (err error) {
	for t.rest != "" && err == nil {
		start := len(t.out)
		switch c := t.next(); c {
		case `\`:
			t.atom, err = start, t.escape(false)
		case "[":
			t.atom, err = start, t.class()
		case "(":
			t.opened, err = append(t.opened, start), t.group()
		case ")":
			if len(t.opened) == 0 {
				return errors.New("a ) closes nothing")
			}
			t.atom, t.opened = t.opened[len(t.opened)-1], t.opened[:len(t.opened)-1]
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
	rest := strings.TrimLeft(t.rest, "imsxu-")
	flags := strings.ReplaceAll(t.rest[:len(t.rest)-len(rest)], "u", "") // both engines fold the case of all of Unicode
	if rest == "" || rest[0] != ':' && rest[0] != ')' {
		return errors.New("a group's flags may be only i, m, s, u and x")
	}
	t.write("?" + flags)
	t.rest, t.backtracks = rest, t.backtracks || strings.Contains(flags, "x")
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
		if t.take("&&") || t.take("[^") {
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
		t.write(`\x{` + t.next() + t.next() + t.next() + t.next() + "}")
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
	default:
		t.backtracks = t.backtracks || c >= "1" && c <= "9" || c == "Z" || c == "G" || c == "c"
		t.write(`\` + c)
	}
	return err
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
