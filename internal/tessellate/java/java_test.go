package java

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPatternsPrintAndReadBack(t *testing.T) {
	dateTime := time.Date(2024, 12, 31, 0, 7, 9, 45_000_000, time.UTC)
	for _, c := range []struct {
		dialect       Dialect
		pattern, want string
	}{
		{SimpleDateFormat, "yyyyMMddHHmmssSSS", "20241231000709045"},
		{SimpleDateFormat, "EEE, d MMM yy h:m:s.S a Z", "Tue, 31 Dec 24 12:7:9.45 AM +0000"},
		{SimpleDateFormat, "EEEE u MMMM dd yyyy G kk 'o''clock' mm''ss SSSSSS zzzz", "Tuesday 2 December 31 2024 AD 24 o'clock 07'09 000045 Coordinated Universal Time"},
		{SimpleDateFormat, "y-D[K]m s SSS XXX", "2024-366[0]7 9 045 Z"},
		{DateTimeFormatter, "uuuu-LL-dd'T'HH:mm[:ss[.SSSS]] xxx", "2024-12-31T00:07:09.0450 +00:00"},
		{DateTimeFormatter, "yyMMdd HHmmss n VV", "241231 000709 45000000 UTC"},
	} {
		p, err := CompilePattern(c.pattern, c.dialect)
		if err != nil {
			t.Fatal(err)
		}
		printed := p.Append(nil, dateTime)
		if back, ok := p.Parse(printed); string(printed) != c.want || !ok || !back.Equal(dateTime) {
			t.Errorf("%s printed %q and read back %v, %v; want %q", c.pattern, printed, back, ok, c.want)
		}
	}
	weekly, _ := CompilePattern("YYYY-ww QQQ", DateTimeFormatter)
	if printed := weekly.Append(nil, dateTime); string(printed) != "2025-01 Q4" {
		t.Errorf("the week is %s", printed)
	}
}

func TestAFractionHasAtMostNineDigits(t *testing.T) {
	if _, err := CompilePattern("ss.SSSSSSSSSS", DateTimeFormatter); err == nil {
		t.Error("ten digits would be read as nanoseconds")
	}
}

func TestPatternsRead(t *testing.T) {
	for _, c := range []struct {
		dialect             Dialect
		pattern, text, want string
	}{
		{SimpleDateFormat, "dd/MM/yyyy", "5/3/2024", "2024-03-05T00:00:00Z"},
		{DateTimeFormatter, "dd/MM/yyyy", "5/3/2024", ""},
		{SimpleDateFormat, "MMM d", "Mar  5", "1970-03-05T00:00:00Z"},
		{SimpleDateFormat, "yy", "99", "1999-01-01T00:00:00Z"},
		{DateTimeFormatter, "yy", "99", "2099-01-01T00:00:00Z"},
		{SimpleDateFormat, "hh:mm a z", "01:30 pm PST", "1970-01-01T21:30:00Z"},
		{SimpleDateFormat, "HH:mm z", "01:30 GMT-01:30", "1970-01-01T03:00:00Z"},
		{DateTimeFormatter, "yyyy-MM[-dd]X", "2024-03+01", "2024-02-29T23:00:00Z"},
		{DateTimeFormatter, "HH:mmXXX'['VV']'", "12:00+01:00[Europe/Paris]", "1970-01-01T11:00:00Z"},
		{DateTimeFormatter, "HH:mm VV", "12:00 Europe/Paris", "1970-01-01T11:00:00Z"},
		{SimpleDateFormat, "HH:mm Z z", "12:00 +0800 CST", "1970-01-01T04:00:00Z"},
		{SimpleDateFormat, "yyyy-DDD", "2023-366", ""},
		{SimpleDateFormat, "HH", "24", ""},
		{SimpleDateFormat, "ss.SSSSSS", "10.123456", ""},
		{SimpleDateFormat, "YYYY-MM", "2024-03", ""},
	} {
		p, _ := CompilePattern(c.pattern, c.dialect)
		if dateTime, ok := p.Parse([]byte(c.text)); ok != (c.want != "") || ok && string(AppendInstant(nil, dateTime)) != c.want {
			t.Errorf("%s read %q as %v, %v; want %q", c.pattern, c.text, dateTime, ok, c.want)
		}
	}
}

func FuzzRegexp(f *testing.F) {
	for _, pattern := range []string{"(?x) (a) # (b)", `(?<n>a)++\k<n>[x[y]]`, `(?i:\Q(\E)(\p{Alpha})\u0041`} {
		f.Add(pattern, "aa\xe9x")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := CompileRegexp(pattern)
		if err != nil {
			return
		}
		bounds, _ := re.Find([]byte(text))
		if bounds != nil && (len(bounds) != 2*re.Groups()+2 || slices.Max(bounds) > len(text)) {
			t.Fatalf("%q has %d groups, and found %v in %q", pattern, re.Groups(), bounds, text)
		}
	})
}

func TestRegularExpressions(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{`(?<a>\p{Alpha}+)(\h)(\P{Digit})`, "1ab\u00a0é", "[ab \u00a0 é]"},
		{`(?<a>.)(x)?(.)\k<a>(?!0)`, "aba0écé1", "[é <nil> c]"},
		{`("[^"]*+")(a++)a?`, `"x"aa`, `["x" aa]`},
		{`(a++)a`, "aaa", "[]"},
		{`([a-c[x-z]\Q-]\E]+)\R(\u0041\x42\x{43})`, "d-bx]\r\nABC", "[-bx] ABC]"},
		{`(?iu)(É)(\s)(\p{IsLatin})`, "é\vz", "[é \v z]"},
		{`(?x) (a) \  (b)`, "a b", "[a b]"},
		{"(?x) ([a b]+) # (no group [\n (?-x: )(c)", "ab c", "[ab c]"},
		{`((?x)a b) (?u)(c)`, "ab c", "[ab c]"},
		{`(\uD83D\uDE00)(\0101)(\0401)`, "😀A 1", "[😀 A  1]"},
		{`([[:alpha:]]+)`, "xhal:x", "[hal:]"},
		{`[a-z&&[^b]]`, "", "intersected"},
		{`(?U)a`, "", "flags"},
		{`a)`, "", "closes nothing"},
		{`*a`, "", "missing argument"},
	} {
		re, err := CompileRegexp(c.pattern)
		if err != nil {
			if c.text != "" || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", c.pattern, err)
			}
			continue
		}
		bounds, err := re.Find([]byte(c.text))
		var groups []any
		for i := 2; i < len(bounds); i += 2 {
			if groups = append(groups, nil); bounds[i] >= 0 {
				groups[len(groups)-1] = c.text[bounds[i]:bounds[i+1]]
			}
		}
		if matches, _ := re.Matches([]byte(c.text)); err != nil || fmt.Sprint(groups) != c.want || matches != (bounds != nil) {
			t.Errorf("%s in %q found %v, %v; want %s", c.pattern, c.text, groups, err, c.want)
		}
	}
}
