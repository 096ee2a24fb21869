package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/delta"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

type elements = []meta.SchemaElement

var (
	aList       = group(meta.Optional, "a", 1, deprecated.List)
	repeatedInt = primitive(meta.Repeated, "n", meta.Int32)
	requiredInt = primitive(meta.Required, "n", meta.Int32)
	optionalInt = primitive(meta.Optional, "v", meta.Int32)
	someLists   = []page{listPage("01000", "22012", 1, 2, 3)}
)

// craftedFiles maps what dump should give to the file.
func craftedFiles() map[string][]byte {
	text := elements{primitive(meta.Required, "a", meta.ByteArray)}
	words, offsets := []byte("a long first worda long second"), []uint32{0, 17, 30, 30}
	const packed = meta.BitPacked //nolint:staticcheck // old files use it
	return map[string][]byte{
		"list(int32) [1,2] null [] [3]": craft(4, elements{aList, repeatedInt}, someLists),
		"list(int32) [1,2] []":          craft(2, elements{repeatedInt}, []page{listPage("010", "110", 1, 2)}),
		"list(int32) [4]":               craft(1, elements{aList, group(meta.Repeated, "bag", 1), requiredInt}, []page{listPage("0", "2", 4)}),
		`list(struct(n:int32)) [{"n":1},{"n":2}] null [] [{"n":3}]`: craft(4, elements{aList, group(meta.Repeated, "array", 1), requiredInt}, someLists),
		`list(struct(n:int32)) [{"n":4}]`:                           craft(1, elements{aList, group(meta.Repeated, "a_tuple", 1), requiredInt}, []page{listPage("0", "2", 4)}),
		"list(list(int32)) [[1,2],[]]":                              craft(1, elements{aList, group(meta.Repeated, "array", 1, deprecated.List), repeatedInt}, []page{listPage("021", "332", 1, 2)}),
		`map(int32,int32) {"1":7,"2":null} null {} {"3":9}`: craft(4,
			elements{group(meta.Optional, "a", 1, deprecated.MapKeyValue), group(meta.Repeated, "map", 2), requiredInt, optionalInt},
			someLists, []page{listPage("0", "3", 7), listPage("1000", "2013", 9)}),
		"list(int32) [5,6]": craft(1, elements{group(meta.Optional, "a", 1, deprecated.Map), group(meta.Repeated, "keys", 1), requiredInt}, []page{listPage("01", "22", 5, 6)}),
		"list(int32) [1] [2,3,4,5,6] null [7,8] [9,10]": craft(5, elements{aList, repeatedInt}, []page{
			listPage("00", "22", 1, 2), listPage("11", "22", 3, 4), listPage("", ""), listPage("1", "2", 5), listPage("100", "202", 6, 7),
			listPage("10", "22", 8, 9), listPage("1", "2", 10),
		}),
		"list(int32) [7,8] null [] [9]": craft(4, elements{aList, repeatedInt}, []page{{5, packed, meta.Plain, append([]byte{0b01000_000, 0b10_10_00_01, 0b10_000000}, ints(7, 8, 9)...)}}),
		"int32 5 null null 6":           craft(4, elements{optionalInt}, []page{{4, packed, meta.Plain, append([]byte{0b1001_0000}, ints(5, 6)...)}}),
		"int32 1 258":                   craft(2, elements{requiredInt}, []page{{2, meta.RLE, meta.ByteStreamSplit, []byte{1, 2, 0, 1, 0, 0, 0, 0}}}),
		`binary "YSBsb25nIGZpcnN0IHdvcmQ=" "YSBsb25nIHNlY29uZA==" ""`: craft(3, text,
			[]page{{3, meta.RLE, meta.DeltaByteArray, must(new(delta.ByteArrayEncoding).EncodeByteArray(nil, words, offsets))}}),
		`binary "YSBsb25nIGZpcnN0IHdvcmQ="`: craft(1, text,
			[]page{{1, meta.RLE, meta.DeltaLengthByteArray, must(new(delta.LengthByteArrayEncoding).EncodeByteArray(nil, words[:17], offsets[:2]))}}),
	}
}

func TestOtherWritersLayoutsAreRead(t *testing.T) {
	for want, file := range craftedFiles() {
		for _, batchRows := range []int{1, 2, 100} {
			for _, morselRows := range []int{1, 2, 100} {
				if got, err := dump(newEnv(batchRows, morselRows), file); got != want || err != nil {
					t.Errorf("batches of %d, morsels of %d:\n got %s, %v\nwant %s", batchRows, morselRows, got, err, want)
				}
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	list, pairs := elements{aList, repeatedInt}, elements{group(meta.Repeated, "a", 2), requiredInt, requiredInt}
	for want, file := range map[string][]byte{
		"fewer rows":         craft(5, list, someLists),
		"number of rows":     craft(3, list, someLists),
		"lists do not match": craft(1, list, []page{listPage("10", "22", 1, 2)}),
		"out of range":       craft(1, list, []page{listPage("0", "3", 1)}),
		"differ in length":   craft(1, pairs, []page{listPage("01", "11", 1, 2)}, []page{listPage("0", "1", 1)}),
		"null key": craft(1, elements{group(meta.Optional, "a", 1, deprecated.Map), group(meta.Repeated, "map", 2), optionalInt, requiredInt},
			[]page{listPage("0", "2")}, []page{listPage("0", "2", 1)}),
	} {
		_, err := dump(newEnv(100, 100), file)
		if e, ok := errors.AsType[*diag.Error](err); !ok || e.Kind != diag.DataError || e.Column != "a" || !strings.Contains(e.Problem.String(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADamagedCountOfRowsIsRefusedWithoutReadingAColumn(t *testing.T) {
	for _, rows := range []int64{1, 3, 1 << 60} {
		file := craft(rows, elements{requiredInt}, []page{{2, meta.RLE, meta.Plain, ints(7, 8)}})
		if _, err := dump(newEnv(1, 1), file, []int{}...); err == nil || !strings.Contains(err.Error(), "number of rows") {
			t.Errorf("%d rows: got %v", rows, err)
		}
	}
}

func TestAColumnIsRefusedOnlyIfUsed(t *testing.T) {
	for want, refused := range map[string]elements{
		"nests more than": append(slices.Repeat(elements{group(meta.Optional, "a", 1)}, column.MaxDepth+1), requiredInt),
		"without members": {group(meta.Optional, "a", 2), group(meta.Optional, "empty", 0), requiredInt},
	} {
		file := craft(1, append(refused, requiredInt), nil, []page{{1, meta.RLE, meta.Plain, ints(7)}})
		if _, err := dump(newEnv(1, 1), file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if got, err := dump(newEnv(1, 1), file, 1); got != "int32 7" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestLZ4IsReadInEitherFraming(t *testing.T) {
	text := bytes.Repeat([]byte("abc"), 50)
	block := must((&codec.Compressor{Codec: codec.LZ4}).Compress(text))
	sized := append(binary.BigEndian.AppendUint32(nil, uint32(len(block))), block...)
	for copies, src := range map[int][]byte{1: block, 3: slices.Concat([]byte{0, 0, 1, 44}, sized, sized, []byte{0, 0, 0, 150}, sized)} {
		dst := make([]byte, copies*len(text))
		if err := decompress(new(codec.Decompressor), dst, src, meta.Lz4); err != nil || !bytes.Equal(dst, bytes.Repeat(text, copies)) {
			t.Errorf("got %q, %v", dst, err)
		}
		for cut := range len(src) {
			if decompress(new(codec.Decompressor), dst, src[:cut], meta.Lz4) == nil {
				t.Errorf("%d of %d bytes were accepted", cut, len(src))
			}
		}
	}
}

// written returns a small file from the writer. Without checksums, damage reaches the decoders.
func written(compression string, checksums bool) []byte {
	t := must(column.ParseType("map(text,list(struct(took:duration,price:decimal(20,2),ok:bool)))"))
	cells := column.NewAppender(t)
	entries := cells.Child(0)
	lists := entries.Child(1)
	for i := range 40 {
		entries.Child(0).Bytes([]byte(strings.Repeat("key", i%6)))
		for range i % 3 {
			lists.Child(0).Child(0).Word(uint64(i * i))
			lists.Child(0).Child(1).Fixed(bytes.Repeat([]byte{byte(i), 0, 0, 0, 0, 0, 0, 0}, 2))
			lists.Child(0).Child(2).Word(uint64(i % 2))
			lists.Child(0).Close()
			lists.Child(0).Null()
		}
		lists.Close()
		entries.Close()
		cells.Close()
	}
	keys := entries.Child(0).Finish()
	env, out, part := newEnv(0, 0), new(bytes.Buffer), new(format.Part)
	defer env.Pool.Close()
	w := create(env, out, column.Schema{{Name: "a", Type: t}, {Name: "b", Type: keys.Type}}, []key.SortKey{{Position: 1}}, spec.Write{Compression: compression})
	e := w.Encoder().(*encoder)
	if !checksums {
		e.chunks.checksum = func([]byte) uint32 { return 0 }
	}
	if err := errors.Join(e.Encode(part, &column.Batch{Len: 40, Columns: []*column.Vector{cells.Finish(), keys}}), w.Write(part), w.Close()); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func TestChecksumsFindAChangedValue(t *testing.T) {
	file := written("none", true)
	file[bytes.Index(file, []byte("keykeykeykeykey"))] = 'K'
	if _, err := dump(newEnv(100, 100), file); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatal(err)
	}
}

func FuzzReader(f *testing.F) {
	for compression := range compressions {
		f.Add(written(compression, false))
	}
	for _, file := range craftedFiles() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		_, err := dump(newEnv(7, 16), file)
		if _, _, lateErr := sifted(newEnv(7, 16), file, rand.New(rand.NewPCG(1, 2))); err == nil {
			err = lateErr
		}
		// A few bytes can soundly stand for millions of nulls, so the memory limit may be what refuses a file.
		if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Kind != diag.MemoryError && (e.Kind != diag.DataError || e.Place.Path != "in")) {
			t.Fatal(err)
		}
	})
}
