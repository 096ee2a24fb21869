package engine_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

// outcome returns a query's rows as CSV, or else its error.
func outcome(settings spec.Settings, query spec.Query) string {
	rows, _, err := tryEncode(settings, query, spec.Write{})
	if err != nil {
		return err.Error()
	}
	return rows
}

// expect requires the very rows or, if want begins with "!", an error that has each of the phrases that "…" parts.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	phrases, isError := strings.CutPrefix(want, "!")
	ok := got == want
	if isError {
		ok = !strings.HasSuffix(got, "\n")
		for phrase := range strings.SplitSeq(phrases, "…") {
			ok = ok && strings.Contains(got, phrase)
		}
	}
	if !ok {
		t.Errorf("%q:\n got: %q\nwant: %q", what, got, want)
	}
}

func TestAPreambleIsSkippedOrNamed(t *testing.T) {
	t.Parallel()
	const rows = "day,what,amount\n2024-01-13,tea,-5.00\n2024-01-14,rent,-700.00\n"
	for preamble, want := range map[string]string{
		"Statement\n\n":                                              rows,
		"Account,12345\nHolder,Ann Lee\n\n":                          rows,
		"Account,Checking,\nHolder,Ann,\nBalance,5.00,\n,,\n":        rows,
		"Bank:,Acme\nHolder:,Ann\n\n":                                rows,
		"Report,Sales\nMade,2024-06-28\n\n":                          rows,
		"\"Source\",\"Figures\",\n\n\"Updated\",\"2024-06-28\",\n\n": rows,
		"Sales, by day\nLondon, England\n\n":                         rows,
		",,Title\n,,\n":                                              rows,
		"\"A title of\ntwo lines\"\n\n":                              rows,
		strings.Repeat("A line\n", 20) + "\n":                        rows,
		strings.Repeat("A line\n", 21) + "\n":                        "!in:23:…too many lines…--skip-lines 22",
		"region,total\nNorth,5\nSouth,NA\n\n":                        "!in:5:…a table of their own…--skip-lines 4",
		"name,city,\nann,Oslo,\n,,\n":                                "!a table of their own…--skip-lines 3…--keep-empty-rows",
		"1,ant\n2,bee\n\n":                                           "!a table of their own",
		"id\n1\n2\n\n":                                               "!a table of their own",
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			for _, delimiter := range []string{",", ";", "\t"} {
				content := strings.NewReplacer("\n", ending, ", ", ", ", ",", delimiter).Replace(preamble + rows)
				expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), want)
			}
		}
	}
	for content, want := range map[string]string{
		"Title\n\nland,2014,2015\nAruba,6,7\n":      "land,2014,2015\nAruba,6,7\n",
		"Title\n\nland,2024-01-31\nAruba,6\n":       "land,2024-01-31\nAruba,6\n",
		"Title\n\na,b\n":                            "a,b\n",
		"Title\n\na,b\n1,2,\n3,4,\n":                "a,b\n1,2\n3,4\n",
		"Title\n\nann,5\nbob,6\n":                   "!in:3:…a row of data…--skip-lines 2…--no-header",
		"Title\n\nann,13/01/2024\nbob,14/01/2024\n": "!a row of data",
		"Title\n\nann,Oslo\nbob,Oslo\n":             "!a row of data",
		"id,name,\n1,a,\n,,\n2,b,late\n3,c,\n":      "!--skip-lines 3",
		"k,v,\na,5,\nb,x,\n,,\nc,y,late\nd,z,\n":    "!--skip-lines 4",
		"a,b\n1,2\n\n3,4,5\n":                       "!in:4: the row has 3 cells",
		"a,b\n1,2\n\nx,y,z\n6,7\n8,9\n":             "!in:4: the row has 3 cells",
		",b\n\n0,x\n1,y\n":                          "!a row of data",
		"name\nann\n\nLee, Bo\n":                    "!in:4: the row has 2 cells",
		"a,b\n\n1,2\n\n3,4\n":                       "a,b\n1,2\n3,4\n",
	} {
		expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), want)
	}
	const one = "id,name,\n1,a,\n,,\n2,b,late\n"
	expect(t, one, outcome(spec.Settings{}, scan(one, spec.Read{KeepEmptyRows: true})), one)
}

func TestADelimiterMayEndTheHeaderOrTheRows(t *testing.T) {
	t.Parallel()
	many := long("1,2,\n")
	for content, want := range map[string]string{
		"a,b,\n1,2\n3,\n":               "a,b\n1,2\n3,\n",
		"a,b\n1,2,\n3,,\n,,\n\"x\",4,":  "a,b\n1,2\n3,\nx,4\n",
		"a;b\r\n1;2;\r\n3;4; \r\n":      "a,b\n1,2\n3,4\n",
		"a\n1,\n,\n2,\n":                "a\n1\n\n2\n",
		"a,b,\n1,2,\n":                  "a,b,\n1,2,\n",
		"a,b\n1,2,\n3,4\n":              "!in:2: the row has 3 cells",
		"a,b,\n1,2\n3,4,\n":             "!in:2: the row has 2 cells",
		"a,b\n1,2,\n3,4,\n5,6,7\n":      "!in:4: the row has 3 cells",
		"a,b\n" + many + "3,4,5\n":      "!the row has 3 cells, and those before it have 2 and then a delimiter",
		"a,b\n" + many + "3,4\n":        "!the row has 2 cells",
		"a,b,\n" + long("1,2\n") + many: "!the row has 3 cells",
	} {
		for _, size := range []int{7, 0} {
			expect(t, content[:min(len(content), 40)], outcome(spec.Settings{MorselBytes: size}, scan(content, spec.Read{})), want)
		}
	}
	folder := t.TempDir()
	equal(t, "splits", checkSplits(t, spec.Settings{}, &spec.Scan{Path: fileWith(t, folder, "in.csv", "a,b\n"+long("\"1\",2,\n"))}, 5000), 4)

	var bad strings.Builder
	content := "a,b\n1,2,\n3,4,5\n6,7,\n"
	expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{BadRows: &spec.Output{Path: "bad", Writer: &bad}})), "a,b\n1,2\n6,7\n")
	equal(t, "bad rows", bad.String(), "3,4,5\n")
}

func TestAQuoteDoesNotSwallowTheRowsOfATSV(t *testing.T) {
	t.Parallel()
	start := "id\ttext\n" + long("0\tplain\n")
	place := fmt.Sprintf("!in:%d:…--quote none", strings.Count(start, "\n")+1)
	for end, want := range map[string]string{
		"1\t\"hello\n2\tworld\n3\tsize 5\"\n": place,
		"1\t\"hello\r\n\r\n2\t5\"\r\n":        place,
		"\"1\thello\n2\t5\"\n":                place,
		"1\t\"two\nlines\"\n":                 "id\n1\n",
		"1\t\"a\tb\nc\"\n":                    "id\n1\n",
	} {
		query := func(options spec.Read) spec.Query {
			return &spec.Select{Input: &spec.Filter{Input: scan(start+end, options), Where: spec.Expression{Text: "id <> '0'"}}, Drop: []string{"text"}}
		}
		expect(t, end, outcome(spec.Settings{MorselBytes: 100}, query(spec.Read{})), want)
		if strings.HasPrefix(end, "1") {
			expect(t, end, outcome(spec.Settings{}, query(spec.Read{Quote: '"'})), "id\n1\n")
		}
	}
}

func TestAMissingColumnsLikelyCauseIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, name, want string }{
		{"in.csv", "1,ant\n2,bee\n", "id", "!--no-header"},
		{"in.csv", "ant,red\nbee,blue\n", "column2", "!--no-header"},
		{"in.csv", "Sales,Cost\nnet,gross\n1,2\n", "Net", "!line 2 has this name…--skip-lines 1"},
		{"in.csv", "Account,123\n\nday,amount\n2024-01-13,5\n", "amount", "!line 3 has this name…--skip-lines 2"},
		{"in.csv", "name,weight,height\n,kg,cm\nann,60,170\nbob,80,180\n", "mass", "!two rows…--skip-lines"},
		{"in.tsv", "a, b\n1, 2\n", "a", "!--delimiter"},
		{"in.csv", "id,name\n1,ant\n", "nam", `!(the closest is "name")`},
	} {
		path := fileWith(t, t.TempDir(), c.file, c.content)
		for _, path := range []string{path, filepath.Dir(path)} {
			query := &spec.Group{Input: &spec.Head{Input: &spec.Scan{Path: path}, Rows: 9}, By: []string{c.name}}
			expect(t, c.content, outcome(spec.Settings{}, query), c.want)
		}
	}
}
