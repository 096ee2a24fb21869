package engine_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

// The tables of these tests have a text column k, numbers a and b, and the row's number.

func number(c cell) *big.Rat {
	if c == nil {
		return nil
	}
	value, _ := new(big.Rat).SetString(*c)
	return value
}

func ordered(a, b cell, allowed ...int) bool {
	return a != nil && b != nil && slices.Contains(allowed, number(a).Cmp(number(b)))
}

func plus(c cell, n int64) cell {
	if c == nil {
		return nil
	}
	return new(new(big.Rat).Add(number(c), big.NewRat(n, 1)).String())
}

func minus(a, b cell) cell {
	if a == nil || b == nil {
		return nil
	}
	return new(new(big.Rat).Sub(number(a), number(b)).String())
}

func distance(a, b cell) cell {
	if ordered(a, b, -1) {
		return minus(b, a)
	}
	return minus(a, b)
}

func sameText(a, b cell) bool { return a == b || a != nil && b != nil && *a == *b }

type condition struct {
	sql   string
	holds func(l, r []cell) bool
}

var conditions = []condition{
	{"left.k = right.k", func(l, r []cell) bool { return l[0] != nil && r[0] != nil && *l[0] == *r[0] }},
	{"right.a + 0 = left.b", func(l, r []cell) bool { return ordered(l[2], r[1], 0) }},
	{"left.a < right.a", func(l, r []cell) bool { return ordered(l[1], r[1], -1) }},
	{"right.b <= left.b", func(l, r []cell) bool { return ordered(l[2], r[2], 0, 1) }},
	{"left.a between right.a and right.b", func(l, r []cell) bool { return ordered(l[1], r[1], 0, 1) && ordered(l[1], r[2], -1, 0) }},
	{"right.a between left.a - 1 and left.a + 2", func(l, r []cell) bool {
		return ordered(r[1], plus(l[1], -1), 0, 1) && ordered(r[1], plus(l[1], 2), -1, 0)
	}},
	{"left.a > 0", func(l, _ []cell) bool { return ordered(l[1], new("0"), 1) }},
	{"right.b is not null", func(_, r []cell) bool { return r[2] != nil }},
	{"(left.a > right.b or left.k is null)", func(l, r []cell) bool { return ordered(l[1], r[2], 1) || l[0] == nil }},
	{"left.k <> right.k", func(l, r []cell) bool { return l[0] != nil && r[0] != nil && *l[0] != *r[0] }},
	{"left.a + 0 <> right.b", func(l, r []cell) bool { return ordered(l[1], r[2], -1, 1) }},
	{"not left.a >= right.b", func(l, r []cell) bool { return ordered(l[1], r[2], -1) }},
	{"left.k is not distinct from right.k", func(l, r []cell) bool { return sameText(l[0], r[0]) }},
	{"left.k is distinct from right.k", func(l, r []cell) bool { return !sameText(l[0], r[0]) }},
	{"left.a + 0 is not distinct from right.b", func(l, r []cell) bool { return ordered(l[1], r[2], 0) || l[1] == nil && r[2] == nil }},
	{"(left.a + 0 = right.a or left.a is null and right.a is null)", func(l, r []cell) bool {
		return ordered(l[1], r[1], 0) || l[1] == nil && r[1] == nil
	}},
	{"(left.k = right.k or left.a + 0 = right.a and left.b < right.b or left.b + 0 = right.a and right.b > 0)", func(l, r []cell) bool {
		return l[0] != nil && sameText(l[0], r[0]) || ordered(l[1], r[1], 0) && ordered(l[2], r[2], -1) || ordered(l[2], r[1], 0) && ordered(r[2], new("0"), 1)
	}},
	{"left.a + 0 in (right.a, right.b)", func(l, r []cell) bool { return ordered(l[1], r[1], 0) || ordered(l[1], r[2], 0) }},
	{"abs(left.a - right.a) <= 1", func(l, r []cell) bool { return ordered(distance(l[1], r[1]), new("1"), -1, 0) }},
	{"right.b > abs(right.a - left.b)", func(l, r []cell) bool { return ordered(distance(l[2], r[1]), r[2], -1) }},
	{"left.a - right.b between -1 and 0.5", func(l, r []cell) bool {
		return ordered(minus(l[1], r[2]), new("-1"), 0, 1) && ordered(minus(l[1], r[2]), new("0.5"), -1, 0)
	}},
	{"right.a - left.a < 1", func(l, r []cell) bool { return ordered(minus(r[1], l[1]), new("1"), -1) }},
	{"1 = 1", func(_, _ []cell) bool { return true }},
}

// drawNumbers returns a table, and the types under which it prints as it is.
func drawNumbers(t *rapid.T, side string) (table, []string) {
	kind := rapid.SampledFrom([]struct {
		name   string
		values []string
	}{
		{"", []string{"-2", "0", "1", "1.0", "01.5", "2", "10", "25e-1", "0.000000000000000001"}},
		{"int32", []string{"-2", "0", "1", "2", "3", "10"}},
		{"decimal(20,1)", []string{"-0.5", "0.0", "1.0", "1.5", "2.5"}},
		{"float64", []string{"-2.0", "0.0", "1.5", "2.0", "2.5"}},
	}[:rapid.IntRange(1, 4).Draw(t, "kinds")]).Draw(t, "numbers")
	tab := drawTable(t, []string{"k", "a", "b"}, [][]string{{"x", "y", ""}, kind.values, kind.values})
	tab.names = append(tab.names, side)
	for i := range tab.rows {
		tab.rows[i] = append(tab.rows[i], new(fmt.Sprint(i)))
	}
	return tab, []string{"", kind.name, kind.name}
}

// pairJoin is a join whose matches a function finds. Its result is the two rows' numbers.
type pairJoin struct {
	spec.Join
	tables [2]table
	types  [2][]string
}

func drawPairJoin(t *rapid.T) (c pairJoin) {
	c.Kind = rapid.SampledFrom(kinds).Draw(t, "kind")
	if rapid.Bool().Draw(t, "keyed") {
		c.Keys, c.NullsEqual = []spec.Key{{Left: "k", Right: "k"}}, rapid.Bool().Draw(t, "nulls")
	}
	for {
		c.tables[0], c.types[0] = drawNumbers(t, "l")
		c.tables[1], c.types[1] = drawNumbers(t, "r")
		if pair := c.types[0][1] + c.types[1][1]; pair != "float64" { // text beside a float is rounded, which the model is not
			return c
		}
	}
}

func (c pairJoin) sameKey(l, r []cell) bool {
	return modelJoin{Join: c.Join}.matches(l, [][]cell{r}) != nil
}

func (c pairJoin) check(t *rapid.T, matches func(l, r []cell) bool) {
	var rows, lost [2][]string
	pairs := [2]string{}
	for side, tab := range c.tables {
		for _, row := range tab.rows {
			found := false
			for _, other := range c.tables[1-side].rows {
				if both := [2][]cell{row, other}; matches(both[side], both[1-side]) {
					found, pairs[side] = true, pairs[side]+*both[side][3]+","+*both[1-side][3]+"\n"
				}
			}
			alone := [2]string{*row[3] + ",\n", "," + *row[3] + "\n"}[side]
			if found {
				rows[side] = append(rows[side], *row[3]+"\n")
			} else if lost[side] = append(lost[side], alone); c.Kind != spec.Inner {
				pairs[side] += alone
			}
		}
	}
	want, columns := pairs[0], "l, r"
	switch c.Kind {
	case spec.Right:
		want = pairs[1]
	case spec.Full:
		want += strings.Join(lost[1], "")
	case spec.Semi:
		want, columns = strings.Join(rows[0], ""), "l"
	case spec.Anti:
		want, columns = strings.ReplaceAll(strings.Join(lost[0], ""), ",", ""), "l"
	}
	for range 6 {
		join := c.Join
		join.Left, join.Right = typed(c.tables[0].csv(), c.types[0]...), typed(c.tables[1].csv(), c.types[1]...)
		var unmatched strings.Builder
		if rapid.Bool().Draw(t, "unmatched") {
			join.UnmatchedRight = &spec.Output{Writer: &unmatched, Options: spec.Write{NoHeader: true}}
		}
		join.Algorithm = rapid.SampledFrom([]spec.Algorithm{"", spec.HashJoin, spec.RangeJoin, spec.LoopJoin}).Draw(t, "algorithm")
		got, report, err := tryEncode(drawSettings(t), &spec.Select{Input: &join, Columns: spec.Expression{Text: columns}}, spec.Write{NoHeader: true})
		if join.Algorithm != "" && err != nil && strings.Contains(err.Error(), "join is not possible") {
			continue
		}
		equal(t, "error", err, nil)
		equal(t, "rows", got, want)
		j := report.Joins[0]
		equal(t, "counts", [3]int64{j.Left.Unmatched, j.Right.Unmatched, j.Rows}, [3]int64{int64(len(lost[0])), int64(len(lost[1])), report.Rows})
		if join.UnmatchedRight != nil {
			equal(t, "unmatched rows", strings.Count(unmatched.String(), "\n"), len(lost[1]))
		}
	}
}

func TestConditionalJoinsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c := drawPairJoin(t)
		var parts []condition
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(conditions)-1), 1, 3).Draw(t, "conditions") {
			parts, c.Where.Text = append(parts, conditions[i]), c.Where.Text+" and "+conditions[i].sql
		}
		c.Where.Text = strings.TrimPrefix(c.Where.Text, " and ")
		c.check(t, func(l, r []cell) bool {
			return c.sameKey(l, r) && !slices.ContainsFunc(parts, func(part condition) bool { return !part.holds(l, r) })
		})
	})
}

func TestAsOfJoinsAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c := drawPairJoin(t)
		c.AsOf = &spec.AsOf{
			Left: "a", Right: "b", Tolerance: rapid.SampledFrom([]string{"", "0", "0.5", "2"}).Draw(t, "tolerance"),
			Direction: rapid.SampledFrom([]spec.Direction{spec.Backward, spec.Forward, spec.Nearest}).Draw(t, "direction"),
		}
		closest := map[string]string{}
		for _, l := range c.tables[0].rows {
			var best *big.Rat
			for _, r := range c.tables[1].rows {
				if l[1] == nil || r[2] == nil || !c.sameKey(l, r) {
					continue
				}
				ahead := new(big.Rat).Sub(number(r[2]), number(l[1]))
				distance := new(big.Rat).Abs(ahead)
				switch {
				case c.AsOf.Direction == spec.Backward && ahead.Sign() > 0, c.AsOf.Direction == spec.Forward && ahead.Sign() < 0:
				case c.AsOf.Tolerance != "" && distance.Cmp(number(&c.AsOf.Tolerance)) > 0:
				case best == nil || distance.Cmp(new(big.Rat).Abs(best)) < 0 || distance.Cmp(new(big.Rat).Abs(best)) == 0 && ahead.Cmp(best) <= 0:
					best, closest[*l[3]] = ahead, *r[3]
				}
			}
		}
		c.check(t, func(l, r []cell) bool { return closest[*l[3]] == *r[3] })
	})
}

func TestCrossIsNestedLoops(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var columns [3][]int
		var inputs []spec.Query
		for i := range columns {
			columns[i] = rapid.SliceOfN(rapid.IntRange(0, 6), 0, 12).Draw(t, "column")
			inputs = append(inputs, typed("n\n"+strings.ReplaceAll(strings.Trim(fmt.Sprint(columns[i]), "[]"), " ", "\n")))
		}
		want := "n,n_1,n_2\n"
		for _, a := range columns[0] {
			for _, b := range columns[1] {
				for _, c := range columns[2] {
					if a > 0 && (a+b)%2 == 0 && c <= b && 12/a != c {
						want += fmt.Sprintf("%d,%d,%d\n", a, b, c)
					}
				}
			}
		}
		where := spec.Expression{Text: "n > 0 and (n + n_1) % 2 = 0 and n_2 <= n_1 and 12 // n <> n_2"}
		cross := &spec.Cross{Inputs: inputs, Where: where, CacheRows: new(rapid.Int64Range(0, 20).Draw(t, "cache"))}
		got, report, err := tryEncode(drawSettings(t), cross, spec.Write{})
		equal(t, "error", err, nil)
		equal(t, "rows", got, want)
		unmatched := slices.DeleteFunc(columns[2], func(c int) bool { return strings.Contains(want, fmt.Sprintf(",%d\n", c)) })
		equal(t, "unmatched", report.Joins[1].Right.Unmatched, int64(len(unmatched)))
	})
}

func TestAsOfOrdersTimestampsOfAnyUnitToTheirEnds(t *testing.T) {
	t.Parallel()
	left := typed("t\n1677-09-21T00:12:43.145224192\n1969-12-31T23:59:59.9985\n1969-12-31T23:59:59.9995\n2262-04-11T23:47:16.854775807\n", "timestamp(ns)")
	right := typed("u,n\n1969-12-31T23:59:59.999,b\n1677-09-21T00:12:43.145,a\n2262-04-11T23:47:16.855,c\n", "timestamp(ms)")
	join := &spec.Join{Left: left, Right: right, AsOf: &spec.AsOf{Left: "t", Right: "u"}}
	equal(t, "rows", encode(t, spec.Settings{}, &spec.Select{Input: join, Columns: spec.Expression{Text: "n"}}, spec.Write{}), "n\na\na\nb\nb\n")
}
