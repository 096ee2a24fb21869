package pipeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tessellate/pipeline"
)

func TestTheFile(t *testing.T) {
	const source = `"source": {"inputs": ["-"], "schema": {"format": "csv"}}`
	for file, want := range map[string]string{
		"# one\n{ // two \"\n" + source + `, /* three */ "transform": ["'# /* // */' => a"], "name": null}`: "1,# /* // */",
		`{"version": 1, "name": "n", "aws": {"awsRegion": "r"}, "source": {"inputs": ["-"], "lines": {"sample": 0.5, "max": 0}, "select": ["x"],
			"schema": {"format": "csv", "documentation": ["d"], "embedsSchema": "@{false}"}}}`: "1",
		"{\n" + source + ",\n\"sinc\": {}}":                           `error: p.json:3: "sinc" is not a key of the file (the closest is "sink")`,
		"{\"source\": {\n/*\n*/\"schema\": {\"embedSchema\": true}}}": `error: p.json:3: "embedSchema" is not a key of "schema" (the closest is "embedsSchema")`,
		"{\"name\": \"a\",\n\"name\": null}":                          `error: p.json:2: the key "name" is given twice`,
		"{\n\"name\": \"a\"\n\"sink\": {}}":                           "error: p.json:3: this is not JSON",
		"{} {}":                                                       "error: this is not JSON",
		"":                                                            "error: this is not JSON",
		"[]":                                                          "error: the file must be an object, and not a list",
		`{"source": {"inputs": "a.csv"}}`:                             `error: "inputs" must be a list, and not text "a.csv"`,
		`{"source": {"schema": {"embedsSchema": "yes"}}}`:                `error: must be true or false, and not text "yes"`,
		`{"transform": [null]}`:                                          "error: must be an object, and not null",
		`{"version": 2, "novel": 1}`:                                     "error: the file is of version 2",
		`{"source": {"inputs": ["hdfs:/a.csv"]}}`:                        "error: cannot reach hdfs: paths",
		`{"source": {"inputs": ["file://data/a.csv"]}}`:                  `error: names the host "data"`,
		"\xff\xfe{\x00\"\x00\xe9\x00\"\x00:\x001\x00}\x00":               `error: "é"`,
		"# caf\xe9\n{\"name\": \"caf\xe9\"}":                             "error: p.json:2: this is not UTF-8",
		`{"source": {}}`:                                                 "error: the source has no inputs",
		`{"source": {"inputs": ["hdfs://h/a.csv"]}}`:                     "error: cannot reach hdfs: paths",
		`{` + source + `, "sink": {"output": "sqlite:a.db"}}`:            "error: cannot reach sqlite: paths",
		`{` + source + `, "sink": {"output": "a.csv"}}`:                  "error: a sink that writes files needs a format",
		`{` + source + `, "sink": {"options": {}, "schema": {}}}`:        `error: "schema" belongs to Tessellate's rules`,
		`{` + source + `, "sink": {"options": {"to": "jsonl"}}}`:         `{"column1":1}`,
		`{"source": {"inputs": ["-"], "options": {"no-header": true}}}`:  "1",
		`{"source": {"inputs": ["-"], "options": {"delimiter": "ab"}}}`:  "error: p.json:1: --delimiter takes one character",
		`{` + source + `, "sink": {"manifestTemplate": "m.json"}}`:       "error: the sink needs an output",
		`{` + source + `, "sink": {"partitions": ["0"]}}`:                "error: the sink needs an output",
		`{` + source + `, "transform": [{"partition": {"parts": "2"}}]}`: `error: give the sink "options"`,
	} {
		check(t, file, "1", want)
	}
}

// expand returns what a template becomes as a pipeline's name, or its error.
func expand(template string) string {
	f, err := pipeline.Load("p.json", "jobs", fmt.Appendf(nil, `{"name": %s,
		"source": {"inputs": ["a.csv", "/b.csv"], "manifestLot": "@{rnd64Next}", "errorPath": "@{source.errorPath}", "schema": {"name": "aws-s3-access-log"}},
		"sink": {"output": "@{'out'}/"}}`, asJSON(template)), []pipeline.Override{{Flag: "input-errors", Keys: []string{"source", "errorPath"}, Values: []string{"bad"}}})
	var printed bytes.Buffer
	var file struct{ Name string }
	if err == nil {
		err = f.Print(&printed, false)
	}
	if err == nil {
		err = json.Unmarshal(printed.Bytes(), &file)
	}
	if err != nil {
		return err.Error()
	}
	return file.Name
}

func TestTemplates(t *testing.T) {
	t.Setenv("COLOUR", `r"ed`)
	for template, want := range map[string]string{
		"a@{env['COLOUR']}b@{ env.COLOUR }":                            `ar"edbr"ed`,
		`@{envOr('COLOUR', 'x')} @{envOr("NO_SUCH","a}b")}`:            `r"ed a}b`,
		"@{sys['user.dir']} @{sysOr('no.such', 'd')} @{42}":            `.+ d 42`,
		"@{source.inputs} @{sink.output} @{source.errorPath}":          `\[jobs.a.csv, /b.csv\] jobs.out/ bad`,
		"@{source.schema.format}":                                      "regex",
		"@{pid} @{hostName} @{hostAddress}":                            fmt.Sprint(os.Getpid()) + ` \S+ [\d.]+`,
		"@{currentTimeMillis} @{currentTimeISO8601}":                   `\d{13} \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`,
		"@{currentTimeYear}-@{currentTimeMonth}-@{currentTimeDay}":     `\d{4}-\d\d-\d\d`,
		"@{currentTimeHour}:@{currentTimeMinute}:@{currentTimeSecond}": `\d\d:\d\d:\d\d`,
		"@{'@'}{x}":         `@\{'@'\}\{x\}`, // as it is printed
		"@{env['NO_SUCH']}": `p.json:1: .*NO_SUCH is not set \(to give a default, write envOr.*`,
		"@{sys['no.such']}": `.*no.such is not set.*`,
		"@{sink.outptu}":    `.*sink.outptu is not set \(the closest is "output"\)`,
		"@{hostname}":       `.*the closest is "hostName"\)`,
		"@{1 + 1}":          `.*and no code`,
		"@{pid":             `.*and no code`,
	} {
		if got := expand(template); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s gave %s, and not %s", template, got, want)
		}
	}
	for template, isFixed := range map[string]bool{
		"@{rnd32} @{rnd32}": true, "@{rnd64} @{rnd64}": true, "@{source.manifestLot} @{sink.manifestLot}": true,
		"@{rnd32Next}@{rnd32Next} @{rnd32Next()}@{rnd32Next}": false, "@{rnd64Next} @{rnd64Next()}": false,
	} {
		got := expand(template)
		if first, second, _ := strings.Cut(got, " "); (first == second) != isFixed || !regexp.MustCompile(`^\d+ \d+$`).MatchString(got) {
			t.Errorf("%s gave %s", template, got)
		}
	}
	check(t, `{"source": {"errorPath": "@{source.errorPath}"}}`, "", "error: refers to itself")
}

func TestTheJSONSchemaIsCurrent(t *testing.T) {
	var made bytes.Buffer
	published, err := os.ReadFile("../../../docs/pipeline.schema.json")
	if err == nil {
		err = pipeline.WriteSchema(&made)
	}
	if err != nil || !json.Valid(made.Bytes()) || !bytes.Equal(made.Bytes(), published) {
		t.Errorf("docs/pipeline.schema.json is not what go generate writes (%v)", err)
	}
}

func FuzzPipeline(f *testing.F) {
	for _, statement := range []string{
		"a|Long|- -> b", `'x''y' => c|json`, "a + b ~/(?<n>a)++\\k<n>[x[y]]/", "^fixedWidth{width:4, insertAt:-1} ->", "b ^fromJson{} +> k|Instant|Twelfths",
		"a|Instant|yyyy[-MM]'T'hh a z", "^tsid{format:%z} +> i", "a + 1 ^hash{bits:128} -> h", "@{envOr('A', \"b\")} => e", "l(a|int) r(b) +outer{} +> c",
	} {
		f.Add(statement, "a,b\n2024,\"{\"\"k\"\":[1]}\"\n-,\n")
	}
	f.Fuzz(func(t *testing.T, statement, rows string) {
		if got := runWith(settings[2], transforming(statement), rows); strings.HasPrefix(got, "error: internal error") {
			t.Fatal(got)
		}
		_, _ = pipeline.Load("p.json", ".", []byte(statement), nil) // which must not panic
	})
}
