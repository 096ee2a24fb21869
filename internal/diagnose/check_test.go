package diagnose_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

var smallPieces = spec.Settings{Threads: 3, BatchRows: 7, MorselBytes: 200, ForceSpills: true}

func TestPlantedCausesAreFoundAndMended(t *testing.T) {
	planted := []struct {
		cause       string
		rows        int
		left, right string
	}{
		{"", 40, "same%d", "same%d"},
		{"spaces", 11, "\u00a0pad%d \u200b", "pad%d"},
		{"case", 12, "STRASSE%d", "straße%d"},
		{"spaces case", 3, " Both%d", "both%d"},
		{"composition", 5, "Zoe\u0308 %d", "Zo\u00eb %d"},
		{"accents", 6, "Łódź %d", "Lodz %d"},
		{"number", 14, "%d.0", "00%d"},
		{"date", 9, "%d/03/2024", "2024-03-%d"},
		{"absent", 4, "mine%d", "theirs%d"},
	}
	cells, want := [2][]string{{"1.23457E+15", "", ""}, {""}}, map[string][2]int64{"rounded": {1, 0}, "empty": {2, 1}}
	mendable := int64(0)
	for _, p := range planted {
		for i := range p.rows { // each of left's twice, so that rows and keys cannot be confused
			cells[0] = append(cells[0], fmt.Sprintf(p.left, 10+i), fmt.Sprintf(p.left, 10+i))
			cells[1] = append(cells[1], fmt.Sprintf(p.right, 10+i))
		}
		if p.cause != "" {
			want[p.cause] = [2]int64{2 * int64(p.rows), int64(p.rows)}
		}
		if p.cause != "absent" {
			mendable += 2 * int64(p.rows)
		}
	}
	files := [2]file{listOf(cells[0]...), listOf(cells[1]...)}
	for _, settings := range []spec.Settings{{}, smallPieces} {
		report := check(t, settings, files, onColumns(1))
		equal(t, "causes", causesOf(report), want)
		equal(t, "flags", strings.Join(report.Suggestion.Flags, " "), "--trim --ignore-case --ignore-accents --key-type mixed")
		equal(t, "mended", report.Suggestion.LeftMatched, mendable)
		equal(t, "merges", len(report.Merges), 0)
		keepsItsPromise(t, report, files)
		for _, cause := range report.Causes {
			for _, e := range cause.Left.Examples {
				equal(t, "line", e.Line, lineOf(slices.Index(cells[0], e.Key[0])))
				if len(cause.Flags) > 0 {
					equal(t, "partner's line", e.Like.Line, lineOf(slices.Index(cells[1], e.Like.Key[0])))
				}
			}
		}
	}
}

func TestTheSuggestionIsTheMildestThatRuns(t *testing.T) {
	pairs := func(cells ...string) file { return tableOf(2, slices.Collect(slices.Chunk(cells, 2))) }
	for _, c := range []struct {
		left, right file
		width       int
		flags       string
	}{
		{listOf("a", "b"), listOf("a", "c"), 1, ""},
		{listOf("007", "8"), listOf("7.0", "8"), 1, "--key-type number"},
		{listOf("007", "n/a"), listOf("7"), 1, "--key-type mixed"},
		{listOf("007", " 8"), listOf("7", "8"), 1, "--trim --key-type number"},
		{listOf("e\u0301"), listOf("\u00e9"), 1, "--ignore-composition"},
		{listOf("31 Dec 2024"), listOf("2024-12-31T00:00"), 1, "--key-type date"},
		{listOf("2024-01-01T01:00+01:00", "2024-01-01T00:00"), listOf("2024-01-01T00:00Z"), 1, "--key-type mixed"},
		{listOf("01/02/2024", "01/03/2024"), listOf("2024-01-02", "2024-01-03", "2024-02-01"), 1, "--key-type date --left-date-format MM/DD/YYYY"},
		{listOf("2024-12-31"), listOf("31.12.24"), 1, "--key-type date --right-date-format DD/MM/YY"},
		{listOf("20241231"), listOf("2024-12-31"), 1, "--key-type date --left-date-format YYYYMMDD"},
		{pairs("01", "02"), pairs("01", "2"), 2, "--key-type text,number"},
		{listOf("AB-1", "3FA8-2"), listOf("ab-1"), 1, "--ignore-case"},
		{listOf("1,299.5"), listOf("1299.50"), 1, "--key-type number"},
		{listOf("dec-31-2024"), listOf("2024-12-31"), 1, "--key-type date"},
		{listOf("007", "1.23E+15"), listOf("7", "1230000000000000"), 1, "--key-type mixed"},
		{listOf("007", "1230000000000000"), listOf("7", " 1.23E+15"), 1, "--key-type mixed"},
		{pairs("1", "02").as(t, "parquet", "int64"), pairs("1", "2"), 2, "--key-type number"},
		{pairs("true", "02").as(t, "parquet", "bool"), pairs("true", "2"), 2, "--key-type bool,number"},
		{listOf("25/01/2024", "01/02/2024", "03/04/2024"), listOf("01/25/2024", "01/02/2024", "03/04/2024"), 1, ""},
		{listOf("a ", " "), listOf("a", " "), 1, ""},
		{listOf("a ", " ", " ", "B"), listOf("a", " ", "b"), 1, "--ignore-case"},
		{listOf("007", "12E4"), listOf("7", "120000"), 1, "--key-type mixed"},
		{listOf("12E4"), listOf("120000"), 1, ""},
	} {
		files := [2]file{c.left, c.right}
		report := check(t, spec.Settings{}, files, onColumns(c.width))
		equal(t, "flags for "+c.left.content, strings.Join(report.Suggestion.Flags, " "), c.flags)
		equal(t, "matches more", report.Suggestion.LeftMatched > report.Left.Matched, c.flags != "")
		keepsItsPromise(t, report, files)
	}
}

func TestMergesAreWarnedOf(t *testing.T) {
	example := func(cell string, row int) *spec.KeyExample {
		return &spec.KeyExample{Key: []string{cell}, Rows: 1, Path: "right", Line: lineOf(row)}
	}
	merged := example("US", 2)
	merged.Like = example("us", 1)
	report := check(t, smallPieces, [2]file{listOf("DE", "us"), listOf("de", "us", "US", "7", "07")}, onColumns(1))
	equal(t, "merges", report.Merges, []spec.KeyMerge{{Flags: []string{"--ignore-case"}, Side: "right", Keys: 1, Examples: []*spec.KeyExample{merged}}})
	equal(t, "relations", []spec.Relation{report.Relation, report.Suggestion.Relation}, []spec.Relation{spec.OneToOne, spec.OneToMany})

	report = check(t, smallPieces, [2]file{listOf("DE", "fr "), listOf("de", "fr", "us", " US")}, onColumns(1))
	equal(t, "merges of flags together", report.Merges,
		[]spec.KeyMerge{{Flags: []string{"--trim", "--ignore-case"}, Side: "right", Keys: 1, Examples: []*spec.KeyExample{}}})
}

func TestTypedKeysCountAsInTheJoin(t *testing.T) {
	numbers, others := listOf("1", "2", "", "2", "3", "40"), listOf("2", "3.0", "5", "", "2")
	for _, format := range []string{"parquet", "arrow", "avro", "orc", "jsonl"} {
		for _, other := range []file{others, others.as(t, format, "float64"), others.as(t, format, "decimal(5,1)")} {
			for _, nullsEqual := range []bool{false, true} {
				files, join := [2]file{numbers.as(t, format, "int64"), other}, onColumns(1)
				join.NullsEqual = nullsEqual
				report := check(t, smallPieces, files, join)
				agreesWithJoin(t, report, files, join)
				equal(t, format, report.Left.MostRepeated, []*spec.KeyExample{{Key: []string{"2"}, Rows: 2, Path: "left", Row: 2}})
			}
		}
	}
}

func TestAJoinThatWouldStopIsCheckedAsMixed(t *testing.T) {
	files, join := [2]file{listOf("7", "008", "9"), listOf("7", "8").as(t, "parquet", "int64")}, onColumns(1)
	report := check(t, smallPieces, files, join)
	equal(t, "causes", causesOf(report), map[string][2]int64{"absent": {1, 0}})
	equal(t, "flags", report.Suggestion.Flags, []string{"--key-type", "mixed"})
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], `left:3: column "k0": "008" is zero-padded`) {
		t.Errorf("warnings: %q", report.Warnings)
	}
	keepsItsPromise(t, report, files)

	floats := [2]file{listOf("1", "2", "N/A"), listOf("1", "2").as(t, "parquet", "float64")}
	report = check(t, smallPieces, floats, join)
	equal(t, "causes against floats", causesOf(report), map[string][2]int64{"absent": {1, 0}})
	equal(t, "warnings", report.Warnings, []string{
		`The join as given would stop: left:4: column "k0": "N/A" is not a number. So this report compares "k0" as --key-type mixed does.`,
	})
	equal(t, "failures with no condition", len(report.Failures), 0)
	keepsItsPromise(t, report, floats)

	join.Validate = spec.OneToOne
	equal(t, "failures", len(check(t, smallPieces, files, join).Failures), 1)

	join.Keys[0].Type, files[0] = "number", listOf("7", "x")
	_, err := tryCheck(smallPieces, files, join)
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Place.Line != 3 {
		t.Errorf("a type that was asked for gave %v, and not the join's error", err)
	}
}

func TestKeysAreProposed(t *testing.T) {
	var orders, customers strings.Builder
	orders.WriteString("id,qty,country,buyer,right_id\n")
	customers.WriteString("id,country,code\n")
	for i := range 3000 {
		fmt.Fprintf(&orders, "%d,%d,c%d,b%d,%d\n", i, i%9, i%5, i%2000, i%1500)
		fmt.Fprintf(&customers, "%d,c%d,B%d\n", i, i%5, i)
	}
	files := [2]file{{content: orders.String()}, {content: customers.String()}}
	report := check(t, spec.Settings{Threads: 1}, files, spec.Join{})
	var pairs []string
	for _, c := range report.Candidates {
		pairs = append(pairs, c.Left+"="+c.Right)
	}
	equal(t, "candidates", pairs, []string{"right_id=id", "id=id", "buyer=code"})
	equal(t, "matched", report.Left.Matched, 3000)
	equal(t, "under other settings", check(t, spec.Settings{Threads: 3, MorselBytes: 999}, files, spec.Join{}), report)
}

func TestTheMemoryLimitIsKept(t *testing.T) {
	const keys, limit = 100_000, 4 << 20
	var text [2]strings.Builder
	text[0].WriteString("k0\n" + strings.Repeat("giant\n", keys))
	text[1].WriteString("k0\ngiant\ngiant\n")
	for i := range keys {
		fmt.Fprintf(&text[0], "Customer-%07d\n", i)
		fmt.Fprintf(&text[1], "customer-%07d\n", i+10)
	}
	report := check(t, spec.Settings{Threads: 2, MemoryLimit: limit}, [2]file{{content: text[0].String()}, {content: text[1].String()}}, onColumns(1))
	equal(t, "causes", causesOf(report), map[string][2]int64{"case": {keys - 10, keys - 10}, "absent": {10, 10}})
	equal(t, "rows", []int64{report.Rows.Inner, report.Suggestion.Rows.Inner}, []int64{2 * keys, 3*keys - 10})
	if report.Spilled == 0 || report.PeakMemory > limit {
		t.Errorf("it held %d bytes and spilled %d", report.PeakMemory, report.Spilled)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		left, right file
		want        []string
	}{
		{listOf("a ", "b"), listOf("a", "b"), nil},
		{listOf("a ", "b ", " "), listOf("a", "b", " "), []string{"unmatch at least 1 left row", "unmatch at least 1 right row"}},
		{listOf("1.23E+15"), listOf("7"), nil},
		{listOf("1.23E+15"), listOf("1.23E+15"), []string{`Both sides of "k0" have ids that a spreadsheet rounded`}},
		{listOf("1.23E+15"), listOf("1230000000000000").as(t, "parquet", "float64"), []string{"is compared by value"}},
		{listOf("01/02/2024"), listOf("02/01/2024"), []string{"--left-date-format DD/MM/YYYY or MM/DD/YYYY.", "--right-date-format"}},
		{listOf("1 Feb 2024", "2 Feb 2024", "20240506"), listOf("2024-02-01", "2024-02-02", "2024-05-06"), []string{"--left-date-format YYYYMMDD."}},
		{listOf("20240506", "007"), listOf("20240507", "7"), nil},
		{listOf("1,234"), listOf("1234"), []string{"--left-decimal-comma=false"}},
	} {
		got := check(t, smallPieces, [2]file{c.left, c.right}, onColumns(1)).Warnings
		if !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%q: got %q, want %q", c.left.content, got, c.want)
		}
	}
}

func TestTheProposedKeyIsTheOneThatRowsFind(t *testing.T) {
	var regions, countries strings.Builder
	regions.WriteString("id,local_code,nation\n")
	countries.WriteString("id,code\n")
	for i := range 200 {
		fmt.Fprintf(&countries, "%d,c%d\n", i, i)
	}
	for i := range 1000 {
		fmt.Fprintf(&regions, "%d,c%d,c%d\n", i+100, i+100, i%200)
	}
	files := [2]file{{content: regions.String()}, {content: countries.String()}}
	var got []string
	for _, c := range check(t, spec.Settings{}, files, spec.Join{}).Candidates {
		got = append(got, fmt.Sprint(c.Left, "=", c.Right, " ", c.Overlap))
	}
	equal(t, "candidates", got, []string{"nation=code 1", "id=id 0.1", "local_code=code 0.1"})
}
