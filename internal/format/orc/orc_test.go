package orc

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/calendar"
	"github.com/tenon/tenon/internal/kernel/gather"
)

func assertRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%s\nand should be\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func TestEveryTypeComesBack(t *testing.T) {
	schema := everyType(t)
	whole := randomBatch(schema, 700)
	shuffled := new(gather.Taker).Take(whole, []uint32{9, 3, 3, 600, 0})
	coded := &column.Batch{Len: 4, Columns: make([]*column.Vector, len(schema))}
	for i, v := range whole.Columns {
		coded.Columns[i] = gather.Refer(new(column.Builder), v, []uint32{5, 1, 1, 8}, nil)
		if v.Type.Kind.IsNested() {
			coded.Columns[i] = v.Slice(1, 5)
		}
	}
	first, second := []*column.Batch{whole.Slice(0, 3), coded, whole, shuffled}, []*column.Batch{whole.Slice(5, 7)}
	var want []string
	for _, batch := range slices.Concat(first, second) {
		want = appendRows(want, batch)
	}
	for compression := range codecs {
		file := write(t, schema, compression, first, second)
		if !recognises(file[:64]) {
			t.Errorf("a file in %q is not recognised", compression)
		}
		for _, batchRows := range []int{1, 67, 1024} {
			got, rows, err := read(t, file, batchRows, format.Request{MorselRows: 600})
			must(t, err)
			if !column.StructOf(got...).Equal(column.StructOf(schema...)) {
				t.Fatalf("got %v, want %v", got, schema)
			}
			assertRows(t, rows, want)
		}
	}
}

func TestRunsComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var values []int64
		for range rapid.IntRange(1, 5).Draw(t, "runs") {
			value, step, noise := rapid.Int64().Draw(t, "first"), rapid.Int64().Draw(t, "step"), rapid.Int64Range(1, 300).Draw(t, "noise")
			for i := range rapid.Int64Range(1, 700).Draw(t, "length") {
				values, value = append(values, value), value+step+i*i%noise
			}
		}
		signed := rapid.Bool().Draw(t, "signed")
		data := runs(signed, values...)
		r, got := intReader{stream: stream{chunks: new(chunkReader), buffer: slices.Grow(data, padding)}, version2: true, signed: signed}, make([]int64, len(values))
		if err := r.read(got); err != nil || !slices.Equal(got, values) {
			t.Fatalf("got %v and %v, want %v", got, err, values)
		}
	})
}

// indexedFiles were written by PyArrow, with an entry of the index every 70 rows, in each version of runs.
func indexedFiles(t testing.TB) (files [][]byte) {
	for _, version := range []string{"0.11", "0.12"} {
		file, err := os.ReadFile("testdata/indexed-" + version + ".orc")
		must(t, err)
		files = append(files, file)
	}
	return files
}

// withoutPositions hides the positions in the index of an uncompressed file's first column, which follows the root's.
func withoutPositions(t *testing.T, file []byte) []byte {
	const entries, positionsTag, unknownTag = 5, onlyField<<3 | 2, 7<<3 | 2
	file = slices.Clone(file)
	for i, at := 0, len(magic); i < 2*entries; i, at = i+1, at+2+int(file[at+1]) {
		if i >= entries {
			if file[at+2] != positionsTag {
				t.Fatal("the index is not where it was expected")
			}
			file[at+2] = unknownTag
		}
	}
	return file
}

func TestPartsOfAStripeAreFoundByItsIndex(t *testing.T) {
	var want []string
	for i := range 300 {
		spiky, word := i*7%13, fmt.Sprintf(`"w%d"`, i%3)
		if i%50 == 49 {
			spiky = i * 1000003
		}
		if i%5 == 0 {
			word = "null"
		}
		want = append(want, fmt.Sprintf("%d %d %s [%s]", i, spiky, word, strings.Join(slices.Repeat([]string{fmt.Sprint(i%2 == 1)}, i%3), ",")))
	}
	files := indexedFiles(t)
	files = append(files, withoutPositions(t, files[1]))
	for _, file := range files {
		for _, morselRows := range []int{0, 33, 70} {
			_, rows, err := read(t, file, 16, format.Request{MorselRows: morselRows})
			must(t, err)
			assertRows(t, rows, want)
		}
	}
}

func TestFilesOfOtherWriters(t *testing.T) {
	const halfYear = 181 * column.SecondsPerDay
	dateTimes := map[uint64][]byte{dataStream: runs(true, 0, halfYear), secondaryStream: runs(false, 0, 5<<3|7)}
	decimals := map[uint64][]byte{dataStream: {30, 13}, secondaryStream: runs(true, 1, 3)}
	union := []message{
		ofKind(kindStruct).bytes(typeChildren, []byte{1, 2}).bytes(typeNames, []byte("u")).bytes(typeNames, []byte("n")),
		ofKind(kindUnion), ofKind(kindLong),
	}
	longs := map[uint64][]byte{dataStream: runs(true, 1, math.MaxInt64)}
	julian := message{}.uint(footerCalendar, julianGregorian)
	gregorian, inCPlusPlus := message{}.uint(footerCalendar, prolepticGregorian), message{}.uint(footerWriter, 1)
	ofSpark := func(name string) message {
		return ofKind(kindLong).bytes(typeAttribute, pair(sparkAttributeName, name))
	}
	const inParis = calendar.JavaZonesBegin - epoch + 3600
	around1900 := map[uint64][]byte{dataStream: runs(true, inParis, inParis-1), secondaryStream: runs(false, 0, 0)}
	days := func(a, b int64) map[uint64][]byte { return map[uint64][]byte{dataStream: runs(true, a, b)} }
	// The seconds are 0001-01-01T00:00:01 and 1582-10-04T23:59:59 of the Julian calendar.
	ancient := map[uint64][]byte{dataStream: runs(true, -62135769599-epoch, -12219292801-epoch), secondaryStream: runs(false, 0, 0)}
	inMicros := ofKind(kindTimestamp).bytes(typeAttribute, pair(typeAttributeName, "timestamp(us)"))
	for _, c := range []struct {
		file    []byte
		columns []int
		want    string
	}{
		{handMade([]message{ofKind(kindTimestamp)}, "US/Pacific", dateTimes), nil, `"2015-01-01T00:00:00" "2015-07-01T01:00:00.5"`},
		{handMade([]message{ofKind(kindTimestamp)}, "GMT+05:30", dateTimes), nil, `"2015-01-01T00:00:00" "2015-07-01T00:00:00.5"`},
		{handMade([]message{ofKind(kindInstant)}, "US/Pacific", dateTimes), nil, `"2015-01-01T00:00:00Z" "2015-07-01T00:00:00.5Z"`},
		{handMade([]message{ofKind(kindTimestamp)}, "Local", dateTimes), nil, `the zone "Local"`},
		{handMade([]message{ofKind(kindDecimal)}, "", decimals), nil, "1.500 -0.007"},
		{handMade([]message{ofKind(kindDecimal).uint(typePrecision, 5).uint(typeScale, 2)}, "", decimals), nil, "more digits than"},
		{handMade([]message{ofKind(kindShort)}, "", longs), nil, "does not fit"},
		{handMade([]message{ofKind(kindDate)}, "", days(-719164, -141428), julian), nil, `"0001-01-01" "1582-10-04"`},
		{handMade([]message{ofKind(kindDate)}, "", days(-141427, -170135), julian), nil, `"1582-10-15" "1504-02-29"`},
		{handMade([]message{ofKind(kindDate)}, "", days(0, -171596), julian), nil, "29 February 1500"},
		{handMade([]message{ofKind(kindDate)}, "", days(-719164, -141428)), nil, `"0001-01-01" "1582-10-04"`},
		{handMade([]message{ofKind(kindDate)}, "", days(-719162, -141428), gregorian), nil, `"0001-01-01" "1582-10-14"`},
		{handMade([]message{ofKind(kindDate)}, "", days(-719162, -141428), inCPlusPlus), nil, `"0001-01-01" "1582-10-14"`},
		{handMade([]message{ofKind(kindTimestamp)}, "PST", dateTimes), nil, `"2015-01-01T00:00:00" "2015-07-01T01:00:00.5"`},
		{handMade([]message{ofKind(kindTimestamp)}, "Europe/Paris", around1900), nil, `"1900-01-01T00:09:21" "1900-01-01T00:59:59"`},
		{handMade([]message{ofKind(kindTimestamp)}, "Europe/Paris", around1900, inCPlusPlus), nil, `"1900-01-01T00:09:21" "1900-01-01T00:09:20"`},
		{handMade([]message{ofKind(kindTimestamp)}, "Europe/Amsterdam", around1900), nil, `"1900-01-01T00:00:00" "1900-01-01T00:59:59"`},
		{handMade([]message{ofSpark("timestamp_ntz")}, "PST", days(0, 1_500_000)), nil, `"1970-01-01T00:00:00" "1970-01-01T00:00:01.5"`},
		{handMade([]message{ofSpark("bigint")}, "PST", days(0, 1_500_000)), nil, `0 1500000`},
		{handMade([]message{inMicros}, "", ancient, julian), nil, `"0001-01-01T00:00:01" "1582-10-04T23:59:59"`},
		{handMade(union, "", longs), nil, `column "u": it holds a union`},
		{handMade(union, "", longs), []int{1}, "1 9223372036854775807"},
		{[]byte(magic + "\x00\x08\x01\x10\x03\x04"), nil, "LZO"},
	} {
		_, rows, err := read(t, c.file, 10, format.Request{Columns: c.columns})
		if got := fmt.Sprint(rows, err); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestLongTextHasShorterBounds(t *testing.T) {
	start := strings.Repeat("m", maxBoundText-1)
	for _, c := range []struct {
		texts []string
		want  message
	}{
		{[]string{"a", start + "z"}, message{}.bytes(rangeLow, []byte("a")).bytes(rangeHigh, []byte(start+"z"))},
		{[]string{"a", start + "ab"}, message{}.bytes(rangeLow, []byte("a")).bytes(rangeAbove, []byte(start+"b"))},
		{[]string{start + "é"}, message{}.bytes(rangeBelow, []byte(start)).bytes(rangeAbove, []byte(start[1:]+"n"))},
		{[]string{"", "a" + strings.Repeat("\U0010ffff", maxBoundText)}, message{}.bytes(rangeLow, nil).bytes(rangeAbove, []byte("b"))},
	} {
		var s statistics
		for _, text := range c.texts {
			s.addText([]byte(text))
		}
		if got := s.textBounds(); string(got) != string(c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTextIsNotRecognised(t *testing.T) {
	for _, head := range []string{"ORCID,name\n0000-0002,Zo\xeb\r\n", "ORC\n1\n", "ORC\tb\n", "ORC\x01b\n"} {
		if recognises([]byte(head)) {
			t.Errorf("%q is taken for ORC", head)
		}
	}
}

func seeds(t testing.TB) [][]byte {
	schema := everyType(t)
	files := append(indexedFiles(t), write(t, schema, "snappy", []*column.Batch{randomBatch(schema, 5)}))
	for part := range slices.Chunk(schema, 7) {
		files = append(files, write(t, part, "none", []*column.Batch{randomBatch(part, 30)}))
	}
	return files
}

// readDamaged fails the test unless any error is one that a damaged file may give.
func readDamaged(t *testing.T, file []byte) error {
	_, _, err := read(t, file, 64, format.Request{})
	failure, ok := errors.AsType[*diag.Error](err)
	if err != nil && !errors.Is(err, errEnough) && (!ok || failure.Kind != diag.MemoryError && (failure.Kind != diag.DataError || failure.Place.Path == "")) {
		t.Fatalf("got %v, want an error that names the file", err)
	}
	return err
}

func TestDamageIsAnError(t *testing.T) {
	for _, file := range seeds(t) {
		for at := 0; at < len(file); at += 29 {
			if readDamaged(t, file[:at]) == nil {
				t.Errorf("a file cut off after %d bytes was read", at)
			}
			damaged := slices.Clone(file)
			damaged[at] ^= byte(at) | 1
			_ = readDamaged(t, damaged) // without checksums, some damage only changes values
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range seeds(f) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { _ = readDamaged(t, file) })
}
