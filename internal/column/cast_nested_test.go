package column

import (
	"strings"
	"testing"
)

func mustType(t testing.TB, name string) Type {
	t.Helper()
	parsed, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNestedValuesConvert(t *testing.T) {
	for _, c := range []struct{ text, types, want string }{
		{` [ 1 , null,3 ] `, "list(int8) list(decimal(4,1))", `[1.0,null,3.0]`},
		{`[[],["a,]\"\n"],null]`, "list(list(text))", `[[],["a,]\"\n"],null]`},
		{`{"1":"AP8=","2":null}`, "map(int8,binary) map(int64,binary)", `{"1":"AP8=","2":null}`},
		{`{"b":"2024-02-29","c":null}`, "struct(a:bool,b:date) struct(b:date,z:int8)", `{"b":"2024-02-29","z":null}`},
		{`[9007199254740993]`, "list(int64) list(float64)", `does not fit in float64`},
		{`{"a":1}`, "struct(a:int8) struct(b:int8)", `no place for the member "a"`},
		{`{"a":1,"a":2}`, "struct(a:int8)", `no place for the member "a"`},
		{`{"":1}`, "map(int8,int8)", `a key would be null`},
		{`["\ud800"]`, "list(text)", `half of a surrogate pair`},
		{`{}`, "list(text)", `a list is written in [ ]`},
		{`[1`, "list(text)", `it is not JSON`},
	} {
		v := TextVector([]string{"", c.text})
		var cell *CellError
		for name := range strings.FieldsSeq(c.types) {
			v, cell = (&Caster{To: mustType(t, name)}).cast(v)
		}
		if cell != nil && (cell.Row != 1 || !strings.HasSuffix(cell.Problem.String(), c.want)) {
			t.Errorf("%s: row %d %s, want %s", c.text, cell.Row, cell.Problem, c.want)
		} else if cell == nil && (!v.IsNull(0) || string(AppendText(nil, v, 1)) != c.want) {
			t.Errorf("%s: got %s, want %s", c.text, AppendText(nil, v, 1), c.want)
		}
	}
}

func TestCommonNestedType(t *testing.T) {
	for _, c := range [][3]string{
		{"list(int8)", "list(int32)", "list(int32)"},
		{"map(text,int64)", "map(text,float32)", "map(text,float64)"},
		{"struct(a:int8,b:list(int8))", "struct(c:date,b:list(uint8))", "struct(a:int8,b:list(int64),c:date)"},
		{"list(int8)", "struct(a:int8)", "text"},
	} {
		if got := Common(mustType(t, c[0]), mustType(t, c[1])).String(); got != c[2] {
			t.Errorf("%s and %s give %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// FuzzNestedText checks that whatever converts prints as text that converts to the same.
func FuzzNestedText(f *testing.F) {
	to := mustType(f, "list(struct(a:map(text,binary),b:list(float64),c:text))")
	f.Add(`[{"a":{"k":"AP8="},"b":[1.5,"NaN"],"c":"\u00e9"},null,{"c":{"x":[]}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := (&Caster{To: to}).Cast(TextVector([]string{text}))
		if err != nil {
			return
		}
		printed := string(AppendText(nil, v, 0))
		if v, err = (&Caster{To: to}).Cast(TextVector([]string{printed})); err != nil || string(AppendText(nil, v, 0)) != printed {
			t.Fatalf("%s does not read back: %v", printed, err)
		}
	})
}
