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
		"Statement\n\n":                                                   rows,
		"Account,12345\nHolder,Ann Lee\n\n":                               rows,
		"Account,Checking,\nHolder,Ann,\nBalance,5.00,\n,,\n":             rows,
		"Bank:,Acme\nHolder:,Ann\n\n":                                     rows,
		"Report,Sales\nMade,2024-06-28\n\n":                               rows,
		"\"Source\",\"Figures\",\n\n\"Updated\",\"2024-06-28\",\n\n":      rows,
		"Sales, by day\nLondon, England\n\n":                              rows,
		",,Title\n,,\n":                                                   rows,
		"\"A title of\ntwo lines\"\n\n":                                   rows,
		strings.Repeat("A line\n", 20) + "\n":                             rows,
		strings.Repeat("A line\n", 21) + "\n":                             "!in:23:…too many lines…--skip-lines 22",
		"region,total\nNorth,5\nSouth,NA\n\n":                             "!in:5:…a table of their own…--skip-lines 4",
		"name,city,\nann,Oslo,\n,,\n":                                     "!a table of their own…--skip-lines 3…--skip-lines 0",
		"item,value\ncolor,red\nsize,5\n\n":                               "!a table of their own",
		"Setting,Value\nColor,Red\nSize,5\n\n":                            "!a table of their own",
		"thing,is\ncolor,red\nsize,5\n\n":                                 "!a table of their own",
		"Account,Checking\nHolder,Ann\nPeriod,January 2024\n\n":           rows,
		"Account,Checking\nHolder,Ann\nBalance,5.00 CHF\n\n":              rows,
		"Customer,Ann Lee\nIBAN,GB29NWBK60161331926819\nCurrency,GBP\n\n": rows,
		"Name,Ann Lee\nAccount number,12345\n\n":                          rows,
		"Field,Value\nCurrency,GBP\n\n":                                   "!a table of their own",
		"1,ant\n2,bee\n\n":                                                "!a table of their own",
		"id\n1\n2\n\n":                                                    "!a table of their own",
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			for _, delimiter := range []string{",", ";", "\t"} {
				content := strings.NewReplacer("\n", ending, ", ", ", ", ",", delimiter).Replace(preamble + rows)
				expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), want)
			}
		}
	}
	for content, want := range map[string]string{
		"Title\n\nland,2014,2015\nAruba,6,7\n":                   "land,2014,2015\nAruba,6,7\n",
		"Title\n\nland,2024-01-31\nAruba,6\n":                    "land,2024-01-31\nAruba,6\n",
		"Title\n\nitem,NA,EU\nTea,4,5\n":                         "item,NA,EU\nTea,4,5\n",
		"Title\n\na,b\n":                                         "a,b\n",
		"Title\n\na,b\n1,2,\n3,4,\n":                             "a,b\n1,2\n3,4\n",
		"Title\n\nann,5\nbob,6\n":                                "!in:3:…a row of data…--skip-lines 2…--no-header",
		"Title\n\nann,13/01/2024\nbob,14/01/2024\n":              "!a row of data",
		"Title\n\nann,Oslo\nbob,Oslo\n":                          "!a row of data",
		"id,name,\n1,a,\n,,\n2,b,late\n3,c,\n":                   "id,name,\n1,a,\n2,b,late\n3,c,\n",
		"name,city,\nAnn,Paris,\n,,\nBob,Rome,moved\nCy,Oslo,\n": "name,city,\nAnn,Paris,\nBob,Rome,moved\nCy,Oslo,\n",
		"name,city,\nAnn,Paris,\n,,\nid,amt,note\n1,5,\n":        "!--skip-lines 3",
		"Title\n\nAnn,NA,NA\nBob,3,4\nCy,4,5\n":                  "!a row of data",
		"Title\n\nAnn,N/A,NULL\nBob,3,4\n":                       "!a row of data",
		"Title\n\nAnn,,x\nBob,3,4\n":                             "!a row of data",
		"Title\n\nAnn,5 CHF\nBob,6 CHF\n":                        "!a row of data",
		"Title\n\nAnn,NaN\nBob,6\n":                              "!a row of data",
		"Title\n\nAnn,5%\nBob,6%\n":                              "!a row of data",
		"Title\n\nAnn,true\nBob,false\n":                         "!a row of data",
		"Title\n\nAnn,Jan 2024\nBob,Feb 2024\n":                  "!a row of data",
		"Title\n\n,name,n\n0,Ann,5\n":                            ",name,n\n0,Ann,5\n",
		"k,v,\na,5,\nb,x,\n,,\nc,y,late\nd,z,\n":                 "k,v,\na,5,\nb,x,\nc,y,late\nd,z,\n",
		"a,b\n1,2\n\n3,4,5\n":                                    "!in:4: the row has 3 cells",
		"a,b\n1,2\n\nx,y,z\n6,7\n8,9\n":                          "!in:4: the row has 3 cells",
		",b\n\n0,x\n1,y\n":                                       "!a row of data",
		"name\nann\n\nLee, Bo\n":                                 "!in:4: the row has 2 cells",
		"a,b\n\n1,2\n\n3,4\n":                                    "a,b\n1,2\n3,4\n",
	} {
		expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), want)
	}
	const one = "id,name,\n1,a,\n,,\n2,b,late\n"
	expect(t, one, outcome(spec.Settings{}, scan(one, spec.Read{KeepEmptyRows: true})), one)
}

func TestALongPreambleIsNamed(t *testing.T) {
	t.Parallel()
	for _, preamble := range []string{"Note,,\n", "Note\n", "Label:,x\n", "Label,x\n", "Label,x,\n"} {
		for _, rows := range []string{"2024-01-13,x,5\n", "today,x,some\n", "2024-01-13,x,\n", "2024-01-13,x,5\n2024-01-14,y,6\n"} {
			content := strings.Repeat(preamble, 21) + "\nday,payee,amount\n" + rows
			expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), "!--skip-lines 22")
		}
	}
	above, below := "name,n,\n"+strings.Repeat("Ann,5,\n", 30), "Bob,6,moved\nCy,7,left\n"
	expect(t, "a long table", outcome(spec.Settings{}, scan(above+",,\n"+below, spec.Read{})), above+below)
}

func TestQuotedEmptyCellsPadAPreamble(t *testing.T) {
	t.Parallel()
	const rows = "'day','payee','amount'\n'2024-01-13','x','5'\n"
	for _, preamble := range []string{"'Report','',''\n'','',''\n", "'Account','123',''\n\n", "'Konto','Giro'\n''\n'Stand:','100 €'\n''\n"} {
		for _, delimiter := range []string{",", ";"} {
			content := strings.NewReplacer("'", `"`, ",", delimiter).Replace(preamble + rows)
			expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{})), "day,payee,amount\n2024-01-13,x,5\n")
		}
	}
	const empty = `<c t="inlineStr"><is><t></t></is></c>`
	sheet := sheetOf("Report|" + empty + "\n" + empty + "|" + empty + "\nday|amount\na|5")
	expect(t, "a sheet", rowsOf(book(t, sheet, nil)), "day,amount\na,5\n")
}

func TestBackslashEscapesAreNamed(t *testing.T) {
	t.Parallel()
	for _, row := range []string{`"a \"q\" b",1`, `"5\"",1`, `"a\",b",1`} {
		got := outcome(spec.Settings{}, scan("k,v\n"+row+"\nx,2\n", spec.Read{}))
		expect(t, row, got, `!in:2:…backslash…option("escape"`)
		equal(t, "advises --quote none", strings.Contains(got, "--quote none"), false)
	}
	expect(t, "a path", outcome(spec.Settings{}, scan("k,v\n\"C:\\\",1\n", spec.Read{})), "k,v\nC:\\,1\n")
}

func TestAMarkThatOverridesTheEncodingIsNamed(t *testing.T) {
	t.Parallel()
	expect(t, "latin1", outcome(spec.Settings{}, scan("\ufeffa,b\n\xe9,1\n", spec.Read{Encoding: "latin1"})), "!in:2:…byte-order mark…overrides")
}

func TestADelimiterMayEndTheHeaderOrTheRows(t *testing.T) {
	t.Parallel()
	many := long("1,2,\n")
	for content, want := range map[string]string{
		"a,b,\n1,2\n3,\n":                   "a,b\n1,2\n3,\n",
		"a,b\n1,2,\n3,,\n,,\n\"x\",4,":      "a,b\n1,2\n3,\nx,4\n",
		"a;b\r\n1;2;\r\n3;4; \r\n":          "a,b\n1,2\n3,4\n",
		"a\n1,\n,\n2,\n":                    "a\n1\n\n2\n",
		"a,b,\n1,2,\n":                      "a,b,\n1,2,\n",
		"a,b\n1,2,\n3,4\n":                  "!in:2: the row has 3 cells",
		"a,b,\n1,2\n3,4,\n":                 "!in:2: the row has 2 cells",
		"a,b\n1,2,\n3,4,\n5,6,\nTotal,12\n": "!in:5: the row has 2 cells",
		"a,b,\n1,2\n3,4\n5,6,\n":            "!in:4: the row has 3 cells",
		"a,b\n1,2,\n3,4,\n5,6,7\n":          "!in:4: the row has 3 cells",
		"a,b\n" + many + "3,4,5\n":          "!the row has 3 cells, and the others have 2 and then a delimiter",
		"a,b\n" + many + "3,4\n":            "!the row has 2 cells",
		"a,b,\n" + long("1,2\n") + many:     "!the row has 3 cells",
	} {
		for _, size := range []int{7, 0} {
			expect(t, content[:min(len(content), 40)], outcome(spec.Settings{MorselBytes: size}, scan(content, spec.Read{})), want)
		}
	}
	folder := t.TempDir()
	equal(t, "splits", checkSplits(t, spec.Settings{}, &spec.Scan{Path: fileWith(t, folder, "in.csv", "a,b\n"+long("\"1\",2,\n"))}, 5000), 4)

	var bad strings.Builder
	content := "a,b\n1,2,\n3,4,5\n6,7,\n8,9,\nTotal,12\n"
	expect(t, content, outcome(spec.Settings{}, scan(content, spec.Read{BadRows: &spec.Output{Path: "bad", Writer: &bad}})), "a,b\n1,2\n6,7\n8,9\n")
	equal(t, "bad rows", bad.String(), "3,4,5\nTotal,12\n")
}

func TestAQuoteDoesNotSwallowTheRowsOfATSV(t *testing.T) {
	t.Parallel()
	start := "id\ttext\n" + long("0\tplain\n")
	place := fmt.Sprintf("!in:%d:…--quote none", strings.Count(start, "\n")+1)
	for end, want := range map[string]string{
		"1\t\"hello\n2\tworld\n3\tsize 5\"\n": place,
		"1\t\"hello\r\n\r\n2\t5\"\r\n":        place,
		"\"1\thello\n2\t5\"\n":                place,
		"1\t\"x\n2\ty\t\n3\tz\"\n":            place,
		"1\t\"x\t\n2\n3\tz\"\n":               place,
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
		{"in.tsv", "a,b\n1,2\n", "a", "!--delimiter"},
		{"in.csv", "id,name\n1,ant\n", "nam", `!(the closest is "name")`},
	} {
		path := fileWith(t, t.TempDir(), c.file, c.content)
		for _, path := range []string{path, filepath.Dir(path)} {
			query := &spec.Group{Input: &spec.Head{Input: &spec.Scan{Path: path}, Rows: 9}, By: []string{c.name}}
			expect(t, c.content, outcome(spec.Settings{}, query), c.want)
		}
	}
}
