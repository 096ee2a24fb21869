package differential

import (
	"cmp"
	"regexp"
	"strings"
)

// statements are over the tables l and r. <kind:l> is an expression over only one of them, and <kind> one over both.
var statements = []string{
	"select l_id, r_id from l <how> join r on <pairs> where <bool>",
	"select l_id, r_id, m.k from l <how> join r on <pairs> <how> join (select l_small as k from l where <bool:l>) m on m.k = r_small",
	"select l_id, r_id, k from l, r, (select distinct l_small as k from l) where k = r_small and <pairs> and (<bool:l> and <bool:r> or <bool:l> and k > 1)",
	"select * from (select l_id, l_small as k from l) a <how> join (select r_id, r_small as k from r) b using (k)",
	"select l_id from l <filtering> join r on <pairs>",
	"select l_id from l where <not> exists (select 1 from r where <pairs>) and <bool:l>",
	"select l_id from l where <not> exists (select 1 from r where <pairs>) or <bool:l>",
	"select l_id from l where l_<column> <not> in (select r_<column> from r where <bool:r>)",
	"select l_id, <integer:l> <not> in (select <integer:r> from r where <pairs>) from l",
	"select l_id, l_<column> <compares> <quantifier> (select r_<column> from r where <bool>) from l",
	"select l_id, (select <measure:r> from r where <pairs>) from l",
	"select l_id from l where <exact:l> <compares> (select max(<exact:r>) from r where <pairs>)",
	"select l_id, (select r_id from r where <pairs> order by r_price desc, r_id limit 1) from l",
	"select l_id, (select count(*) from r where <pairs> and r_small <not> in (select l_small from l m where m.l_id < l.l_id)) from l",
	"select l_id, x.* from l, lateral (select r_flag, <measure:r> from r where <pairs> group by r_flag) x",
	"select l_small, <measure:l> from l group by l_small having count(*) > (select count(*) from r where r_small = l_small)",
	"select l_id, m from l <how> join (select r_<column> as k, <measure:r> as m from r group by all) on k = l_<column> where <bool:l>",
	"with t as (select l_<column> as k, count(*) as n from l where <bool:l> group by all) select a.*, b.n from t a <how> join t b on a.n <compares> b.n",
	"with recursive t(i, n) as (select l_small, 0 from l where <bool:l> union <all> select r_id, n + 1 from t join r on r_small = i where n < 2) select * from t",
	"with recursive t(i) as (select l_id from l where <bool:l> union select r_small from t join r on r_id = i) select * from t",
	"select l_<column>, l_flag from l where <bool:l> <sets> <all> select r_<column>, r_flag from r",
	"(select <integer:l> from l <sets> <all> select <integer:r> from r) <sets> <all> select l_small from l",
	"select l_small as a, l_word as b from l union <all> by name select r_day as c, r_small as a from r",
	"select l_flag, l_small, grouping(l_flag, l_small), <measure:l> from l group by <sets of groups>",
	"select distinct <integer:l>, <text:l> from l",
	"select distinct on (l_<column>) l_id from l order by l_<column>, l_real desc, l_id",
	"select l_id from l order by l_<column> desc nulls first, l_id limit 4 offset 2",
	"select l_id, <measure:l> over (partition by l_flag order by l_small, l_id rows <frame>) from l",
	"select l_id, <ranking> over (partition by <bool:l> order by l_<column>) from l",
	"select l_id, sum(distinct l_price) over (partition by l_flag order by l_small), string_agg(l_word, '|' order by l_day, l_id) over (order by l_id rows <frame>) from l",
	"select l_id from l qualify row_number() over (partition by l_<column> order by <exact:l> desc, l_id) <= 2",
	"select l_flag, rank() over (order by sum(l_price)), count(*) from l group by l_flag",
	"select l_id, unnest(string_split(l_word, ' ')) from l",
}

var clauses = map[string][]string{
	"how": {"inner", "left", "right", "full"}, "filtering": {"semi", "anti"}, "not": {"", "not"}, "quantifier": {"any", "all"},
	"sets": {"union", "intersect", "except"}, "all": {"", "all"},
	"pairs": {"l_<column> = r_<column>", "l_<column> = r_<column> and <bool>", "l_<column> <compares> r_<column>", "l_small = r_small and l_<column> <compares> r_<column>",
		"l_<column> is not distinct from r_<column>", "<integer:l> = <integer:r>", "(l_small = r_small or l_<column> = r_<column>)"},
	"measure": {"count(*)", "count(@_word)", "sum(@_price)", "min(@_day)", "max(@_word)", "avg(@_real)", "count(distinct @_small)", "sum(@_small) filter (where @_flag)",
		"bool_or(@_flag)"},
	"sets of groups": {"rollup (l_flag, l_small)", "cube (l_flag, l_small)", "grouping sets ((l_flag), (l_small), ())", "l_flag, rollup (l_small)"},
	"frame":          {"unbounded preceding", "between 2 preceding and 1 following", "between current row and unbounded following", "between 1 following and 3 following"},
	"ranking":        {"rank()", "dense_rank()", "percent_rank()", "cume_dist()"},
}

var clauseHole = regexp.MustCompile(`<([a-z][a-z ]*)(?::([lr]))?>`)

// statement returns one whose rows are in an order that ties only where they are the same.
func (d *drawer) statement() question {
	column := oneOf(d, "small", "price", "real", "word", "day", "moment", "flag")
	var fill func(form string) string
	fill = func(form string) string {
		return clauseHole.ReplaceAllStringFunc(form, func(hole string) string {
			switch parts := clauseHole.FindStringSubmatch(hole); {
			case parts[1] == "column":
				return column
			case clauses[parts[1]] != nil:
				return fill(strings.ReplaceAll(oneOf(d, clauses[parts[1]]...), "@", parts[2]))
			default:
				return d.expression(parts[1], d.IntN(2), strings.Split(cmp.Or(parts[2], "lr"), "")...)
			}
		})
	}
	text := "select * from (" + fill(oneOf(d, statements...)) + ") order by all"
	format := "." + oneOf(d, append([]string{"duckdb.parquet"}, ownFormats...)...)
	return question{[]string{"sql", "--query", text, "--table", "l=l" + format, "--table", "r=r" + format}, text}
}
