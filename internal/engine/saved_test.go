package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tenon/tenon/internal/spec"
)

// savings are the ways in which people save a clean file. doubt is the flag that an ambiguous result must name.
func savings() []struct {
	name, doubt string
	save        func(string) string
} {
	encoded := func(e encoding.Encoding) func(string) string {
		return func(text string) string { saved, _ := e.NewEncoder().String(text); return saved }
	}
	replaced := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	delimited := func(delimiter string) func(string) string { return replaced(`,([^ ]|$)`, delimiter+"$1") }
	twice := func(f func(string) string) func(string) string { return func(text string) string { return f(f(text)) } }
	semicolons := twice(delimited(";"))
	const date = `(\d{4})-(\d\d)-(\d\d)`
	return []struct {
		name, doubt string
		save        func(string) string
	}{
		{"BOM", "", encoded(unicode.UTF8BOM)},
		{"UTF-16", "", encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		{"UTF-16BE", "", encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))},
		{"UTF-16 without a BOM", "--encoding", encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))},
		{"Windows-1252", "--encoding", encoded(charmap.Windows1252)},
		{"CRLF", "", replaced("\n", "\r\n")},
		{"CR", "", replaced("\n", "\r")},
		{"semicolons", "", semicolons},
		{"tabs", "", twice(delimited("\t"))},
		{"bars", "", twice(delimited("|"))},
		{"sep=", "", func(text string) string { return "sep=;\r\n" + semicolons(text) }},
		{"no final newline", "", replaced("\n$", "")},
		{"empty rows", "", replaced("\n", "\n\n  \n,,\n")},
		{"a title", "", replaced("^", "Report\nMarch\n\n")},
		{"a padded title", "", func(text string) string { return "Report, March;;\n;;\n" + semicolons(text) }},
		{"a title with no empty row", "--skip-lines", replaced("^", "Report\n")},
		{"a row of the wrong width", "--bad-rows", replaced("$", "Total,1,2,3,4,5,6,7\n")},
		{"decimal commas", "", func(text string) string { return replaced(`(\d)\.(\d)`, "$1,$2")(semicolons(text)) }},
		{"quoted decimal commas", "", replaced(`(\d+)\.(\d+)`, `"$1,$2"`)},
		{"thousands marks", "", replaced(`\b1000000\b`, `"1,000,000"`)},
		{"dates with points", "", replaced(date, "$3.$2.$1")},
		{"dates with the year first", "", replaced(date, "$1/$2/$3")},
		{"dates with slashes", "--date-format", replaced(date, "$3/$2/$1")},
	}
}

func TestExamplesSavedAgain(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../examples/*.csv")
	equal(t, "there are examples", len(paths) > 0, true)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		equal(t, "error", err, nil)
		clean := strings.NewReplacer("Cafe", "Café €", "cold;wet", "cold").Replace(string(content))
		// Going through Parquet needs every value.
		want := encode(t, spec.Settings{}, viaParquet(t, spec.Settings{}, scan(clean, spec.Read{})), spec.Write{})
		for _, saving := range savings() {
			saved := saving.save(clean)
			typed, report, err := tryEncode(spec.Settings{MorselBytes: 17}, scan(saved, spec.Read{}), spec.Write{Format: "parquet"})
			if saving.doubt != "" && saved != clean {
				message := strings.Join(report.Notes, "\n")
				if err != nil {
					message = err.Error()
				}
				equal(t, path+" with "+saving.name+": "+message, strings.Contains(message, saving.doubt), true)
				continue
			}
			equal(t, path+" with "+saving.name, err, nil)
			equal(t, path+" with "+saving.name, encode(t, spec.Settings{}, scan(typed, spec.Read{}), spec.Write{}), want)
		}
	}
}

// long is enough rows to push what follows beyond the bytes that are read to find the header.
func long(row string) string { return strings.Repeat(row, 17<<10/len(row)) }

func TestAMarkOrAFlagGivesTheEncodingOrElseItIsUTF8(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"a\n\xa3\xf3d\x9f\n", "", "!in:2: the byte 0xA3 is not UTF-8…--encoding…windows-1250 for Polish"},
		{"\xe8\xec\xff\n1\n", "", "!in:1:…windows-1251 for Russian"},
		{"\xffa\n1\n", "", "!in:1: the byte 0xFF"},
		{"a,b\n\"1\n\xe9\",2\n", "", "!in:3:"},
		{"a,b\n1\n\xe9,2\n", "", "!in:2: the row has 1 cell"},
		{"\ufeffa\n\xe9\n", "windows-1252", "!in:2:"},
		{"a\x00\n\x001\x00", "", "!in:1: the header has a NUL…utf-16le"},
		{"\"\x00a\x00\"\x00\n\x00", "", "!NUL"},
		{"a\n1\x00\n", "", "a\n1\x00\n"},
		{"a\n\xa3\xf3d\x9f\n", "windows-1250", "a\nŁódź\n"},
		{"\xff\n\xfe\xff\n", "cp1251", "я\nюя\n"},
		{"a\x00\n\x00\xe9\x00", "utf16", "a\né\n"},
		{"\x00a\x00\n\x00\xe9", "UTF_16BE", "a\né\n"},
		{"\ufeffa\né\n", "windows-1252", "a\né\n"},
		{"\xfe\xff\x00a\x00\n\x00\xe9", "windows-1252", "a\né\n"},
		{"a\x00\xff\n\xe9\n", "utf-8", "a\x00\xff\n\xe9\n"},
	} {
		expect(t, c[0], outcome(spec.Settings{}, scan(c[0], spec.Read{Encoding: c[1]})), c[2])
	}
}

func TestALateByteIsCheckedToo(t *testing.T) {
	t.Parallel()
	start := "a,b\n" + long("text that is long enough,é€\n")
	want := fmt.Sprintf("!in.csv:%d: the byte 0xE9", strings.Count(start, "\n")+1)
	whole := &spec.Scan{Path: fileWith(t, t.TempDir(), "in.csv", start+"1,\xe9")}
	for size := 700; size < 736; size++ {
		settings := spec.Settings{MorselBytes: size, Threads: 1 + size%3}
		expect(t, "sound text", outcome(settings, scan(start, spec.Read{})), start)
		expect(t, "the whole", outcome(settings, whole), want)
	}
	expect(t, "a split", outcome(spec.Settings{}, sharesOf(t, spec.Settings{}, whole, whole, 5000)[3]), want)

	marks := &spec.Scan{Path: fileWith(t, t.TempDir(), "in.csv", "a\n"+long("\"\"\n\xfe\xff\n")), Options: spec.Read{Encoding: "windows-1251"}}
	equal(t, "splits that begin like a mark", checkSplits(t, spec.Settings{}, marks, 1000) > 9, true)
}

func TestTheWholeColumnSettlesItsSpelling(t *testing.T) {
	t.Parallel()
	const filler = "a filler that makes each row longer"
	for _, c := range []struct {
		delimiter, usual, last string
		stream                 bool
		want                   string // the least and the greatest value, or part of the error
	}{
		{";", "1.500", "2,5", true, "2.5,1500.0"},
		{";", "1.500", "2.5", true, "1.5,2.5"},
		{";", "1.500", "2", true, "--decimal-comma"},
		{",", `"1,500"`, `"2,000.5"`, true, "1500.0,2000.5"},
		{",", "7", `"1,299.99"`, false, "7.0,1299.99"},
		{",", "7", `"1,299.99"`, true, "7.0,1299.99"},
		{",", "1.500", `"2,5"`, false, "--decimal-comma"},
		{",", "01/02/2024", "13/02/2024", true, "2024-02-01,2024-02-13"},
		{",", "01/02/2024", "02/13/2024", true, "2024-01-02,2024-02-13"},
		{",", "01/02/2024", "02/03/2024", false, "--date-format"},
	} {
		content := "x" + c.delimiter + "y\n" + long(c.usual+c.delimiter+filler+"\n") + c.last + c.delimiter + "\n"
		input := scan(content, spec.Read{})
		if !c.stream {
			input = &spec.Scan{Path: filepath.Join(t.TempDir(), "in.csv")}
			equal(t, "error", os.WriteFile(input.Path, []byte(content), 0o600), nil)
		}
		to := "::float64"
		if strings.Contains(c.usual, "/") {
			to = "::date"
		}
		query := &spec.Group{Input: input, Aggregates: spec.Expression{Text: "min(x)" + to + ", max(x)" + to}}
		got, _, err := tryEncode(spec.Settings{MorselBytes: 500, Threads: 3}, query, spec.Write{})
		if err != nil {
			got = err.Error()
		}
		equal(t, c.usual+" and "+c.last+": "+got, strings.Contains(got, c.want), true)
	}
}
