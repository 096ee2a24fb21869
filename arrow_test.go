package tenon_test

import (
	"bytes"
	"strings"
	"testing"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tenon/tenon"
)

func record(t arrow.DataType, json string) arrow.RecordBatch {
	values, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(json))
	if err != nil {
		panic(err)
	}
	return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "a", Type: t, Nullable: true}}, nil), []arrow.Array{values}, int64(values.Len()))
}

func TestArrowTypesBecomeTheNearest(t *testing.T) {
	const long = "text that is too long to be inline"
	texts, lists, int8s := `["x","`+long+`",null,"b"]`, `[[1,2],[3,4],null,[5,6]]`, arrow.PrimitiveTypes.Int8
	for _, c := range []struct {
		from             arrow.DataType
		json, name, want string
	}{
		{arrow.BinaryTypes.String, texts, "text", long + "  b"},
		{arrow.BinaryTypes.LargeString, texts, "text", long + "  b"},
		{arrow.BinaryTypes.StringView, texts, "text", long + "  b"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}, texts, "text", long + "  b"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `["eA==","YQ==",null]`, "binary", "a "},
		{arrow.FixedWidthTypes.Boolean, `[false,true,null,false]`, "bool", "true  false"},
		{arrow.FixedWidthTypes.Float16, `[0,1.5]`, "float32", "1.5"},
		{&arrow.Decimal32Type{Precision: 5, Scale: 2}, `["0","-1.25"]`, "decimal(5,2)", "-1.25"},
		{arrow.FixedWidthTypes.Date64, `["1970-01-01","1969-12-31"]`, "date", "1969-12-31"},
		{arrow.FixedWidthTypes.Time32s, `["00:00:00","01:02:03"]`, "time(ms)", "01:02:03"},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "+01:00"}, `[0,1]`, "timestamp(ms,utc)", "1970-01-01T00:00:01Z"},
		{arrow.FixedWidthTypes.Duration_s, `[0,90]`, "duration(s)", "1m30s"},
		{arrow.LargeListOf(int8s), lists, "list(int8)", `"[3,4]"  "[5,6]"`},
		{arrow.ListViewOf(int8s), lists, "list(int8)", `"[3,4]"  "[5,6]"`},
		{arrow.FixedSizeListOf(2, int8s), lists, "list(int8)", `"[3,4]"  "[5,6]"`},
		{arrow.StructOf(arrow.Field{Name: "n", Type: int8s, Nullable: true}), `[{"n":1},{"n":2},null]`, "struct(n:int8)", `"{""n"":2}" `},
		{arrow.MapOf(int8s, int8s), `[[],[{"key":1,"value":2}]]`, "map(int8,int8)", `"{""1"":2}"`},
		{arrow.Null, `[null,null,null]`, "null", " "},
	} {
		whole := record(c.from, c.json)
		table := must(tenon.FromArrow(whole.NewSlice(1, whole.NumRows())))
		for _, got := range []*tenon.Table{table, must(tenon.Unpack(must(table.Pack())))} {
			same(t, c.from.String(), []string{got.Schema()[0].Type, lines(got)}, []string{c.name, c.want})
		}
	}
	_, err := tenon.FromArrow(record(arrow.FixedWidthTypes.MonthInterval, "[]"))
	same(t, "refusal", err.Error(), `column "a": Tenon has no type for Arrow's month_interval`)
}

func valuesAt(table *tenon.Table) uintptr {
	return uintptr(unsafe.Pointer(&must(table.Arrow()).Column(0).Data().Buffers()[1].Bytes()[0]))
}

func TestArrowAndUnpackingCopyNoValues(t *testing.T) {
	numbers := record(arrow.PrimitiveTypes.Int64, "[1,null,3]")
	table := must(tenon.FromArrow(numbers))
	same(t, "address", valuesAt(table), uintptr(unsafe.Pointer(&numbers.Column(0).Data().Buffers()[1].Bytes()[0])))
	packed := must(table.Pack())
	same(t, "within the packed bytes", valuesAt(must(tenon.Unpack(packed)))-uintptr(unsafe.Pointer(&packed[0])) < uintptr(len(packed)), true)
}

func TestPackHoldsOnlyTheTablesOwnRows(t *testing.T) {
	const secret = "a secret in a row that is left out"
	table := must(newTable(column("s", []string{"text that is too long to be inline", secret}), column("l", [][]string{{"a"}, {secret}})).Slice(0, 1))
	packed := must(table.Pack())
	same(t, "the secret", bytes.Contains(packed, []byte(secret)), false)
	var chunks []byte
	for chunk, err := range table.PackChunks(100) {
		same(t, "chunk", []any{len(chunk), err}, []any{min(100, len(packed)-len(chunks)), nil})
		chunks = append(chunks, chunk...)
	}
	same(t, "chunks", chunks, packed)
}

func TestPackKeepsTextUntyped(t *testing.T) {
	table := must(new(tenon.DB).ScanReader(strings.NewReader("a,b\n007,\xff\n"), tenon.ReadOptions{Encoding: "utf-8"}).Collect(t.Context()))
	again := must(tenon.Unpack(must(table.Pack())))
	same(t, "table", []any{again.Schema(), lines(again)}, []any{table.Schema(), "007,\xff"})
}

func TestDamagedPackedBytesNeverPanic(t *testing.T) {
	packed, refused := must(must(tenon.FromStructs(everyRow(4))).Pack()), 0
	for at := range packed {
		for _, flip := range []byte{1, 0x7f, 0x80} {
			damaged := bytes.Clone(packed)
			damaged[at] ^= flip
			if table, err := tenon.Unpack(damaged); err != nil {
				refused++
			} else if table.Len() < 100 {
				_ = table.String()
			}
		}
	}
	same(t, "some refused", refused > 100, true)
}

func TestArrowTextMustBeUTF8(t *testing.T) {
	const mark = "text that is too long to be inline"
	for _, values := range []any{[]string{mark}, [][]string{{mark}}} {
		packed := must(newTable(column("a", values)).Pack())
		packed[bytes.Index(packed, []byte(mark))+10] = 0xff
		failsWith(t, errorOf(tenon.Unpack(packed)), "not UTF-8")
	}
	for _, from := range []arrow.DataType{arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView} {
		damaged := record(from, `["`+mark+`"]`)
		damaged.Column(0).Data().Buffers()[2].Bytes()[10] = 0xff
		failsWith(t, errorOf(tenon.FromArrow(damaged)), `column "a": a value is not UTF-8`)
	}
}

// scribbling is an allocator that overwrites what it frees, as C's may.
type scribbling struct{ *memory.GoAllocator }

func (scribbling) Free(bytes []byte) { clear(bytes) }

func TestArrowRecordsAreNotKept(t *testing.T) {
	const long = "text that is too long to be inline"
	coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}
	for _, c := range []struct {
		from       arrow.DataType
		json, want string
	}{
		{arrow.PrimitiveTypes.Int64, `[1,null,3]`, "1  3"},
		{arrow.BinaryTypes.String, `["` + long + `"]`, long},
		{arrow.BinaryTypes.StringView, `["` + long + `"]`, long},
		{coded, `["` + long + `"]`, long},
		{arrow.ListOf(coded), `[["` + long + `"]]`, `"[""` + long + `""]"`},
		{arrow.StructOf(arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int64}), `[{"n":2}]`, `"{""n"":2}"`},
	} {
		checked := memory.NewCheckedAllocator(scribbling{memory.NewGoAllocator()})
		for _, allocator := range []memory.Allocator{checked, memory.NewGoAllocator()} {
			schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: c.from, Nullable: true}}, nil)
			values, _, err := array.FromJSON(allocator, c.from, strings.NewReader(c.json))
			lent := array.NewRecordBatch(schema, []arrow.Array{must(values, err)}, int64(values.Len()))
			table := must(tenon.FromArrow(lent))
			values.Release()
			lent.Release()
			same(t, c.from.String(), lines(table), c.want)
		}
		checked.AssertSize(t, 0)
	}
}
