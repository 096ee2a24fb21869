package screen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
)

// shown returns the table of some CSV, which is written a few bytes at a time.
func shown(t interface{ Fatal(...any) }, s Screen, asked, rows int64, csv string) string {
	var out strings.Builder
	table := NewTable(&out, s, asked)
	for piece := range slices.Chunk([]byte(csv), 3) {
		if _, err := table.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := table.Finish(rows); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTable(t *testing.T) {
	const advice = "To get it all, add -o FILE or --to csv, or pipe it to less.\n"
	for _, c := range []struct {
		name      string
		screen    Screen
		rows      int64
		csv, want string
	}{
		{"numbers go right, but not codes", Screen{Width: 60}, 2, "qty,code,city\n1,007,東京都\n-22.5,8,Oslo\n", `
  qty  code  city
─────  ────  ──────
    1  007   東京都
-22.5  8     Oslo
2 rows, 3 columns
`},
		{"nothing can pass for something else", Screen{Width: 60}, 8, "\"\"\n\n\"\"\nnull\n a\n\"\"\"b\"\"\"\n\"c,\r\nd\"\n\x1b[2J\u202e\xff\n\u009b\u00a0\n", `
""
─────────────────
null
""
"null"
" a"
""b""
c,\r\nd
\x1b[2J\u202e\xff
\u009b\u00a0
8 rows, 1 column
`},
		{"text is cut, and numbers are not", Screen{Width: 60}, 1, "a,b,c,d\n" + strings.Repeat("語", 500) + ",12345678901234567890123456,long enough to stay out,x\n", `
a                                                          b
────────────────────────────────  ──────────────────────────
語語語語語語語語語語語語語語語…   12345678901234567890123456
1 row, 4 columns; not shown: the ends of long cells, 2
columns (c, d)
` + advice},
		{"styles", Screen{Width: 60, Styled: true}, 1, "a\n\n", "\n\x1b[1ma\x1b[0m\n\x1b[2m────\x1b[0m\n\x1b[2mnull\x1b[0m\n\x1b[2m1 row, 1 column\x1b[0m\n"},
		{"a dumb terminal, and no rows", Screen{Width: 60, Dumb: true}, 0, "a,bc\n", "\na  bc\n-  --\n0 rows, 2 columns\n"},
	} {
		if got := shown(t, c.screen, 0, c.rows, c.csv); got != c.want[1:] {
			t.Errorf("%s: got\n%s\nwant%s", c.name, got, c.want)
		}
	}
}

func numbered(rows int) string {
	var csv strings.Builder
	csv.WriteString("n\n")
	for i := range rows {
		fmt.Fprintln(&csv, i)
	}
	return csv.String()
}

func TestLongResults(t *testing.T) {
	for _, c := range []struct {
		rows, asked int
		end         string
	}{
		{wholeRows, 0, "\n99\n100 rows, 1 column\n"},
		{wholeRows + 1, 0, "\n17\n101 rows, 1 column; not shown: 83 rows\n"},
		{2500, 2500, "\n999\n\n   n\n────\n1000\n"},
		{2500, 2500, "\n1999\n2000\n"},
		{2500, 2500, "\n2499\n2,500 rows, 1 column\n"},
	} {
		if got := shown(t, Screen{Width: 80}, int64(c.asked), int64(c.rows), numbered(c.rows)); !strings.Contains(got, c.end) {
			t.Errorf("%d rows, with %d asked for: no %q in a table that ends %q", c.rows, c.asked, c.end, got[len(got)-150:])
		}
	}
}

func TestFirstRowsComeBeforeTheEnd(t *testing.T) {
	var out strings.Builder
	if _, err := NewTable(&out, Screen{Width: 80}, 0).Write([]byte(numbered(5000))); err != nil || !strings.HasSuffix(out.String(), "\n17\n") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestAnyTableFitsAndIsSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Screen{Width: rapid.IntRange(4, 100).Draw(t, "width")}
		columns, rows := rapid.IntRange(1, 12).Draw(t, "columns"), rapid.IntRange(0, 3).Draw(t, "rows")
		cells := rapid.OneOf(rapid.String(), rapid.StringMatching(`[0-9]{1,50}`), rapid.StringMatching("[a語\x1b\n\",]{0,200}"))
		var csv strings.Builder
		for i := range columns * (rows + 1) {
			end := ","
			if (i+1)%columns == 0 {
				end = "\n"
			}
			csv.WriteString(`"` + strings.ReplaceAll(cells.Draw(t, "cell"), `"`, `""`) + `"` + end)
		}
		lines := strings.Split(shown(t, s, 0, int64(rows), csv.String()), "\n")
		for i, line := range lines {
			if line != diag.Visible(line) || i < rows+2 && Width(line) > s.Width {
				t.Fatalf("line %d is %q", i, line)
			}
		}
		if footer := lines[rows+2]; !strings.HasPrefix(footer, fmt.Sprint(rows)) {
			t.Fatalf("the footer is %q", footer)
		}
	})
}

func TestAHeaderIsNeverShownWithoutRowsAfterOthers(t *testing.T) {
	csv := "a,b,c\n" + strings.Repeat(strings.Repeat("x", 30)+",1,"+strings.Repeat("y", 30)+"\n", 2*wholeRows)
	for width := 20; width < 80; width++ {
		if got := shown(t, Screen{Width: width}, 0, 2*wholeRows, csv); strings.Count(got, "\n─") != 1 {
			t.Fatalf("at a width of %d:\n%s", width, got)
		}
	}
}
