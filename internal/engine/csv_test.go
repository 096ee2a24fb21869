package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// parseCSV reads text a byte at a time, after a header of the given width. It returns the line of the first fault, or 0.
func parseCSV(text string, width int, keepEmpty bool) (rows [][]cell, faultLine int) {
	line, pending := 2, 0 // pending counts blank lines of a one-column file
	for text != "" {
		var row []cell
		for rowLine, more := line, true; more; {
			c, rest, ok := parseCell(text)
			if !ok {
				return rows, line
			}
			consumed := text[:len(text)-len(rest)]
			line += strings.Count(consumed, "\n") + strings.Count(consumed, "\r") - strings.Count(consumed, "\r\n")
			row = append(row, c)
			if text, more = strings.CutPrefix(rest, ","); more {
				continue
			}
			text, line = strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"), line+1
			empty := !slices.ContainsFunc(row, func(c cell) bool { return c != nil })
			switch {
			case empty && keepEmpty:
				rows = append(rows, make([]cell, width))
			case empty && width == 1 && len(row) == 1:
				pending++
			case empty:
			case len(row) != width:
				return rows, rowLine
			default:
				rows, pending = append(append(rows, slices.Repeat([][]cell{{nil}}, pending)...), row), 0
			}
		}
	}
	return rows, 0
}

func parseCell(text string) (c cell, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text+"\n", ",\r\n")
		if end > 0 {
			c = new(text[:end])
		}
		return c, text[end:], true
	}
	for i := 1; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if rest = text[i+1:]; !strings.HasPrefix(rest, `"`) {
			return new(strings.ReplaceAll(text[1:i], `""`, `"`)), rest, rest == "" || strings.ContainsAny(rest[:1], ",\r\n")
		}
		i++
	}
	return nil, "", false
}

func drawCSV(t *rapid.T, width int) string {
	cells := []string{
		"", "", "a", "007", `5" pipe`, `a""b"`, `""`, `""""`, `"a,b"`, "\"two\nlines\"", "\"\r\n\"", "\"\"\"\n\"\",\"", "é",
		strings.Repeat("w", 61), `"` + strings.Repeat(`q"",`+"\n", 30) + `"`,
	}
	ends := rapid.SampledFrom([][]string{{"\n"}, {"\r\n"}, {"\r"}, {"\n", "\r\n", "\r", "\n\n"}}).Draw(t, "ends")
	var text strings.Builder
	for range rapid.IntRange(0, 40).Draw(t, "rows") {
		row := rapid.SliceOfN(rapid.SampledFrom(cells), width, width).Draw(t, "row")
		text.WriteString(strings.Join(row, ",") + rapid.SampledFrom(ends).Draw(t, "end"))
	}
	body := text.String()
	at := rapid.IntRange(0, len(body)).Draw(t, "at")
	switch rapid.IntRange(0, 3).Draw(t, "damage") {
	case 0:
		return body[:at]
	case 1:
		return body[:at] + rapid.SampledFrom([]string{`"`, ",", "\n", "x"}).Draw(t, "extra") + body[at:]
	}
	return body
}

func TestCSVAgreesWithAPlainParser(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b", "c", "d"}[:rapid.IntRange(1, 4).Draw(t, "width")]
		// A sound first row keeps a damaged one from showing that a delimiter ends every row.
		body, keepEmpty := strings.Join(names, ",")+"\n"+drawCSV(t, len(names)), rapid.Bool().Draw(t, "keep")
		rows, faultLine := parseCSV(body, len(names), keepEmpty)
		content, options := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "BOM"), spec.Read{KeepEmptyRows: keepEmpty, Encoding: "utf-8"}
		if len(names) == 1 { // one name could be taken for a title, unless the header's line is given
			content, options.SkipLines, faultLine = content+"skipped\n", 1, faultLine+min(faultLine, 1)
		}
		content += strings.Join(names, ",") + "\n" + body
		for range 8 {
			got, _, err := tryEncode(drawSettings(t), scan(content, options), spec.Write{})
			if faultLine != 0 {
				// A stray quote can make most rows end in a delimiter. The sound first row is then the odd one.
				if e := failure(t, err, diag.DataError); !strings.Contains(e.Error(), "and then a delimiter") {
					equal(t, "line of "+e.Error(), e.Place.Line, int64(faultLine))
				}
				continue
			}
			equal(t, "error", err, nil)
			equal(t, "rows", got, table{names, rows}.csv())
		}
	})
}

func TestTheEarliestFaultIsReported(t *testing.T) {
	t.Parallel()
	content := "a,b\n" + strings.Repeat("\"1\n\",2\n", 500) + "x,y\n" + strings.Repeat("ragged\n", 500)
	rapid.Check(t, func(t *rapid.T) {
		_, _, err := tryEncode(drawSettings(t), typed(content, "", "int8"), spec.Write{})
		e := failure(t, err, diag.DataError)
		equal(t, "fault", fmt.Sprint(e.Place.Line, e.Column, e.Value), "1002by")
	})
}

func TestDelimiterDetection(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"a;b\n1,5;2\n":                     "a,b\n\"1,5\",2\n",
		"a\tb\n1\t2":                       "a,b\n1,2\n",
		"\"a\"|\"b\"\r\n1|2\r\n":           "a,b\n1,2\n",
		"name\nx;y\n":                      "name\nx;y\n",
		"\"a;b;c\",d\n1,2\n":               "\"a;b;c\",d\n1,2\n",
		"id,x|y|z\n1,p\n":                  "id,\"x|y|z\"\n1,p\n",
		"d,\"a;b;c\"\n4,1;2;3\n":           "d,\"a;b;c\"\n4,1;2;3\n",
		"name;price, net;n\nx;2;1\n":       "name,\"price, net\",n\nx,2,1\n",
		"a\n\n1\n\n,\n":                    "a\n\n1\n",
		"\n\na,b\n":                        "a,b\n",
		",b\n1,2\n":                        ",b\n1,2\n",
		"#a,b\n#1,2\n":                     "#a,b\n#1,2\n",
		strings.Repeat("h", 70e3) + ";b\n": strings.Repeat("h", 70e3) + ",b\n",
	} {
		equal(t, "rows", encode(t, spec.Settings{}, scan(content, spec.Read{}), spec.Write{}), want)
	}
}
