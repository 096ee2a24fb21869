package pipeline_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	const csv, headed = `"format": "csv"`, `"format": "csv", "embedsSchema": true`
	for _, c := range []struct{ source, transform, sink, in, want string }{
		{headed, "", "", "a,b / 1,2", "1,2"},
		{headed, "", headed, "\ufeffa;b / 1;2 /  / NA", `"a;b" / 1;2 /  / NA`},
		{headed, "", headed, "a,b\r / ,\r / \"\",\"x\"\"y,\nz\"\r", "a,b / , / ,\"x\"\"y, / z\""},
		{headed, `"^toJson{} ->"`, `"format": "json"`, `a,b / "",`, `{"a":null,"b":null}`},
		{headed, "", headed, "a,b", "a,b"},
		{headed, "", headed, "", "error: there is no line to read the columns from"},
		{headed + `, "declared": ["x|int", "ALL", "y", "UNKNOWN"]`, "", headed, "a,b,c / 01,02", "x,y / 1,02"},
		{headed + `, "declared": ["x"]`, "", headed, "", "x"},
		{csv + `, "declared": ["x", "x"]`, "", "", "1,2", `error: "x" is declared twice`},
		{csv + `, "declared": ["x|int"]`, "", "", "1 / z", `error: standard input:2: column "x": "z" is not a whole number of 32 bits (to set such rows aside, give an errorPath)`},
		{headed, "", "", "a,b / 1,2 / 3", "error: standard input:3: the row has 1 cell, and not 2"},
		{headed + `, "strictParsing": false`, "", "", "a,b / 1 / 2,3,4 /  / 5,6", "1, / 2,3 / , / 5,6 / note: 1 row had too many cells, and lost the last, since strictParsing is false"},
		{csv, "", "", "1 / 2,3,4 / 5,6", "1,, / 2,3,4 / 5,6,"},
		{csv, `"0 ~/x/", "^fixedWidth{width:4, insertAt:1} ->"`, "", "x,y / x,,z / no / x,2,3,4", "x,,,y / x,,,z / x,2,3,4"},
		{csv, `"end => e", "^fixedWidth{insertAt:0} -> a + b + c"`, headed, "x / x,y", "a,b,c / ,x,end / x,y,end"},
		{csv, `"^hash{} -> h", "h ~/^-6/"`, "", "oak / x,y", "-6276713140305180443"},
		{csv, "", headed + `, "declared": ["p", "q|double"]`, "1,2", "p,q / 1,2.0"},
		{headed, "", headed + `, "declared": ["c|double", "0"]`, "a,b,c / 1,2,3", "c,a / 3.0,1"},
		{headed, "", `"declared": ["bb"]`, "a,b / 1,2", `error: the closest is "b"`},
		{`"format": "tsv"`, "", `"format": "delimited", "delimiterChar": "|"`, "a,b\tc|d", `a,b|"c|d"`},
		{`"format": "delimited", "delimiterChar": ";", "quoteChar": "'"`, "", `"format": "tsv"`, `'a;''b';"c`, "a;'b\t\"\"\"c\""},
		{csv + `, "quoteChar": ""`, "", `"quoteChar": ""`, `"a,b"`, `"a,b"`},
		{headed, "", headed + `, "quoteChar": "'"`, `"a,b",c / it's,"x""y"`, `'a,b',c / 'it''s',x"y`},
		{csv, "", `"quoteChar": ""`, `"a,b"`, "error: this sink has no quotes"},
		{csv, "", "", `"a"b`, "error: make quoteChar empty"},
		{`"format": "delimited"`, "", "", "1", "error: needs a delimiterChar"},
		{`"format": "text"`, "", headed, `a,"b /  / c`, `line / "a,""b" /  / c`},
		{`"format": "text", "embedsSchema": true`, `"1 => n"`, `"format": "text"`, `title / a,"b`, `a,"b`},
		{headed, "", `"format": "text"`, "a / \"x\ny\"", "error: this sink has no quotes"},
		{`"format": "regex", "pattern": "(\\d+)(x)?-(\\w*)", "declared": ["n|int", "x", "w"], "embedsSchema": true`, "", headed, "top / at 07-ab.", "n,x,w / 7,,ab"},
		{`"format": "regex", "pattern": "(?<=#)(é+)(.)\\2"`, "", "", "é#éézz", "éé,z"},
		{`"format": "regex", "pattern": "(a)"`, "", "", "a / b", `error: standard input:2: "b" does not match the pattern`},
		{`"format": "regex", "pattern": "(a)", "declared": ["a", "b"]`, "", "", "a", "error: the pattern has 1 group"},
		{`"format": "regex"`, "", "", "a", `error: needs a "pattern"`},
		{csv, "", `"format": "regex"`, "a", "error: can only be read"},
		{`"format": "json", "declared": ["json"]`, `"^fromJson{} -> b|Long + a"`, headed, `{"a": "x", "b": 12345678901234567} / {}`, "b,a / 12345678901234567,x / ,"},
		{`"format": "json"`, "", `"format": "json"`, `{"a": 1.10} / "s" /  / [1]`, `{"a":1.10} / "s" / [1] / note: 1 blank line held no JSON, and gave no row`},
		{`"format": "json"`, "", "", "{} / {a", `error: standard input:2: "{a" is not JSON`},
		{`"format": "json"`, "", "", "\"\xe9\"", "error: is not UTF-8"},
		{`"format": "json", "declared": ["a", "b"]`, "", "", "{}", "error: 2 fields are declared, and a row has 1"},
		{headed, "", `"format": "json"`, "a,b / 1,2", "error: this format writes one column"},
		{csv + `, "compression": "lzo"`, "", "", "1", `error: and not "lzo"`},
		{csv, "", `"compression": "brotli"`, "1", "error: brotli cannot be written"},
		{`"format": "cvs"`, "", "", "1", `error: the closest is "csv"`},
	} {
		check(t, fmt.Sprintf(`{"source": {"inputs": ["-"], "schema": {%s}}, "transform": [%s], "sink": {"schema": {%s}}}`, c.source, c.transform, c.sink), c.in, c.want)
	}
}

func TestTheAccessLog(t *testing.T) {
	const (
		file  = `{"source": {"inputs": ["-"], "schema": {"name": "aws-s3-access-log", "format": "csv"}}, "transform": ["time|Instant", "^toJson{} ->"], "sink": {"schema": {"format": "json"}}}`
		full  = `o b [05/Mar/2024:02:32:10 +0100] 192.0.2.7 r id OP k "GET /k HTTP/1.1" 200 E 1 2 3 4 "ref" "a "quoted" agent" v h s c a hh t arn Yes`
		empty = `o b [05/Mar/2024:01:32:10 +0000] 192.0.2.7 - - - - - - - - - - - "-" - - - - - - - -`
		start = `{"bucketOwner":"o","bucket":"b","time":"2024-03-05T01:32:10Z","remoteIP":"192.0.2.7",`
	)
	check(t, file, full, start+`"requester":"r","requestID":"id","operation":"OP","key":"k","requestURI":"GET /k HTTP/1.1","httpStatus":200,"errorCode":"E",`+
		`"bytesSent":1,"objectSize":2,"totalTime":3,"turnAroundTime":4,"referrer":"ref","userAgent":"a \"quoted\" agent","versionID":"v","hostId":"h",`+
		`"signatureVersion":"s","cipherSuite":"c","authenticationType":"a","hostHeader":"hh","tlsVersion":"t","accessPointArn":"arn","aclRequired":"Yes"}`)
	check(t, file, empty, start+`"requester":null,"requestID":"-","operation":"-","key":null,"requestURI":null,"httpStatus":null,"errorCode":null,`+
		`"bytesSent":null,"objectSize":null,"totalTime":null,"turnAroundTime":null,"referrer":null,"userAgent":null,"versionID":null,"hostId":null,`+
		`"signatureVersion":null,"cipherSuite":null,"authenticationType":null,"hostHeader":null,"tlsVersion":null,"accessPointArn":null,"aclRequired":null}`)
	check(t, `{"source": {"inputs": ["-"], "schema": {"name": "aws-s3-access-log", "declared": ["own"]}}}`, full, "error: the pattern has 26 groups") // and 27 fields
	for _, bad := range []string{strings.Replace(full, "+0100", "-0100", 1), strings.Replace(full, "192.0.2.7", "2001:db8::1", 1), empty + " arn", strings.Replace(full, `a "quoted" agent`, "agent", 1) + " more"} {
		check(t, file, bad, "error: does not match the pattern")
	}
}

func TestFoldersAndTheirPartitions(t *testing.T) {
	inFolder(t, "in/y=2024/s=n%2F1/a.csv", "n / 1", "in/y=2025/s=null/b.csv", "n / 2 / 3", "in/_SUCCESS", "x,y", "in/.hidden", "x,y", "in/y=2025/s=e/c.csv", "",
		"plain/2024/a.csv", "n / 4", "d.tsv", "a\tb", "e.csv", "1 / 2,3", "f.csv", "4,5,6")
	file := func(inputs, more string) string {
		return fmt.Sprintf(`{"source": {"inputs": [%s], "schema": {"format": "csv", "embedsSchema": true, "declared": ["n"]} %s}, "sink": {%s}}`, inputs, more, header)
	}
	check(t, file(`"in"`, ""), "", "n / 1 / 2 / 3")
	check(t, file(`"plain/2024/a.csv", "in"`, ""), "", "n / 4 / 1 / 2 / 3")
	check(t, file(`"in"`, `, "partitions": ["y -> year|int", "s"]`), "", "n,year,s / 1,2024,n/1 / 2,2025, / 3,2025,")
	check(t, file(`"plain/"`, `, "partitions": ["y|double"], "namedPartitions": false`), "", "n,y / 4,2024.0")
	check(t, file(`"plain/2024/a.csv"`, `, "partitions": ["y"], "namedPartitions": false`), "", "n,y / 4,2024")
	check(t, file(`"plain"`, `, "partitions": ["y"]`), "", `error: no folder above the file gives the partition "y"`)
	check(t, `{"source": {"inputs": ["in/y=2024/s=n%2F1/a.csv", "in/y=2025/s=null/b.csv"], "options": {}}}`, "", "1,2024,n/1 / 2,2025,null / 3,2025,null")
	check(t, `{"source": {"inputs": ["d.tsv"]}}`, "", "a,b")
	check(t, `{"source": {"inputs": ["in"]}}`, "", "error: does not tell the format")
	if got := runWith(settings[1], `{"source": {"inputs": ["e.csv", "f.csv"]}, "transform": ["^fixedWidth{width:3, insertAt:0} ->"]}`, ""); !strings.HasPrefix(got, lines(",,1 / ,2,3 / 4,5,6")) {
		t.Errorf("files of different widths gave %q", got)
	}
	here, _ := os.Getwd()
	uri := "file:///" + strings.TrimPrefix(filepath.ToSlash(here), "/")
	check(t, fmt.Sprintf(`{"source": {"inputs": ["%s/d.tsv"]}, "transform": ["0 ~/a/", "^tsid{} +> i", "^sourcePath{} +> f", "i ->"]}`, uri), "", "a,b,"+uri+"/d.tsv")
}

func gunzip(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(plain)
	return string(text)
}

func TestBadRowsAreSetAside(t *testing.T) {
	for _, s := range settings {
		inFolder(t, "team.csv", "1,red / one,blue")
		got := runWith(s, `{
			"source": {"inputs": ["-"], "schema": {"format": "csv", "declared": ["t|int", "v"]}, "errorPath": "bad"},
			"sources": {"team": {"inputs": ["team.csv"], "schema": {"declared": ["tid|int", "tname"]}, "errorPath": "bad/"}},
			"transform": ["team(tid) m(t) +inner{}", "team(tid) m(t) +inner{}", {"window": {"agg": "count(*) as n"}}, {"head": {"rows": 2}}],
			"sink": {"schema": {"declared": ["v|int", "n"]}, "errorPath": "bad"}}`, lines(`1,5 / x,"a""b" / 1,six / 1 / 1,7 / 1,2,3`))
		for what, pair := range map[string][2]string{
			"the result": {got, "5,3 / note: wrote 3 bad rows to bad/errors-source.csv.gz / note: wrote 1 bad row to bad/errors-source-team.csv.gz / note: wrote 1 bad row to bad/errors-sink.csv.gz"},
			"the source's": {gunzip(t, "bad/errors-source.csv.gz"), `standard input:2,"column ""t"": ""x"" is not a whole number of 32 bits",,"x,""a""""b""" / ` +
				`standard input:4,"the row has 1 cell, and not 2",,1 / standard input:6,"the row has 3 cells, and not 2",,"1,2,3"`},
			"the lookup's": {gunzip(t, "bad/errors-source-team.csv.gz"), `team.csv:2,"column ""tid"": ""one"" is not a whole number of 32 bits",,"one,blue"`},
			"the sink's":   {strings.TrimPrefix(gunzip(t, "bad/errors-sink.csv.gz"), "standard input:3"), `,"column ""v"": ""six"" is not a whole number of 32 bits",,1,six,3`},
		} {
			if pair[0] != lines(pair[1]) {
				t.Errorf("%s, with %+v:\n got: %s\nwant: %s", what, s, pair[0], lines(pair[1]))
			}
		}
	}
}

func TestOnlyBadRowsMakeAnErrorFile(t *testing.T) {
	inFolder(t)
	file := `{"source": {"inputs": ["-"], "schema": {"format": "csv", "declared": ["a"]}, "errorPath": "bad"}, "transform": ["a|int"], "sink": {"errorPath": "bad"}}`
	check(t, file, "1", "1")
	check(t, file, "1,2 / x", `error: "x" is not a whole number`) // a statement's failure is caught by neither
	if entries, _ := os.ReadDir("."); len(entries) > 0 {
		t.Errorf("%s was written", entries[0].Name())
	}
}

func TestAHeadStillFindsEveryBadRow(t *testing.T) {
	inFolder(t)
	check(t, `{"source": {"inputs": ["-"], "schema": {"format": "csv", "declared": ["a|int"]}, "errorPath": "bad"}, "transform": [{"head": {"rows": 1}}]}`,
		"1 / 2 / 3 / x", "1 / note: wrote 1 bad row to bad/errors-source.csv.gz")
}

func TestARowIsAsWideAsItsOwnFilesHeader(t *testing.T) {
	inFolder(t, "a.csv", "a,b / 1,2", "b.csv", "c,a / 3,4", "wide.csv", "a,b / 5,6,7")
	file := func(inputs string) string { return fmt.Sprintf(`{"source": {"inputs": [%s], %s}}`, inputs, header) }
	check(t, file(`"a.csv", "b.csv"`), "", `1,2, / 4,,3 / note: a.csv: has no "c", so its rows are null there / note: b.csv: has no "b", so its rows are null there`)
	check(t, file(`"wide.csv", "b.csv"`), "", "error: wide.csv:2: the row has 3 cells, and not 2")
}

func TestEachBadRowHasItsOwnLine(t *testing.T) {
	for _, s := range settings {
		inFolder(t)
		runWith(s, `{"source": {"inputs": ["-"], "schema": {"format": "csv", "declared": ["a|int"]}, "errorPath": "bad"}}`, "x\r\n1\r\n\"\"\"\r\n\"\r\ny\r2\nz")
		if got := regexp.MustCompile(`input:\d+`).FindAllString(gunzip(t, "bad/errors-source.csv.gz"), -1); fmt.Sprint(got) != "[input:1 input:3 input:5 input:7]" {
			t.Errorf("with %+v, the bad rows are at %v", s, got)
		}
	}
}

func TestPartitionsReadBackAsTheyWereWritten(t *testing.T) {
	inFolder(t)
	const source = `"source": {"inputs": ["-"], "schema": {"format": "regex", "pattern": "(.*),(.*)", "declared": ["'a/b'", "n"]}}`
	const sink = `"sink": {"output": "out", "schema": {"format": "csv", "declared": ["n"]}, "partitions": ["'a/b'"]`
	check(t, "{"+source+", "+sink+`, "namedPartitions": false}}`, ",1", `error: "" cannot name a folder`)
	if got := runWith(settings[0], "{"+source+", "+sink+"}}", ",1\nx%41,2\n"); got != "" {
		t.Fatal(got)
	}
	check(t, `{"source": {"inputs": ["out"], "schema": {"format": "csv"}, "partitions": ["'a/b' -> k"]}, "transform": ["^toJson{} ->"], "sink": {"schema": {"format": "json"}}}`,
		"", `{"column1":"1","k":""} / {"column1":"2","k":"x%41"}`)
}
