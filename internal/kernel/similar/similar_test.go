package similar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/memory"
	"pgregory.net/rapid"
)

func cellsOf(row string) (cells [][]byte) {
	for cell := range strings.SplitSeq(row, "|") {
		cells = append(cells, []byte(cell))
	}
	return cells
}

func indexOf(t *testing.T, forOwnRows bool, rows ...string) *Index {
	t.Helper()
	x := NewIndex(memory.NewPool(memory.NewBudget(1 << 28)))
	t.Cleanup(x.Release)
	for _, row := range rows {
		if err := x.Add(0, cellsOf(row)); err != nil {
			t.Fatal(err)
		}
	}
	if err := x.Finish(forOwnRows); err != nil {
		t.Fatal(err)
	}
	return x
}

func best(x *Index, row string) Match {
	s := x.Searcher()
	return append(s.Rank(s.Find(0, cellsOf(row), 1, false)), Match{Row: none})[0]
}

func TestOtherSpellingsMatchAndOtherThingsDoNot(t *testing.T) {
	t.Parallel()
	rows := []string{
		"ACME Limited", "Smith, John", "2008 season", "Société Générale", "中国工商银行股份有限公司", "Wayne Enterprises Inc", "Walmart",
		"International Business Machines", "Henry VIII of England", "Газпром нефть", "มหาวิทยาลัยธรรมศาสตร์", "O'Brien & Sons",
	}
	// With more rows than are all tried, the index must find them.
	crowd := slices.Clone(rows)
	for i := range 3000 {
		crowd = append(crowd, fmt.Sprintf("filler %d", i+3000))
	}
	for _, x := range []*Index{indexOf(t, false, rows...), indexOf(t, false, crowd...)} {
		for query, want := range map[string]int{
			"Acme Ltd.": 0, "Jon Smyth": 1, "season 2008": 2, "SOCIETE GENERALE": 3, "中国工商银行有限公司": 4, "Wayne Enterprises": 5, "Wal-Mart": 6,
			"ГАЗПРОМ НЕФТ": 9, "มหาวิทยาลัยธรรมศาสตร": 10, "OBrien and Sons": 11, "ＡＣＭＥ Limited": 0,
			"Jane Smith": -1, "2007 season": -1, "Wayne Foods Inc": -1, "Henry VII of England": -1, "": -1, "N/A": -1, "---": -1,
		} {
			if got := best(x, query); (got.Score >= Bar) != (want >= 0) || want >= 0 && int(got.Row) != want {
				t.Errorf("among %d, %q gave %+v, want row %d", x.Len(), query, got, want)
			}
		}
	}
}

func TestRivalsCountAgainstAMatch(t *testing.T) {
	t.Parallel()
	alone, tied := indexOf(t, false, "Northern banded newt", "Toad"), indexOf(t, false, "Northern banded newt", "Southern banded newt", "Toad")
	if a, b := best(alone, "Banded newt").Score, best(tied, "Banded newt").Score; a < Bar || b >= Bar {
		t.Errorf("alone it scores %v, and in a tie %v", a, b)
	}
	if tie := best(indexOf(t, false, "Globex Trading North|Leeds", "Globex Trading South|Leeds"), "Globex Trading|Leeds"); tie.Score >= Bar {
		t.Errorf("an exact tie scores %v", tie.Score)
	}
	copies := indexOf(t, false, append(slices.Repeat([]string{"Acme Ltd.|"}, 100), "Acme Ltd|", "Go|", "go|")...)
	if a, b := best(copies, "acme ltd|"), best(copies, "Go|"); a != (Match{100, 1}) || b != (Match{101, 0.75}) {
		t.Errorf("the row that is spelt alike gave %v, and one of two copies %v", a, b)
	}
}

func TestAnEmptyCellIsNoEvidence(t *testing.T) {
	t.Parallel()
	x := indexOf(t, false, "Ana|Lima|Rua Augusta", "Bo|Chen|High Street")
	if agrees, empty, differs := best(x, "Anna||Rua Augusta").Score, best(x, "Anna||").Score, best(x, "Anna||Low Road").Score; agrees <= empty || empty <= differs {
		t.Errorf("a street that agrees gives %v, none %v, and another %v", agrees, empty, differs)
	}
}

func TestClusters(t *testing.T) {
	t.Parallel()
	for want, rows := range map[string][]string{
		"[1 2 3 1 4 5 3]": {"John Smith|12 High Street|Leeds", "John Smith||", "John Smith|99 Mill Lane|Bristol", "Jon Smith|12 High St|Leeds", "||", "||", "John Smith|99 Mill Lane|Bristol"},
		"[1 2 3 4 5]":     {"John Smith|12 High Street|Leeds", "Mary Jones|12 High Street|Leeds", "||Leeds", "||Leeds", "Bo Chen||Leeds"},
		"[1 2 3 4 5 6 7 8 9 10]": {
			"Warfarin 0.5 mg", "Warfarin 0.05 mg", "Warfarin 5 mg", "Blood O+", "Blood O-", "C++ Primer", "C# Primer", "12 Oak St Apt 4", "4 Oak St Apt 12", "Galaxy S24+",
		},
		"[1 2 3 4 5 6]": {"100 N Main St", "100 S Main St", "Freezer -18", "Freezer 18", "Galaxy S24", "Galaxy S24+"},
		"[1 1 2 2 3 3]": {"Cream 1.50 L", "Cream 1,5 L", "Acme", "Acme Inc.", "شارع ١٢", "شارع 12"},
	} {
		x := indexOf(t, true, rows...)
		c, err := NewClusters(x, Bar)
		for record := range uint32(x.Len()) {
			c.Link(x.Searcher(), record)
		}
		var got []int64
		err = cmp.Or(err, c.Number(t.Context(), func(cluster int64) error {
			got = append(got, cluster)
			return nil
		}))
		if c.Release(); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gave %v and %v, want %v", rows, got, err, want)
		}
	}
}

func TestOtherBlocksDoNotMakeANameCommon(t *testing.T) {
	t.Parallel()
	var scores []float64
	for _, blocks := range []uint32{1, 3000} {
		x := NewIndex(memory.NewPool(memory.NewBudget(1 << 28)))
		var err error
		for block := range blocks {
			err = cmp.Or(err, x.Add(block, cellsOf("Ana Lima")), x.Add(block, cellsOf("Bo Chen")))
		}
		if err = cmp.Or(err, x.Finish(false)); err != nil {
			t.Fatal(err)
		}
		scores = append(scores, best(x, "Anna Lima").Score)
		x.Release()
	}
	if scores[0] != scores[1] || scores[0] < Sure {
		t.Errorf("the scores are %v", scores)
	}
}

func TestDistanceCountsEdits(t *testing.T) {
	t.Parallel()
	var all func(a, b []rune) int
	all = func(a, b []rune) int {
		if len(a) == 0 || len(b) == 0 {
			return len(a) + len(b)
		}
		least := min(all(a[1:], b), all(a, b[1:]), all(a[1:], b[1:])) + 1
		if a[0] == b[0] {
			least = min(least, all(a[1:], b[1:]))
		} else if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
			least = min(least, all(a[2:], b[2:])+1)
		}
		return least
	}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SliceOfN(rapid.SampledFrom([]rune("abc")), 0, 6)
		a, b, most := word.Draw(t, "a"), word.Draw(t, "b"), rapid.IntRange(0, 3).Draw(t, "most")
		if got, want := distance(a, b, most), all(a, b); min(got, most+1) != min(want, most+1) {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
