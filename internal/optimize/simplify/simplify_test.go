package simplify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/optimize/simplify"
	"github.com/tenon/tenon/internal/spec"
)

var schema = column.Schema{
	{Name: "a", Type: column.Of(column.Int64)}, {Name: "b", Type: column.Of(column.Int8)}, {Name: "p", Type: column.Of(column.Bool)},
	{Name: "q", Type: column.Of(column.Bool)}, {Name: "f", Type: column.Of(column.Float32)},
	{Name: "t", Type: column.Type{Kind: column.Text, Spelling: &column.Spelling{Survey: (*column.Spelling)(nil).Settle}}},
}

// cells has the values of each column, besides null.
var cells = [][]string{{"0", "1", "2", "3"}, {"0", "1", "2"}, {"true", "false"}, {"true", "false"}, {"0.1", "2"}, {"1", "2.0", "10", "x", "na"}}

func scope(_, name string) (int, column.Field, error) {
	id := slices.Index(schema.Names(), name)
	return id, schema[id], nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bindValue(sql string) *expr.Expr {
	return must(expr.BindColumns(spec.Expression{Text: sql}, nil, scope))[0].Expr
}

func bindConditions(sql string) []*expr.Expr {
	return must(expr.BindCondition(spec.Expression{Text: sql}, scope))
}

func golden(t *testing.T, cases string, rewrite func(sql string) string) {
	for line := range strings.SplitSeq(strings.TrimSpace(cases), "\n") {
		sql, want, _ := strings.Cut(line, " =>")
		if got := rewrite(sql); got != strings.TrimSpace(want) {
			t.Errorf("%s\n got %s", line, got)
		}
	}
}

func TestValue(t *testing.T) {
	golden(t, `
p and true                                   => p
p and 1 > 2                                  => false
p or q or 1 < 2                              => true
p and null                                   => p and null
p and (q and p)                              => p and q
not not p                                    => p
not (p or q)                                 => not (p or q)
case when false then 1 when p then 2 when true then 3 else 4 end => case when p then 2 else 3 end
if(1 < 2, a, 0) + if(null, b, 2 * 3)         => a + 6
coalesce(null, a, 1, b)                      => coalesce(a, 1)
if(a = 1 or a = 2 or a = 3, 'x', 'y')        => case when a in (1, 2, 3) then 'x' else 'y' end
p and q or p and a > 1                       => p and (q or a > 1)
`, func(sql string) string { return simplify.Value(bindValue(sql)).Format() })
}

func TestConditions(t *testing.T) {
	golden(t, `
1 = 1 and (p or true)                        =>
p and a = null                               => false
p and (q and p)                              => p; q
not (p or a > 1 or not (q and b = 2))        => not p; not (a > 1); q; b = 2
not (p and q)                                => not (p and q)
a = b and p or q and a = b                   => a = b; p or q
p or p and q                                 => p
a / b > 1 and p or q and a / b > 1           => a / b > 1; p or q
b <> 0 and a / b > 1 or p and a / b > 1      => b <> 0 and a / b > 1 or p and a / b > 1
b <> 0 and a / b > 1 and p or q and a / b > 1 and b <> 0 => b <> 0; a / b > 1; p or q
p and a = 1 or p and a = 2 or p and 3 = a    => p; a in (1, 2, 3)
a = 1 or a = 2                               => a = 1 or a = 2
a = 1 or p or a in (2, 3) or b = 4           => a in (1, 2, 3) or p or b = 4
a = 1 or a = 2.5 or a = 3 or a = b           => a = 1 or a = 2.5 or a = 3 or a = b
t = 'x' or t = 1 or t = 'y' or t = 'z' or t = 2 or t = 3 => t in ('x', 'y', 'z') or t in (1, 2, 3)
not (a = 1 or a = 2 or a = 3 or p)           => a not in (1, 2, 3); not p
`, func(sql string) string {
		var parts []string
		for _, part := range simplify.Conditions(bindConditions(sql)) {
			parts = append(parts, part.Format())
		}
		return strings.Join(parts, "; ")
	})
}

func TestALongOrBecomesOneLookup(t *testing.T) {
	equalities := make([]string, 1500)
	for i := range equalities {
		equalities[i] = fmt.Sprint("a = ", i)
	}
	parts := simplify.Conditions(bindConditions(strings.Join(equalities, " or ")))
	if got, want := expr.All(parts).Format(), "a in (0, 1, 2, 3, 4, 5, … 1,494 more)"; got != want {
		t.Errorf("got %s", got)
	}
}

// grammar has the forms of a condition, a number and a text. In each, C, N and T stand for another, and A for one of a few
// conditions that the whole expression shares. The first list of each ends the recursion. O is a condition to be factored.
var grammar = map[rune][2][]string{
	'C': {
		{"A", "A", "A", "p", "true", "false", "null::bool"},
		{"C and C", "C or C", "not C", "A and C or A and C", "C and A or A and C or C and A", "if(C, C, C)", "N > N", "T < t", "T = t", "T = 'x'",
			"N is null", "C is distinct from C", "a = 1 or C or a = 2 or a in (3, 4)", "2 // b = 1 or C or 2 // b = 2 or 2 // b = 3",
			"t = 'x' or C or t = 'na' or t = '1' or t = '10'", "t = 1 or t = 2 or C or t = 10"},
	},
	'O': {1: {"A and t > 1 or t > 1 and A and A", "A and A and 2 // b = 1 or A and 2 // b = 1", "A and A or A and A or A and A"}},
	'N': {{"a", "b", "f", "1", "1.50"}, {"N + N", "N / a", "if(C, N, N)", "case when C then N when C then N end", "coalesce(N, N)", "least(N, N)", "T + 1"}},
	'T': {{"t", "'2'", "'x'"}, {"if(C, T, T)", "coalesce(T, T)", "concat(T, N)", "N::text"}},
}

var atoms = []string{"p", "q", "a > 1", "b <> 0", "a / b > 1", "2 // a = 1", "t <> 'x'", "t > 1", "t is null"}

func draw(t *rapid.T, form string, depth int, shared []string) (sql string) {
	for _, c := range form {
		if forms, ok := grammar[c]; ok {
			list := forms[rapid.IntRange(0, min(max(depth, 0), 1)).Draw(t, "recurs")]
			sql += "(" + draw(t, rapid.SampledFrom(list).Draw(t, "form"), depth-1, shared) + ")"
		} else if c == 'A' {
			sql += "(" + rapid.SampledFrom(shared).Draw(t, "atom") + ")"
		} else {
			sql += string(c)
		}
	}
	return sql
}

func drawRow(t *rapid.T) *column.Batch {
	row := &column.Batch{Len: 1}
	for i, field := range schema {
		v := new(column.Builder).Nulls(field.Type, 1)
		if at := rapid.IntRange(0, len(cells[i])).Draw(t, field.Name); at < len(cells[i]) {
			v = must((&column.Caster{To: field.Type}).Cast(column.TextVector(cells[i][at : at+1])))
		}
		row.Columns = append(row.Columns, v)
	}
	return row
}

func evaluate(e *expr.Expr, row *column.Batch) (string, error) {
	v, err := e.Evaluator(schema.Positions()).Evaluate(row)
	if err != nil || v.IsNull(0) {
		return "null", err
	}
	return string(column.AppendText(nil, v, 0)), nil
}

func TestRewritingChangesNoValueAndAddsNoError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shared := rapid.Permutation(atoms).Draw(t, "atoms")[:3]
		sort := rapid.SampledFrom([]rune("CNTO")).Draw(t, "sort")
		sql := draw(t, rapid.SampledFrom(grammar[sort][1]).Draw(t, "form"), 2, shared)
		columns, err := expr.BindColumns(spec.Expression{Text: sql}, nil, scope)
		if err != nil && strings.Contains(err.Error(), "is not a number") {
			t.Skip("a constant fails") // rapid draws another, and fails if that is usual
		}
		before := must(columns, err)[0].Expr
		after := simplify.Value(before)
		if !after.Type.Equal(before.Type) || after.Type.Spelling != before.Type.Spelling {
			t.Fatalf("%s went from %v to %v", sql, before.Type, after.Type)
		}
		for range 20 {
			row := drawRow(t)
			want, err := evaluate(before, row)
			if err != nil && !before.CanFail() {
				t.Fatalf("%s cannot fail, and does: %v", sql, err)
			}
			if got, again := evaluate(after, row); err == nil && (got != want || again != nil) {
				t.Fatalf("%s gives %s, and %s gives %s, %v", sql, want, after.Format(), got, again)
			}
			if sort == 'C' || sort == 'O' {
				checkConditions(t, sql, row)
			}
		}
	})
}

func checkConditions(t *rapid.T, sql string, row *column.Batch) {
	parts := bindConditions(sql)
	before, after := expr.All(parts), expr.All(simplify.Conditions(parts))
	want, err := evaluate(before, row)
	if got, again := evaluate(after, row); err == nil && ((got == "true") != (want == "true") || again != nil) {
		t.Fatalf("%s gives %s, and %s gives %s, %v", sql, want, after.Format(), got, again)
	}
	if want == "true" && before.RejectsNulls(func(id int) bool { return row.Columns[id].IsNull(0) }) {
		t.Fatalf("%s rejects nulls, and is true", sql)
	}
}
