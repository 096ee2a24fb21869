package java

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchTime bounds the search of one text by an expression that needs backtracking.
const matchTime = 5 * time.Second

// errTooCostly is the failure of a search that backtracks without end.
var errTooCostly = errors.New("takes too long to match")

// Regexp is a regular expression in Java's syntax. It is safe for concurrent use.
//
// Go's engine runs it where it can, in linear time. Lookaround, backreferences and possessive quantifiers need the other.
type Regexp struct {
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	groups       int
}

// CompileRegexp parses a regular expression.
func CompileRegexp(pattern string) (_ *Regexp, err error) {
	t := translator{rest: pattern, names: map[string]int{}}
	if err = t.translate(); err == nil {
		re := &Regexp{groups: t.groups}
		if re.linear, err = regexp.Compile(string(t.out)); err == nil && !t.backtracks {
			return re, nil
		}
		if fault, ok := errors.AsType[*syntax.Error](err); ok && !t.backtracks && fault.Code != syntax.ErrInvalidRepeatSize {
			err = errors.New(fault.Code.String())
		} else if re.backtracking, err = regexp2.Compile(string(t.out), regexp2.RE2); err == nil {
			re.linear, re.backtracking.MatchTimeout = nil, matchTime
			return re, nil
		}
	}
	return nil, fmt.Errorf("the regular expression is malformed: %w", err)
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Matches reports whether text holds a match.
func (re *Regexp) Matches(text []byte) (bool, error) {
	if re.linear != nil {
		return re.linear.Match(text), nil
	}
	found, err := re.backtracking.MatchString(string(text))
	if err != nil {
		return false, errTooCostly
	}
	return found, nil
}

// Find returns where the first match, and then each group, starts and ends, or nil. A group that took no part has -1.
func (re *Regexp) Find(text []byte) (bounds []int, _ error) {
	if re.linear != nil {
		return re.linear.FindSubmatchIndex(text), nil
	}
	match, err := re.backtracking.FindStringMatch(string(text))
	if err != nil {
		return nil, errTooCostly
	}
	if match == nil {
		return nil, nil
	}
	for _, group := range match.Groups() {
		if start, size := group.ByteRange(); len(group.Captures) > 0 {
			bounds = append(bounds, start, start+size)
		} else {
			bounds = append(bounds, -1, -1)
		}
	}
	return bounds, nil
}
