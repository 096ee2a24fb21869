package avro

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

func TestRoundTrip(t *testing.T) {
	schema, batch := everyType(t, 300)
	want := show(batch.Columns, batch.Len)
	for compression := range compressions {
		for i, blockRows := range []int{0, 1, 7} {
			file, err := write(t, schema, spec.Write{Compression: compression, RowGroupRows: blockRows}, batch.Slice(0, 100), batch.Slice(100, 300))
			if err != nil {
				t.Fatal(err)
			}
			settings := spec.Settings{BatchRows: []int{1024, 3, 70}[i], MorselBytes: []int{1, 5000, 1 << 20}[i]}
			got, rows, err := read(t, file, settings, nil)
			if err != nil || !slices.Equal(rows, want) || !column.StructOf(got...).Equal(column.StructOf(schema...)) {
				t.Fatalf("%q in blocks of %d reads back as %d rows of %v: %v", compression, blockRows, len(rows), got, err)
			}
			if blocks := bytes.Count(file, file[len(file)-syncSize:]) - 1; blockRows > 0 && blocks != (300+blockRows-1)/blockRows {
				t.Errorf("there are %d blocks of %d rows", blocks, blockRows)
			}
		}
	}
}

func TestEachColumnAlone(t *testing.T) {
	schema, batch := everyType(t, 60)
	file, _ := write(t, schema, spec.Write{}, batch)
	for i, field := range schema {
		if _, rows, err := read(t, file, usual, []int{i}); err != nil || !slices.Equal(rows, show(batch.Columns[i:i+1], batch.Len)) {
			t.Errorf("%s reads as %v: %v", field.Name, rows, err)
		}
	}
	if _, rows, err := read(t, file, usual, []int{}); err != nil || len(rows) != batch.Len {
		t.Errorf("no columns have %d rows: %v", len(rows), err)
	}
}

func TestBlockThatShrinksGreatly(t *testing.T) {
	text := column.TextVector([]string{strings.Repeat("a", 3<<20)})
	for compression := range compressions {
		file, _ := write(t, column.Schema{{Name: "a", Type: text.Type}}, spec.Write{Compression: compression}, &column.Batch{Len: 1, Columns: []*column.Vector{text}})
		if _, rows, err := read(t, file, usual, nil); err != nil || len(rows[0]) != 3<<20+2 {
			t.Errorf("%q: %v", compression, err)
		}
	}
}

func record(types ...string) string {
	for i, t := range types {
		types[i] = fmt.Sprintf(`{"name":"%c","type":%s}`, 'a'+i, t)
	}
	return `{"type":"record","name":"Row","namespace":"x","fields":[` + strings.Join(types, ",") + "]}"
}

const (
	enum     = `{"type":"enum","name":"E","symbols":["no","a_symbol_of_some_length"]}`
	ints     = `{"type":"array","items":"int"}`
	duration = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
)

func TestWhatOthersWrite(t *testing.T) {
	for _, c := range []struct {
		file        []byte
		columns     []int
		types, rows string
	}{
		{container(`"long"`, 2, 5, -1<<63), nil, "value:int64", "5|-9223372036854775808"},
		{container(record(enum, `["x.E","null"]`, `{"type":"array","items":"E"}`), 1, 1, 1, 2, 0, 1, 0), nil,
			"a:text,b:text,c:list(text)", `"a_symbol_of_some_length" null ["no","a_symbol_of_some_length"]`},
		{container(record(`["int","null","string"]`, `["int"]`), 3, 0, 7, 0, 1, 1, 0, 2, 2, 1, "x", 0, 3), nil,
			"a:struct(int:int32,string:text),b:int32", `{"int":7,"string":null} 1|null 2|{"int":null,"string":"x"} 3`},
		{container(ints, 1, -2, 2, 1, 2, 1, 3, 0), nil, "value:list(int32)", "[1,2,3]"},
		{container(record(ints, `"int"`), 1, -2, 2, 1, 2, 1, 3, 0, 9), []int{1}, "a:list(int32),b:int32", "9"},
		{container(record(`["null","Row"]`, duration, `"int"`), 1, 1, 0, "123456789012", 1, "123456789012", 2), []int{2}, "a:binary,b:binary,c:int32", "2"},
		{container(record(`{"type":"string","logicalType":"date"}`, `{"type":"long","tenon.type":"int8"}`), 1, 0, 300), nil, "a:text,b:int64", `"" 300`},
		{container(`{"type":"fixed","name":"F","size":20,"logicalType":"decimal","precision":4,"scale":1}`, 1, strings.Repeat("\xff", 20)), nil, "value:decimal(4,1)", "-0.1"},
		{container(`{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, 1, "0123456789abcdef"), nil, "value:uuid", `"30313233-3435-3637-3839-616263646566"`},
		{container(`"int"`, 0), nil, "value:int32", ""},
	} {
		for _, settings := range []spec.Settings{usual, {BatchRows: 1, MorselBytes: 1, NoDictionaries: true}} {
			schema, rows, err := read(t, c.file, settings, c.columns)
			if types := column.StructOf(schema...).String(); err != nil || types != "struct("+c.types+")" || strings.Join(rows, "|") != c.rows {
				t.Errorf("got %s %v %v, want %s %s", types, rows, err, c.types, c.rows)
			}
		}
	}
}

func wantError(t *testing.T, err error, kind diag.ErrorKind, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Kind != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a %s error with %q", err, kind, text)
	}
}

func TestRefusalsAndFaults(t *testing.T) {
	doubling := `{"type":"record","name":"T0","fields":[]}`
	for i := range 40 {
		doubling = fmt.Sprintf(`{"type":"record","name":"T%d","fields":[{"name":"a","type":%s},{"name":"b","type":"T%d"}]}`, i+1, doubling, i)
	}
	for text, file := range map[string][]byte{
		`column "a": the Avro type "Row" is recursive`: container(record(`["null","Row"]`), 0),
		"Avro's duration":                             container(record(`{"type":"map","values":`+duration+"}"), 0),
		"decimal(39,0) is beyond":                     container(`{"type":"bytes","logicalType":"decimal","precision":39}`, 0),
		"nests more than 64 deep":                     container(strings.Repeat(`{"type":"array","items":`, 65)+`"int"`+strings.Repeat("}", 65), 0),
		"made of more than":                           container(doubling, 0),
		`"F" is not a type`:                           container(`"F"`, 0),
		"it has no columns":                           container(record(), 0),
		"take no bytes":                               container(`{"type":"array","items":"null"}`, 1, 1<<40, 0),
		"past the end":                                container(ints, 1, 1<<40, 0),
		"after its last row":                          container(`"int"`, 1, 1, 2),
		`row 2: column "value": 4294967296 is out of`: container(`"int"`, 2, 1, 1<<32),
		"out of range for decimal(2,0)":               container(`{"type":"bytes","logicalType":"decimal","precision":2}`, 1, 1, "\x64"),
		"has no symbol 2":                             container(enum, 1, 2),
		"no such branch":                              container(`["null","int"]`, 1, 2),
		"neither 0 nor 1":                             container(`"boolean"`, 1, 1),
		`"x" is not a UUID`:                           container(`{"type":"string","logicalType":"uuid"}`, 1, 1, "x"),
		"sync marker":                                 append(bytes.TrimSuffix(container(`"int"`, 1, 1), []byte("f")), 'F'),
		"not an Avro container":                       []byte("a,b\n"),
	} {
		_, _, err := read(t, file, usual, nil)
		wantError(t, err, diag.DataError, text)
	}
	_, _, err := read(t, container(record(`"Row"`, `"int"`), 1, 1), usual, []int{1})
	wantError(t, err, diag.DataError, "a value nests more than")
	_, _, err = read(t, container(`{"type":"array","items":"null"}`, 1, 1<<20, 1<<20, 0), usual, nil)
	wantError(t, err, diag.MemoryError, "memory limit")
}

func TestCutOffAndDamaged(t *testing.T) {
	schema, batch := everyType(t, 4)
	columns := []int{2, 6, 18, len(schema) - 3}
	batch.Columns = column.Pick(nil, batch.Columns, columns)
	for _, compression := range []string{"snappy", "deflate", "zstd", "none"} {
		file, _ := write(t, schema.Select(columns), spec.Write{Compression: compression}, batch)
		start := bytes.Index(file, file[len(file)-syncSize:]) + syncSize
		for size := range len(file) {
			if size < start && compression != "none" {
				continue
			}
			if _, _, err := read(t, file[:size], usual, nil); size != start { // which is a sound file of no rows
				wantError(t, err, diag.DataError, testPath)
			}
			damaged := bytes.Clone(file)
			damaged[size] ^= 0x55
			_, rows, err := read(t, damaged, usual, nil)
			if err != nil || compression == "snappy" && !slices.Equal(rows, show(batch.Columns, batch.Len)) {
				wantError(t, err, diag.DataError, testPath)
			}
		}
	}
}

func TestWhatCannotBeWritten(t *testing.T) {
	text := column.Of(column.String)
	for want, schema := range map[string]column.Schema{
		`'"unit price" as new_name`: {{Name: "unit price", Type: text}},
		"begin with a digit":        {{Name: "1st", Type: text}},
		"two columns":               {{Name: "a", Type: text}, {Name: "a", Type: text}},
		`member is named "é"`:       {{Name: "a", Type: column.ListOf(column.StructOf(column.Field{Name: "é", Type: text}))}},
	} {
		wantError(t, checkWrite(schema, spec.Write{}), diag.DataError, want)
	}
	wantError(t, checkWrite(nil, spec.Write{Compression: "xz"}), diag.UsageError, "deflate, none, snappy, zstd")
	wantError(t, checkWrite(nil, spec.Write{Metadata: map[string]string{codecKey: "null"}}), diag.UsageError, codecKey)

	entries := column.NewAppender(column.MapOf(text, text))
	entries.Child(0).Null()
	entries.Close()
	for want, v := range map[string]*column.Vector{"null key": entries.Finish(), "not UTF-8": column.TextVector([]string{"\xff"})} {
		_, err := write(t, column.Schema{{Name: "a", Type: v.Type}}, spec.Write{}, &column.Batch{Len: 1, Columns: []*column.Vector{v}})
		wantError(t, err, diag.DataError, want)
	}
}

func FuzzRead(f *testing.F) {
	schema, batch := everyType(f, 3)
	for from := 0; from < len(schema); from += 3 {
		columns := column.Positions(from, min(from+3, len(schema)))
		options := spec.Write{Compression: []string{"none", "snappy", "none", "deflate", "none", "zstd"}[from/3%6], RowGroupRows: 2}
		file, _ := write(f, schema.Select(columns), options, &column.Batch{Len: batch.Len, Columns: column.Pick(nil, batch.Columns, columns)})
		f.Add(file, false)
	}
	f.Add(container(record(enum, `["int","E","null"]`, `["null","Row"]`), 1, 0, 1, 1, 0), true)
	errEnough := errors.New("enough rows")
	f.Fuzz(func(t *testing.T, file []byte, firstOnly bool) {
		var columns []int
		if firstOnly {
			columns = []int{0}
		}
		rows := 0
		_, err := scan(t, file, spec.Settings{BatchRows: 5, MorselBytes: 100}, columns, func(batch *column.Batch) error {
			if rows += len(show(batch.Columns, batch.Len)); rows > 100 {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) && !strings.Contains(err.Error(), "memory limit") {
			wantError(t, err, diag.DataError, testPath)
		}
	})
}
