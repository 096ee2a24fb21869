package engine_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	tenonjson "github.com/tenon/tenon/internal/format/json"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// jsonSettings puts the edges of batches and spans everywhere in a small file.
var jsonSettings = []spec.Settings{
	{}, {Threads: 1, BatchRows: 1, MorselBytes: 1}, {Threads: 3, BatchRows: 2, MorselBytes: 17}, {Threads: 2, BatchRows: 65, MorselBytes: 600},
}

func scanJSON(content string) *spec.Scan {
	return &spec.Scan{Path: "in.json", Reader: strings.NewReader(content), Options: spec.Read{Format: "json"}}
}

func tryEncodeAs(settings spec.Settings, query spec.Query, format string) (string, spec.Report, error) {
	return tryEncode(settings, query, spec.Write{Format: format})
}

func encodeAs(t failer, settings spec.Settings, query spec.Query, format string) string {
	t.Helper()
	return encode(t, settings, query, spec.Write{Format: format})
}

func jsonTypes(t *testing.T, settings spec.Settings, content string) string {
	t.Helper()
	schema, err := engine.New(settings, storage.OS{}).Schema(context.Background(), scanJSON(content))
	if err != nil {
		t.Fatal(err)
	}
	var types []string
	for _, field := range schema {
		types = append(types, field.Name+":"+field.Type.String())
	}
	return strings.Join(types, ",")
}

func jsonLinesOf(values string) (lines string) {
	for value := range strings.SplitSeq(values, " | ") {
		lines += `{"a":` + value + "}\n"
	}
	return lines
}

func TestJSONEveryRowDecidesTheType(t *testing.T) {
	for _, c := range []struct{ values, typ, written, note string }{
		{values: `null`, typ: "null"},
		{values: `true | null | false`, typ: "bool"},
		{values: `0 | -9223372036854775808 | 9223372036854775807 | 12345678`, typ: "int64"},
		{values: `1000000000000000001 | 9223372036854775808 | 18446744073709551615`, typ: "uint64"},
		{values: `-1 | 9223372036854775808`, typ: "decimal(38,0)"},
		{values: `10000000000000000000 | 18446744073709551616`, typ: "decimal(38,0)"},
		{`1 | ` + strings.Repeat("9", 39), "text", `"1" | "` + strings.Repeat("9", 39) + `"`, "no decimal holds"},
		{`1 | 19.90 | -0.0 | 0.30000000000000004`, "float64", `1.0 | 19.9 | -0.0 | 0.30000000000000004`, ""},
		{`12E4 | 1`, "float64", `120000.0 | 1.0`, ""},
		{`NaN | -Infinity`, "float64", `"NaN" | "-inf"`, ""},
		{values: `0.30000000000000004 | 0.30000000000000005`, typ: "decimal(18,17)"},
		{`9007199254740992 | 9007199254740993 | 0.5`, "decimal(18,1)", `9007199254740992.0 | 9007199254740993.0 | 0.5`, ""},
		{`1e999 | 1.0`, "text", `"1e999" | "1.0"`, "no decimal holds"},
		{values: `"7" | "" | "2024-01-01" | "more than twelve bytes"`, typ: "text"},
		{`"\u00e9\ud83d\ude00\/" | "a \"long\" one\\\n\u0000"`, "text", `"é😀/" | "a \"long\" one\\\n\u0000"`, ""},
		{`1 | "x y" | null | [ 1, {"b" : " "} ]`, "text", `"1" | "\"x y\"" | null | "[1,{\"b\":\" \"}]"`, "mixes numbers and strings and arrays"},
		{`{} | { }`, "text", `"{}" | "{}"`, "no keys"},
		{values: `[] | null`, typ: "list(null)"},
		{values: `[[1],null,[]] | [] | [[2,null,3]]`, typ: "list(list(int64))"},
		{`[1,true]`, "list(text)", `["1","true"]`, `"a[]" is read as text`},
		{`{"y":1} | null | {"x":[{},{"z":"s"}],"\u0079":2}`, "struct(y:int64,x:list(struct(z:text)))",
			`{"y":1,"x":null} | null | {"y":2,"x":[{"z":null},{"z":"s"}]}`, ""},
	} {
		for _, settings := range jsonSettings {
			if c.written == "" {
				c.written = c.values
			}
			equal(t, "result", jsonTypes(t, settings, jsonLinesOf(c.values)), "a:"+c.typ)
			out, report, err := tryEncodeAs(settings, scanJSON(jsonLinesOf(c.values)), "jsonl")
			if notes := strings.Join(report.Notes, "\n"); err != nil || !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
				t.Fatalf("%s: error %v, notes %q", c.values, err, notes)
			}
			equal(t, "result", out, jsonLinesOf(c.written))
		}
	}
}

// awkwardJSON returns rows, as they are written, that hold much that looks like the edge of a row.
func awkwardJSON(rows int) string {
	var lines strings.Builder
	for i := range rows {
		items := slices.Repeat([]string{fmt.Sprintf(`{"id":%d,"in":[{"z":true},{"z":null}]}`, -i)}, i*i%7)
		fmt.Fprintf(&lines, `{"id":%d,"a key of more than sixteen bytes":%d.5,"a key of more than sixteen bytes, too":"%s","items":[%s]}`+"\n",
			i, i, strings.Repeat(`},{}{}]\"\\é`, i%5*(1+i%40/39*100)), strings.Join(items, ","))
	}
	return lines.String()
}

func indentedJSON(t *testing.T, text string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", "\t"); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONEveryLayoutReadsTheSame(t *testing.T) {
	lines := awkwardJSON(90)
	array := "[\n" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",\n") + "\n]\n"
	var pretty string
	for line := range strings.Lines(lines) {
		pretty += indentedJSON(t, line)
	}
	for _, settings := range jsonSettings {
		equal(t, "result", encodeAs(t, settings, scanJSON(lines), "json"), array)
		for _, content := range []string{
			lines, array, pretty, indentedJSON(t, array), strings.ReplaceAll(lines, "\n", ""), strings.ReplaceAll(array, "\n", ""),
			"\ufeff" + strings.Repeat(" ", 300) + strings.ReplaceAll(array, "\n", "\r\n\r\n") + strings.Repeat("\n", 300),
		} {
			equal(t, "result", encodeAs(t, settings, scanJSON(content), "jsonl"), lines)
		}
	}
}

func TestJSONKeysComeInOrderOfAppearance(t *testing.T) {
	for _, settings := range jsonSettings {
		equal(t, "result", encodeAs(t, settings, scanJSON(`{"b":1} {} {"":2,"b":  3} {"a":4 ,"b":5} {"b":6,"":7}`), "csv"), "b,,a\n1,,\n,,\n3,2,\n5,,4\n6,7,\n")
	}
}

func TestJSONErrorsNameTheLine(t *testing.T) {
	deep := strings.Repeat("[", column.MaxDepth) + strings.Repeat("]", column.MaxDepth)
	encodeAs(t, spec.Settings{}, scanJSON(jsonLinesOf(deep)), "jsonl")
	for row, want := range map[string]string{
		`{"a":1,"\u0061":2}`: `has the key "a" twice`, `{"a":1,}`: "a key should follow", `{"a":1 "b":2}`: "a comma or }",
		`{"a":1{"a":1}}`: "a comma or }", `{a:1}`: "double quotes", `{"a" 1}`: "a colon", `{"a":}`: "a JSON value",
		`{"a":nul}`: "a JSON value", `{"a":[1,]}`: "a JSON value", `{"a":[1 2]}`: "a comma or ]", `{"a":+1}`: "a JSON value",
		`{"a":01}`: "a number", `{"a":1.}`: "a number", `{"a":1e}`: "a number", `{"a":"\x"}`: "an escape", `{"a":"\u12"}`: "an escape",
		`{"a":"\ud83d"}`: "surrogate", `{"a":"\ude00\ud83d"}`: "surrogate", "{\"a\":\"\t\"}": "control character", `{"a":"x}`: "not closed",
		"{\"a\":\"\xff\"}": "not UTF-8", `[1]`: "a row", `null`: "a row", "\x00": "a row", `{"a":[` + deep + `]}`: "more than 64 deep",
	} {
		for _, settings := range jsonSettings {
			for _, content := range []string{
				strings.Repeat("{\"a\":1}\n", 20) + row + "\n{\"a\":1}\n{,}\n",
				"[" + strings.Repeat("{\"a\":1},\n", 20) + row + "\n,{\"a\":1},\n{,}]",
			} {
				if row == "{\"a\":\"\xff\"}" { // within a chunk, the grammar is checked first
					content = strings.Replace(content, "{,}", "{}", 1)
				}
				_, _, err := tryEncodeAs(settings, scanJSON(content), "csv")
				if got := failure(t, err, diag.DataError).Error(); !strings.HasPrefix(got, "in.json:21: ") || !strings.Contains(got, want) {
					t.Fatalf("%s: got %s, want %s", row, got, want)
				}
			}
		}
	}
}

func TestJSONLaterErrorNamesTheLine(t *testing.T) {
	for _, settings := range jsonSettings {
		in := scanJSON(strings.Repeat("{\n\"a\":\"1\",\"b\":\"\\n\"}\n", 100) + `{"a":"x"}`)
		in.Options.Types = []spec.ColumnType{{Column: "a", Type: "int64"}}
		_, _, err := tryEncodeAs(settings, in, "csv")
		equal(t, "result", failure(t, err, diag.DataError).Error(), `in.json:201: column "a": "x" is not a number (change --types)`)
	}
}

func TestJSONCutOffArrayIsRefused(t *testing.T) {
	array := strings.TrimSpace(encodeAs(t, spec.Settings{}, scanJSON(awkwardJSON(3)), "json"))
	for size := range len(array) {
		_, _, err := tryEncodeAs(jsonSettings[size%len(jsonSettings)], scanJSON(array[:size]), "csv")
		if got := failure(t, err, diag.DataError).Error(); !strings.HasPrefix(got, "in.json:") {
			t.Fatal(got)
		}
	}
}

func TestJSONEndlessKeysAreRefused(t *testing.T) {
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, `{"scores":{"user%d":1}}`, i)
	}
	_, _, err := tryEncodeAs(spec.Settings{}, scanJSON(lines.String()), "csv")
	if got := failure(t, err, diag.DataError).Error(); !strings.Contains(got, `column "scores": the objects have more than 10,000 keys`) {
		t.Fatal(got)
	}
}

func TestJSONListsKeepToTheMemoryLimit(t *testing.T) {
	var keys []string
	for i := range 900 {
		keys = append(keys, fmt.Sprintf(`"k%d":""`, i))
	}
	content := `{"a":[{` + strings.Join(keys, ",") + "}" + strings.Repeat(",{}", 20_000) + "]}"
	_, _, err := tryEncodeAs(spec.Settings{MemoryLimit: 8 << 20}, scanJSON(content), "csv")
	_ = failure(t, err, diag.MemoryError)
}

func TestJSONFilesOfAFolderGiveTheirMemoryBack(t *testing.T) {
	const files = 100
	var keys []string
	for i := range 200 {
		keys = append(keys, fmt.Sprintf(`"k%d":1`, i))
	}
	folder := t.TempDir()
	for i := range files {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".json")), []byte("{"+strings.Join(keys, ",")+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := encodeAs(t, spec.Settings{MemoryLimit: 12 << 20, Threads: 1}, &spec.Scan{Path: folder}, "csv")
	equal(t, "lines", strings.Count(got, "\n"), 1+files)
}

func TestJSONWithoutRowsIsToldFromRowsWithoutKeys(t *testing.T) {
	for content, want := range map[string]bool{"": true, "\n": true, "[ ]\n": true, "[{}]": false, "[": false} {
		_, _, err := tryEncodeAs(spec.Settings{}, scanJSON(content), "csv")
		equal(t, content, errors.Is(failure(t, err, diag.DataError), tenonjson.ErrNoRows), want)
	}
}

func TestJSONNotesAnEncodingThatItIgnores(t *testing.T) {
	for encoding, notes := range map[string]int{"UTF-8": 0, "windows-1252": 1} {
		in := scanJSON(`{"a":"é"}`)
		in.Options.Encoding = encoding
		out, report, _ := tryEncodeAs(spec.Settings{}, in, "csv")
		equal(t, "rows", out, "a\né\n")
		equal(t, "notes", len(report.Notes), notes)
	}
}

func TestJSONWriting(t *testing.T) {
	csv := func(content string) *spec.Scan { return &spec.Scan{Path: "in.csv", Reader: strings.NewReader(content)} }
	equal(t, "result", encodeAs(t, spec.Settings{}, csv("a,b\n"), "json"), "[]\n")
	equal(t, "result", encodeAs(t, spec.Settings{}, csv("a,b\n"), "jsonl"), "")
	equal(t, "result", encodeAs(t, spec.Settings{}, csv("n,zip,\"d\"\"\",f\n1,007,2024-02-29,inf\n,,,0.5\n"), "json"),
		"[\n"+`{"n":1,"zip":"007","d\"":"2024-02-29","f":"inf"},`+"\n"+`{"n":null,"zip":null,"d\"":null,"f":0.5}`+"\n]\n")
	_, _, err := tryEncodeAs(spec.Settings{}, csv("a,a\n1,2\n"), "json")
	_ = failure(t, err, diag.DataError)

	text := column.TextVector([]string{"fine", "\xff"})
	values := &spec.Values{Schema: column.Schema{{Name: "s", Type: text.Type}}, Rows: &column.Batch{Len: 2, Columns: []*column.Vector{text}}}
	_, _, err = tryEncodeAs(spec.Settings{}, values, "jsonl")
	equal(t, "result", failure(t, err, diag.DataError).Error(), `column "s": "\xff" is not UTF-8, which JSON requires (save the input as UTF-8)`)
}

func TestJSONScansOfOneTable(t *testing.T) {
	ctx, path := context.Background(), filepath.Join(t.TempDir(), "in.jsonl")
	save := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save(awkwardJSON(10))
	env, _ := engine.New(spec.Settings{Threads: 1}, storage.OS{}).NewEnv(ctx)
	defer env.Pool.Close()
	in, err := env.Store.Open(context.Background(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	table, err := tenonjson.Lines().Open(ctx, env, in, spec.Read{})
	if err != nil {
		t.Fatal(err)
	}
	read := func(request format.Request) (text []byte, err error) {
		source, _ := table.Scan(request)
		err = exec.Run(ctx, env, source, exec.NewDeliver(env, exec.Copies, func(batch *column.Batch) error {
			text = fmt.Appendf(text, "%d:", batch.Len)
			for _, v := range batch.Columns {
				text = append(column.AppendText(text, v, batch.Len-1), ' ')
			}
			return nil
		}))
		return text, err
	}
	for want, request := range map[string]format.Request{
		"10:": {}, "10:9.5 ": {Columns: []int{1}}, "4:3 3.5 4:7 7.5 2:9 9.5 ": {Columns: []int{0, 1}, MorselRows: 4},
	} {
		got, err := read(request)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "result", string(got), want)
	}
	save(strings.Replace(awkwardJSON(10), "}", " ", 1))
	_, err = read(format.Request{Columns: []int{0}})
	equal(t, "result", failure(t, err, diag.DataError).Error(), path+": the file changed while it was being read (run it again)")
}

func TestJSONInUTF16ReadsAsInUTF8(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(`[{"name":"Łódź 🙂","n":1}]`)
		equal(t, "error", err, nil)
		var packed strings.Builder
		packer := gzip.NewWriter(&packed)
		_, err = io.WriteString(packer, text)
		equal(t, "error", errors.Join(err, packer.Close()), nil)
		for _, content := range []string{text, packed.String()} {
			equal(t, "rows", encode(t, spec.Settings{}, scan(content, spec.Read{}), spec.Write{}), "name,n\nŁódź 🙂,1\n")
		}
	}
}
