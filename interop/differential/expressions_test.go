package differential

import (
	"regexp"
	"strings"
)

// grammar has the forms of each kind of expression, in SQL that means the same to both programs. <kind> is an expression
// of that kind, and @ a table's name.
var grammar = map[string][]string{
	"integer": {
		"@_small", "@_id", "@_small", "2", "(-3)", "(<integer> + <integer>)", "(<integer> - <integer>)", "(@_small * <integer>)", "(<integer> % 3)",
		"(<integer> // 2)", "abs(<integer>)", "sign(<exact>)::bigint", "length(<text>)", "strpos(<text>, <text>)", "coalesce(<integer>, <integer>)",
		"nullif(<integer>, <integer>)", "least(<integer>, <integer>)", "(<integer> & <integer>)", "case when <bool> then <integer> else <integer> end",
		"year(<time>)", "month(<time>)", "day(<time>)", "quarter(<time>)", "week(<time>)", "dayofweek(<time>)", "dayofyear(<time>)",
	},
	"exact": {
		"@_price", "@_small", "1.5", "@_price", "<integer>", "(<exact> + <exact>)", "(<exact> - <exact>)", "(@_price * <integer>)", "(@_price * @_price)",
		"(- <exact>)", "round(@_price + <exact>, 1)", "floor(@_price + <exact>)", "ceil(@_price - <exact>)", "greatest(<exact>, <exact>)", "case when <bool> then <exact> end",
	},
	"real": {"@_real", "(<real> + <real>)", "(<real> * <integer>)", "(<integer> / 4)", "abs(<real>)", "floor(<real>)", "coalesce(<real>, <real>)"},
	"text": {
		"@_word", "@_word", "'a'", "'twelve bytes'", "upper(<text>)", "lower(<text>)", "trim(<text>, ' a')", "(<text> || <text>)", "concat(<text>, <text>)",
		"substring(<text>, 2, 3)", "left(<text>, 2)", "right(<text>, 13)", "replace(<text>, 'e', 'ee')", "lpad(left(<text>, 4), 5, 'xy')", "repeat(<text>, 2)",
		"coalesce(<text>, <text>)", "cast(<integer> as text)", "if(<bool>, <text>, <text>)", "split_part(<text>, ' ', 2)",
	},
	"time": {"@_day", "@_moment", "date '2024-03-01'", "timestamp '2024-02-29 00:00:00'", "date_trunc('month', <time>)", "(@_moment + interval '1 month 2 days')", "(@_moment - interval '36 hours')"},
	"bool": {
		"@_flag", "(@_whole > 0)", "(@_whole <= 255)", "(@_whole = 9007199254740993)", "(@_float >= 0)", "(@_float < 1)", "(@_whole is null)", "(@_word <> '')",
		"(<integer> <compares> <integer>)", "(<exact> <compares> <exact>)", "(<real> <compares> <real>)", "(<text> <compares> <text>)", "(<time> <compares> <time>)",
		"(@_whole <compares> @_whole)", "(@_float <compares> @_float)", "(<bool> and <bool>)", "(<bool> or <bool>)", "(not <bool>)", "(<bool> is not true)",
		"(<exact> between <exact> and <exact>)", "(<integer> in (1, 2, null))", "(<text> not in ('a', '7'))", "(<text> like '%e_b%')", "(<text> ilike 'a%')",
		"(<text> is distinct from <text>)", "(<exact> is null)", "contains(<text>, <text>)", "starts_with(<text>, <text>)",
	},
	"compares": {"=", "<>", "<", "<=", ">", ">="},
}

var hole = regexp.MustCompile(`<[a-z]+>|@`)

// expression returns one of a kind over the named tables, with forms nested up to depth.
func (d *drawer) expression(kind string, depth int, tables ...string) string {
	form := oneOf(d, grammar[kind]...)
	for depth <= 0 && strings.Trim(strings.Join(hole.FindAllString(form, -1), ""), "@") != "" {
		form = oneOf(d, grammar[kind]...)
	}
	return d.filled(form, depth-1, tables...)
}

// filled returns a form with each of its holes filled.
func (d *drawer) filled(form string, depth int, tables ...string) string {
	return hole.ReplaceAllStringFunc(form, func(name string) string {
		if name == "@" {
			return oneOf(d, tables...)
		}
		return d.expression(strings.Trim(name, "<>"), depth, tables...)
	})
}
