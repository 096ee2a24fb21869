package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
)

const header = `"schema": {"embedsSchema": true, "format": "csv"}`

// joining returns the pipeline that has standard input as its source, and the files of joinFiles as further ones.
func joining(transform string) string {
	return fmt.Sprintf(`{"source": {"inputs": ["-"], %s}, "transform": %s, "sink": {%[1]s}, "sources": {
		"team": {"inputs": ["team.csv"], %[1]s}, "hue": {"inputs": ["hue.csv"], %[1]s}, "odd": {"inputs": ["odd.csv"], %[1]s}}}`, header, transform)
}

var joinFiles = []string{
	"team.csv", "tid,tname / 1,red / 3,blue", "hue.csv", "name,hex / red,f00 / red,e00", "odd.csv", "k,l,v / 07,,a / ,,b / 7,x,c",
	"people.csv", "who,t / ann,1 / bob,2 / cy,1",
}

func TestJoins(t *testing.T) {
	const people = "who,t / ann,1 / bob,2 / cy,1"
	inFolder(t, joinFiles...)
	for _, r := range []rule{
		{"team(tid) people(t) +inner{} +> tname", people, "tid,tname,who,t / 1,red,ann,1 / 1,red,cy,1"},
		{"team(tid) people(t) +inner{}", people, "who,t / ann,1 / cy,1"},
		{"team(tid) people(t) +right{} -> tname", people, "tname,who,t / red,ann,1 / ,bob,2 / red,cy,1"},
		{"team(tid) people(t) +left{} -> tname", people, "tname,who,t / red,ann,1 / red,cy,1 / blue,,"},
		{"team(tid) people(t) +outer{} +> tname", people, "tid,tname,who,t / 1,red,ann,1 / ,,bob,2 / 1,red,cy,1 / 3,blue,,"},
		{"team(tid) people(t) +left{} -> tname", "who,t / di,3 / ann,1", "tname,who,t / blue,di,3 / red,ann,1"},
		{"team(tid) people(t) +inner{} +> tname + tid", people, "tid,tname,who,t / 1,red,ann,1 / 1,red,cy,1"},
		{"team(0) people(1) +inner{} -> tid|double + 1", people, "tid,tname,who,t / 1.0,red,ann,1 / 1.0,red,cy,1"},
		{"team(tid) p(t) +inner{} -> tname ; hue(name) p(tname) +inner{} -> hex ; t ->", "who,t / ann,1", "hex,tname,who / f00,red,ann / e00,red,ann"},
		{"hue(name) p(c) +inner{}", "c / red", "c / red / red"},
		{"odd(k + l) p(x + y) +inner{} -> v", "x,y / 07, / , / 7, / 7,x", "v,x,y / a,07, / b,, / c,7,x"},
		{"odd(k) p(x) +inner{} -> v", "x / 7", "v,x / c,7"},
		{"odd(k|int) p(x|int) +inner{} +> v", "x / 007 / 0 / ", "k,v,x / 07,a,007 / 7,c,007 / ,b,"},
		{"odd(k|int) p(x) +inner{} -> v", "x / 007", "v,x / a,007 / c,007"},
		{"odd(k|DateTime|MM) p(x|DateTime|MMM) +inner{} -> v", "x / Jul", "v,x / a,Jul / c,Jul"},
		{"odd(k|int) p(x|int) +inner{}", "x / z", `error: "z" is not a whole number`},
		{"team(tid) p(tid) +inner{} -> tname", "tid / 1", "tname,tid / red,1"},
		{"team(tid) p(tid) +inner{} +> tname", "who,tid / ann,1", "tid,tname,who / 1,red,ann"},
		{"team(tid) p(tid) +outer{} +> tname + tid", "who,tid / ann,1 / bob,2", "tid,tname,who / 1,red,ann / 2,,bob / 3,blue,"},
		{"odd(k + l) p(k + x) +inner{} +> v", "x,k / x,7", "k,l,v,x / 7,x,c,x"},
		{"odd(k|int) p(k) +left{} +> v", "k / 007", "k,v / 007,a / 007,c / ,b"},
		{"tid|double ; team(tid|int) p(tid) +left{} +> tname", "tid / 1", "tid,tname / 1.0,red / 3,blue"},
		{"team(tid) p(t) +inner{} +> tname", "tid,t / 5,1", `error: two columns would be named "tid"`},
		{"t|DateTime|yy ; team(tid) p(who) +right{} -> tname", "who,t / 1,24", "tname,who,t / red,1,24"},
		{"team(tid) p(t) +right{} -> tid|int ; ^ensureFields{} -> tid|int", people, "tid / 1 / 0 / 1"},
		{"team(tid) p(t) +inner{} -> tnam", people, `error: p.json:1: there is no column "tnam"`},
		{"teem(tid) p(t) +inner{}", people, `error: "teem" is not a key of "sources" (the closest is "team")`},
		{"team(tid + tname) p(t) +inner{}", people, "error: team has 2 keys and p has 1"},
		{"team(tid) p(t) -inner{}", people, "error: must be followed by +inner{}"},
		{"team(tid) p(t) +Inner{}", people, `error: "Inner" is not a kind of join (the closest is "inner")`},
		{"team(tid) p(t) +inner{a:1}", people, "error: } is missing"},
		{"team(tid) p(t) hue(name) +inner{}", people, "error: two relations"},
		{"team(tid) p(t) +inner{} ; ^sourcePath{} +> f", people, "error: move ^sourcePath before them"},
	} {
		check(t, joining(asJSON(strings.Split(r.statements, " ; "))), r.in, r.want)
	}
}

func TestWithoutASourceTheJoinsNameTheMainRows(t *testing.T) {
	inFolder(t, joinFiles...)
	file := func(transform ...string) string {
		return fmt.Sprintf(`{"sources": {"team": {"inputs": ["team.csv"], %s}, "people": {"inputs": ["people.csv"], %[1]s}}, "transform": %s}`, header, asJSON(transform))
	}
	check(t, file("who ~/n/", "team(tid) people(t) +inner{} -> tname"), "", "red,ann,1")
	check(t, file("team(tid) people(t) +inner{}", "people(t) team(t) +inner{}"), "", "error: every join must name the same main rows")
	check(t, file("team(tid) peple(t) +inner{}"), "", `error: the closest is "people"`)
	check(t, file("who ->"), "", "error: the pipeline has no source")
}

func TestVerbsMixWithStatements(t *testing.T) {
	const people = "who,t / ann,1 / bob,10 / cy,3"
	inFolder(t, joinFiles...)
	for _, r := range []rule{
		{`[{"sort": {"by": "t:desc,who"}}, {"head": {"rows": 2}}, "t|double"]`, people, "who,t / bob,10.0 / cy,3.0"},
		{`["t|DateTime|MM", {"sort": {"by": ["t:desc"]}}, {"select": {"columns": ["t as month", "who"]}}]`, people, "month,who / 10,bob / 03,cy / 01,ann"},
		{`[{"join": {"with": "team", "left-on": "t", "right-on": "tid", "how": "anti"}}]`, people, "who,t / bob,10"},
		{`[{"join": {"with": ["team"], "asof": "t=tid"}}, "tid ->"]`, people, "who,t,tname / ann,1,red / bob,10,blue / cy,3,blue"},
		{`[{"cross": {"with": "team", "main": "team", "where": ["t > tid", "t < 10"]}}]`, people, "tid,tname,who,t / 1,red,cy,3"},
		{`["t|int", {"group": {"agg": "sum(t) as s"}}]`, people, "s / 14"},
		{`[{"window": {"rows": "unbounded,0", "agg": "sum(t) as s"}}]`, people, "who,t,s / ann,1,1 / bob,10,11 / cy,3,14"},
		{`[{"transpose": {"header": "who"}}, "bob ->"]`, people, "who,ann,cy / t,1,3"},
		{`["a|DateTime|yyyy", "b|DateTime|yyyy-MM-dd", {"unpivot": {"columns": "b,a"}}]`, "a,b / 2024,2023-05-06", "name,value / b,2023-05-06T00:00:00Z / a,2024-01-01T00:00:00Z"},
		{`["j|json", "s|string", {"select": {"columns": "coalesce(s, j) as c"}}, "^toJson{} ->"]`, "j,s / 1,{x", `json / "{""c"":""{x""}"`},
		{`["a|DateTime|yyyy", {"select": {"columns": "a, a + interval '1 hour' as b"}}]`, "a / 2024", "a,b / 2024,2024-01-01T01:00:00Z"},
		{`["t|long", "odd(k) p(t) +inner{}"]`, people, "error: (give the join's keys a type"},
		{`[{"group": {"agg": "sum(who)"}}]`, people, "error: such as Long|ann)"},
		{`[{"srot": {}}]`, people, `error: "srot" is not a verb (the closest is "sort")`},
		{`[{"sort": {"bye": "t"}}]`, people, `error: "bye" is not a key of "sort" (the closest is "by")`},
		{"[\n\n{\"sort\": {\"by\": \"tt\"}}]", people, `error: p.json:3: standard input: column "tt": there is no such column`},
		{`[{"head": {"rows": 1.5}}]`, people, `error: "rows" cannot be 1.5`},
		{`[{"head": {}, "sort": {}}]`, people, "error: must name one verb"},
		{`[{"join": {"with": "teams"}}]`, people, `error: the closest is "team"`},
		{`[{"count": {}}, "t ->"]`, people, "error: no verb can follow it"},
	} {
		check(t, joining(r.statements), r.in, r.want)
	}
}

func TestStatementsReadNumbersAsTheirSourceSpellsThem(t *testing.T) {
	file := func(options string) string {
		return `{"source": {"inputs": ["-"], "options": {` + options + `}}, "transform": ["p +> x|Double", "q|int"], "sink": {"schema": {"format": "tsv"}}}`
	}
	check(t, file(`"delimiter": ";", "decimal-comma": true`), "p;q / 1.500;2.000 / 2,5;", "1.500\t2000\t1500.0 / 2,5\t0\t2.5")
	check(t, file(`"delimiter": ";"`), "p;q / 1.500;1", "error: --decimal-comma")
}

func TestOnlyASourcesOwnTextIsAlwaysStringsInParquet(t *testing.T) {
	inFolder(t)
	written := runWith(settings[0], `{"source": {"inputs": ["-"], `+header+`}, "transform": [{"group": {"by": "k", "agg": "sum(v) as s"}}],
		"sink": {"output": "out", "schema": {"format": "parquet"}}}`, lines("k,v / 1,2.50 / 1,1"))
	check(t, `{"source": {"inputs": ["out"], "options": {}}, "sink": {"options": {"to": "jsonl"}}}`, "", written+`{"k":"1","s":3.5}`)
}
