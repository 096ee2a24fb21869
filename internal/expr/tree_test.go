package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/spec"
)

// table has a column of each sort. Those from t to u are untyped text, and n is nested.
type table struct {
	schema column.Schema
	batch  column.Batch
}

func newTable(t *testing.T) *table {
	tb := &table{batch: column.Batch{Len: 4}}
	for _, c := range [][3]string{
		{"a", "int64", "1,2,,9223372036854775807"}, {"b", "int32", "0,2,3,"}, {"f", "float64", "0.5,NaN,,2"}, {"p", "bool", "true,false,,true"},
		{"s", "string", "x,a text that is long,,NA"}, {"d", "date", "2024-01-31,,2024-02-29,1970-01-02"},
		{"z", "timestamp(us, UTC)", "2024-01-31T10:00Z,,,"}, {"t", "", "1,2.50,,x"}, {"u", "", "1,2.5,3,x"}, {"n", "list(int64)", "[1],,[],[2]"},
	} {
		v := column.TextVector(strings.Split(c[2], ","))
		v.Valid = v.Valid.Filled(v.Len)
		for i := range v.Len {
			if len(v.Bytes(i)) == 0 {
				v.Valid.Clear(i)
			}
		}
		to := column.Type{Kind: column.Text, Spelling: &column.Spelling{Survey: func() (column.Reading, error) { return column.Reading{}, nil }}}
		var err error
		if c[1] != "" {
			to, err = column.ParseType(c[1])
			must(t, err)
		}
		v, err = (&column.Caster{To: to}).Cast(v)
		must(t, err)
		tb.schema, tb.batch.Columns = append(tb.schema, column.Field{Name: c[0], Type: to}), append(tb.batch.Columns, v)
	}
	return tb
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (tb *table) scope(_, name string) (int, column.Field, error) {
	id := slices.Index(tb.schema.Names(), name)
	return id, tb.schema[id], nil
}

func (tb *table) list(t *testing.T, sql string) (list []*Expr) {
	t.Helper()
	columns, err := BindColumns(spec.Expression{Text: sql}, nil, tb.scope)
	must(t, err)
	for _, c := range columns {
		list = append(list, c.Expr)
	}
	return list
}

func (tb *table) bind(t *testing.T, sql string) *Expr { return tb.list(t, sql)[0] }

// run returns the type and the values of e, or its error.
func (tb *table) run(e *Expr) string {
	v, err := e.Evaluator(tb.schema.Positions()).Evaluate(&tb.batch)
	if err != nil {
		return err.Error()
	}
	shown := e.Type.String() + ":"
	for i := range v.Len {
		if shown += " "; v.IsNull(i) {
			shown += "null"
		} else {
			shown += string(column.AppendText(nil, v, i))
		}
	}
	return shown
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got %v\nwant %v", what, got, want)
	}
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func TestFormat(t *testing.T) {
	tb := newTable(t)
	for _, line := range lines(`
t > 5 and (s = 'it''s' or not p)
a - (b - 1) * -f
a+1 BETWEEN 2*3 AND b => a + 1 >= 6 and a + 1 <= b
not (a < b) and t is not null and n is null
a not in (1, 2, 3, 4, 5, 6, 7, 8) => a not in (1, 2, 3, 4, 5, 6, … 2 more)
(a + 1)::int8 = try_cast(t as int8)
coalesce(a, b, 0) + least(a, b) + round(t, 1)
case a when 1 then 'x' end => case when a = 1 then 'x' end
concat(s, a) like 'x!%' escape '!'
a is distinct from b => not (a is not distinct from b)
extract(year from d) => date_part('year', d)
date_trunc('month', d + interval 1 day) > date '2024-01-01' => date_trunc('month', d + interval '1d') > '2024-01-01'`) {
		sql, want, differs := strings.Cut(line, " => ")
		if !differs {
			want = sql
		}
		equal(t, sql, tb.bind(t, sql).Format(), want)
	}
}

func TestCanFail(t *testing.T) {
	tb := newTable(t)
	for want, list := range map[bool]string{
		false: `a, a < b, a >= 1.5, f > a, s < 'x', t = 'x', t <> 'x', t in ('x', 'y'), a in (1, 2), t like 'x_', t is null, n is null, 1 + 2,
			d >= '2024-01-01', z < '2024-01-01', z > d, z > '2024-01-01T10:00Z', not (a = 1 or p and s = 'x'), a is distinct from b, coalesce(a, b) > 1,
			a + 1 > b * 2, a % 2 = 0, f / 2, lower(t) = 'x', length(s), year(d) + 1 = 2025, left(s, b) = 'x', s regexp 'x+', a & 1`,
		true: `t > 5, t = u, t < u, a + 1, a / b > 1, s::int64 > 0, t in (1, 2), z > '2024-01-01T10:00', s regexp t, p and t::bool, a * a * a > 0, f * 2 > 0, a % 0 = 1, f / 0.5, abs(a), left(s, a + 1) = 'x',
			sqrt(f) > 0, year(t), 9223372036854775807 + 1`,
	} {
		for _, e := range tb.list(t, list) {
			equal(t, e.String(), e.CanFail(), want)
		}
	}
}

func TestRejectsNulls(t *testing.T) {
	tb := newTable(t)
	for want, list := range map[bool]string{
		true: `a > b, a + 1 > 2, a::text like 'x%', a not in (1, 2), a is not null, p and a = 1, a = 1 or a = 2, not (a = 1 or p), not (a is null or p),
			a is not distinct from 1, coalesce(a, a + 1) > 0, case when p then a > 1 else false end, (a > 1) is true, false`,
		false: `p, a is null, p or a = 1, not (a = 1 and p), coalesce(a, 0) = 0, a is distinct from 1, a is not distinct from b, concat(a, 'x') = 'x', true`,
	} {
		for _, e := range tb.list(t, list) {
			equal(t, e.String(), e.RejectsNulls(func(id int) bool { return id == 0 }), want)
		}
	}
}

func TestSame(t *testing.T) {
	tb := newTable(t)
	equal(t, "two writings", Same(tb.bind(t, "a+1 > (t)"), tb.bind(t, "a + (2 - 1) > t")), true)
	list := tb.list(t, `a + 1, a - 1, a + 1.0, b + 1, 1 + a, a < 1, a <= 1, a in (1, 2), a in (1, 3), round(t, 1), round(t, 2), floor(t, 1), t::int8, t::int16,
		try_cast(t as int8), lower(t), upper(t), year(d), extract(month from d), date_trunc('day', d), date_trunc('year', d), p and p, p or p, 0e0, -0e0,
		s like 'x' escape 'y', s like 'x' escape 'z', s ilike 'x', s like 'x', t = 'NA', t = 'NULL', d + 1, d - 1`)
	for i, a := range list {
		for _, b := range list[:i] {
			equal(t, a.String()+" and "+b.String(), Same(a, b), false)
		}
	}
}

// Substituting gives what a step that stored the column would.
func TestSubstitute(t *testing.T) {
	for _, line := range lines(`
a + 1 => c - 1
b * 1.50 => c || ''
t + 1 => c * 2
try_cast(t as float64) => c > 1
a > 1 => c or p
lower(t) => c + 1
u => c < t
'10' => c < t
7 => c + b
s => c + 1
null => c is null
n => c is null
d + interval 1 month => year(c)`) {
		definition, use, _ := strings.Cut(line, " => ")
		tb := newTable(t)
		c, id := tb.bind(t, definition), len(tb.schema)
		values, err := c.Evaluator(tb.schema.Positions()).Evaluate(&tb.batch)
		tb.schema, tb.batch.Columns = append(tb.schema, column.Field{Name: "c", Type: c.Type}), append(tb.batch.Columns, values)
		e, want := tb.bind(t, use), fmt.Sprint(err)
		if err == nil {
			want = tb.run(e)
		}
		tb.batch.Columns[id] = nil
		equal(t, line, tb.run(e.Substitute(func(i int) *Expr { return map[int]*Expr{id: c}[i] })), want)
	}
}

func TestSubstitutedComparisonsAreRecognised(t *testing.T) {
	tb := newTable(t)
	replace := func(sql string, id int, by *Expr) (Comparison, bool) {
		return tb.bind(t, sql).Substitute(func(i int) *Expr { return map[int]*Expr{id: by}[i] }).Comparison()
	}
	c, _ := replace("5 < a", 0, Reference(40, tb.schema[0]))
	id, outcomes, text, ok := c.WithConstant()
	equal(t, "another column", fmt.Sprintf("%d %d %s %v", id, outcomes, text, ok), "40 4 5 true")
	c, _ = replace("b < a", 0, Int(3))
	id, outcomes, text, ok = c.WithConstant()
	equal(t, "a constant", fmt.Sprintf("%d %d %s %v", id, outcomes, text, ok), "1 1 3 true")
	_, ok = replace("p", 3, tb.bind(t, "a < b"))
	equal(t, "a condition", ok, true)
}

func TestKeysRefuseWhatIsMoreThanBytes(t *testing.T) {
	tb := newTable(t)
	for starts, want := range map[int]bool{8: true, 9: false} { // u is a join's second input, or not
		parts, err := BindCondition(spec.Expression{Text: "t = u"}, tb.scope, starts)
		must(t, err)
		c, _ := parts[0].Comparison()
		_, _, ok := c.Keys()
		equal(t, "is a key", ok, want)
	}
}

// counted returns e, and how often it has been evaluated.
func counted(e *Expr) (*Expr, *int) {
	calls := new(int)
	return operator{identity: conversion("count"), kernel: func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
		return func(active column.Bitmap) (*column.Vector, error) { *calls++; return inputs[0](active) }
	}}.on(e.Span, e.class, e.Type, e), calls
}

func TestCommonPartsAreEvaluatedOnce(t *testing.T) {
	tb := newTable(t)
	for form, want := range map[string]string{
		"(%s between false and true)::int8 > 0":                 "bool: true true null true",
		"coalesce(%s, null)":                                    "bool: true false null true",
		"case %s when true then true when false then false end": "bool: true false null true",
		"nullif(%s, false) is not distinct from true":           "bool: true false false true",
	} {
		sql := "p"
		for range 100 {
			sql = fmt.Sprintf(form, "("+sql+")")
		}
		p, calls := counted(tb.bind(t, "p"))
		e := tb.bind(t, sql).Substitute(func(int) *Expr { return p })
		equal(t, form, tb.run(e), want)
		equal(t, "evaluations in "+form, *calls, 1)
		equal(t, "a short format", len(e.Format()) < 10*longestFormat, true)
	}
	f, calls := counted(tb.bind(t, "f"))
	list := tb.list(t, "f + 1, (f + 1) * 2, f > 0")
	for i, e := range list {
		list[i] = e.Substitute(func(int) *Expr { return f })
	}
	must(t, NewEvaluator(list, tb.schema.Positions()).EvaluateAll(make([]*column.Vector, 3), &tb.batch))
	equal(t, "evaluations for a list", *calls, 1)
}

// Each level asks for the one below in both its branches, on rows of their own, and the lowest fails on the row that is guarded.
func TestBranchesShareWithoutAddingErrors(t *testing.T) {
	const rows, levels = 1000, 30
	var b column.Builder
	v := b.Start(column.Of(column.Int64), rows)
	for i := range rows {
		b.SetInt(i, int64(i))
	}
	tb := &table{column.Schema{{Name: "a", Type: v.Type}, {Name: "c", Type: v.Type}}, column.Batch{Len: rows, Columns: []*column.Vector{v, nil}}}
	e, calls := counted(tb.bind(t, "1000 // a"))
	over := func(sql string) {
		e = tb.bind(t, sql).Substitute(func(id int) *Expr { return map[int]*Expr{1: e}[id] })
	}
	for level := range levels {
		over(fmt.Sprintf("if(a >> %d & 1 = 1, c + 1, c + 2)", level%10))
	}
	over("if(a > 0, c, 0)")
	want := "int64: 0"
	for a := 1; a < rows; a++ {
		want += fmt.Sprint(" ", 1000/a+2*levels-3*strings.Count(fmt.Sprintf("%b", a), "1"))
	}
	equal(t, "values", tb.run(e), want)
	if *calls > narrowAnswers*levels {
		t.Errorf("the lowest level was evaluated %d times", *calls)
	}
}

func TestLookups(t *testing.T) {
	tb := newTable(t)
	for sql, want := range map[string]string{
		"a in (0, 2, 9223372036854775807)":                     "bool: false true null true",
		"b * 0.5 in (0, 1)":                                    "bool: true true false null",
		"s in ('', 'NA', 'a text that is long')":               "bool: false true null true",
		"s in ('x', 'a text that is LONG', 'a text that is ')": "bool: true false null false",
	} {
		_, _, isLookup := tb.bind(t, sql).InList()
		equal(t, sql+" is a lookup", isLookup, true)
		equal(t, sql, tb.run(tb.bind(t, sql)), want)
	}
}
