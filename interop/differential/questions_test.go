package differential

import (
	"fmt"
	"slices"
	"strings"
)

// question is one request, as Tenon's command line and as SQL that spells out the order that Tenon promises.
type question struct {
	words []string
	sql   string
}

func (d *drawer) question() question {
	if d.sometimes() {
		return d.statement()
	}
	// A filter before a verb, and a head after it, give the planner something to push down.
	source := question{slices.Concat([]string{"convert"}, d.input(d.tables[0])), "l"}
	if d.sometimes() {
		where := d.expression("bool", 1, "l")
		source = source.then("(from l where "+where+") l", "filter", "--where", where)
	}
	q := oneOf(d, d.keyJoin, d.keyJoin, d.keyJoin, d.mergeJoin, d.conditionJoin, d.conditionJoin, d.asOfJoin, d.compute, d.compute, d.sort, d.group, d.group, d.window, d.window, d.dedup, d.fill)(source)
	if d.IntN(6) == 0 {
		rows := fmt.Sprint(d.IntN(12))
		q = q.then(q.sql+" limit "+rows, "head", "--rows", rows)
	}
	return q
}

func (q question) then(sql string, words ...string) question {
	return question{slices.Concat(q.words, []string{"then"}, words), sql}
}

func (q question) with(words ...string) question {
	return question{slices.Concat(q.words, words), q.sql}
}

func commas(items []string) string { return strings.Join(items, ", ") }

// keys returns from 1 to most of left's columns.
func (d *drawer) keys(most int) []string { return d.some(most, d.tables[0].columns[1:]...) }

func ofRight(name string) string { return "r" + name[1:] }

// join takes the SQL of its condition, the words for right and the flags, and the SQL of each side's order.
func (d *drawer) join(left question, on string, words []string, leftOrder, rightOrder string) question {
	how := oneOf(d, "inner", "left", "right", "full", "semi", "anti")
	order, columns, sides := leftOrder+", "+rightOrder, slices.Concat(d.tables[0].columns, d.tables[1].columns), []string{"l", "r"}
	switch how {
	case "right":
		order = rightOrder + ", " + leftOrder
	case "semi", "anti":
		order, columns, sides = leftOrder, d.tables[0].columns, sides[:1]
	}
	q := left.then("", "join", "--how", how).with(words...)
	from := fmt.Sprintf("from %s %s join r on %s", left.sql, how, on)
	if d.sometimes() {
		where := d.expression("bool", 1, sides...)
		q, from = q.then("", "filter", "--where", where), from+" where "+where
	}
	if d.sometimes() {
		columns = d.some(4, columns...)
		q = q.then("", "select", "--columns", commas(columns))
	}
	q.sql = fmt.Sprintf("select %s %s order by %s", commas(columns), from, order)
	return q
}

// equalKeys returns the condition and the flags of a join on some keys, in which empty text is as null.
func (d *drawer) equalKeys(most int, nullsEqual bool) (on string, flags []string) {
	var rights, parts []string
	lefts, equals := d.keys(most), "="
	if nullsEqual {
		equals, flags = "is not distinct from", []string{"--nulls-equal"}
	}
	for _, name := range lefts {
		form := "(%s %s %s)"
		if name == "l_word" {
			form = "(nullif(%s, '') %s nullif(%s, ''))"
		}
		rights, parts = append(rights, ofRight(name)), append(parts, fmt.Sprintf(form, name, equals, ofRight(name)))
	}
	return strings.Join(parts, " and "), append(flags, "--left-on", commas(lefts), "--right-on", commas(rights))
}

func (d *drawer) keyJoin(left question) question {
	on, flags := d.equalKeys(oneOf(d, 1, 1, 3), d.sometimes())
	if d.sometimes() {
		where := d.expression("bool", 1, "l", "r")
		on, flags = on+" and "+where, append(flags, "--where", where)
	}
	if d.sometimes() {
		flags = append(flags, "--algorithm", oneOf(d, "hash", "loop"))
	}
	return d.join(left, on, append(flags, d.input(d.tables[1])...), "l_id", "r_id")
}

func (d *drawer) mergeJoin(left question) question {
	on, flags := d.equalKeys(1, false)
	key := flags[1]
	return d.join(left.then(left.sql, "sort", "--by", key), on, append(flags, "--sorted", sortedFile(ofRight(key))), key+", l_id", ofRight(key)+", r_id")
}

func (d *drawer) conditionJoin(left question) question {
	var parts []string
	for _, name := range d.keys(3) {
		parts = append(parts, name+" "+d.expression("compares", 0)+" "+ofRight(name))
	}
	if d.sometimes() {
		parts[0] = d.filled(oneOf(d, "l_small between r_small and r_small + <integer>", "l_price + <exact> > r_small", "l_day <= r_moment"), 0, "r")
	}
	if d.sometimes() {
		parts = append(parts, d.expression("bool", 1, "l", "r"))
	}
	on := strings.Join(parts, " and ")
	return d.join(left, on, append(d.input(d.tables[1]), "--where", on), "l_id", "r_id")
}

// asOfJoin is in SQL a plain join that is ranked, since DuckDB's own does not say which of tied rows it takes.
func (d *drawer) asOfJoin(left question) question {
	on, flags := "true", []string(nil)
	if !d.sometimes() {
		on, flags = d.equalKeys(1, false)
	}
	point := oneOf(d, "l_small", "l_price", "l_real", "l_day", "l_moment")
	way := oneOf(d, [3]string{"backward", ">=", "desc"}, [3]string{"forward", "<=", "asc"})
	sql := fmt.Sprintf("from %s left join r on %s and %s %s %s qualify row_number() over (partition by l_id order by %[5]s %s, r_id desc) = 1 order by l_id",
		left.sql, on, point, way[1], ofRight(point), way[2])
	return left.then(sql, "join", "--how", "left", "--asof", point+"="+ofRight(point), "--direction", way[0]).with(d.input(d.tables[1])...).with(flags...)
}

func (d *drawer) compute(source question) question {
	var columns []string
	for i, kind := range d.some(4, "integer", "exact", "real", "text", "time", "bool") {
		columns = append(columns, fmt.Sprintf("%s as c%d", d.expression(kind, 2, "l"), i))
	}
	return source.then(fmt.Sprintf("select %s from %s order by l_id", commas(columns), source.sql), "select", "--columns", commas(columns))
}

// order returns an order by some columns, as a flag and as SQL.
func (d *drawer) order(columns ...string) (flag, sql string) {
	var flags, terms []string
	for _, name := range columns {
		way := oneOf(d, [2]string{"", ""}, [2]string{":desc", " desc"}, [2]string{":nulls-first", " nulls first"}, [2]string{":desc:nulls-first", " desc nulls first"})
		flags, terms = append(flags, name+way[0]), append(terms, name+way[1])
	}
	return commas(flags), commas(terms)
}

func (d *drawer) sort(source question) question {
	flag, sql := d.order(d.keys(3)...)
	return source.then(fmt.Sprintf("from %s order by %s, l_id", source.sql, sql), "sort", "--by", flag)
}

// aggregate returns one that both groups and windows have, as Tenon and as DuckDB spell it.
func (d *drawer) aggregate() (tenon, duckdb string) {
	value, number := d.keys(1)[0], oneOf(d, "l_small", "l_price", "l_real")
	tenon = oneOf(d, "count(*)", "count("+value+")", "count(distinct "+value+")", "min("+value+")", "max("+value+")", "sum("+number+")", "mean("+number+")",
		"variance("+number+")", "median(l_small)", "median(l_real)", "quantile(l_real, 0.9)", "bit_xor(l_small)", "bit_or(l_small)", d.filled("sum(<exact>)", 1, "l"))
	return tenon, strings.Replace(tenon, "quantile", "quantile_cont", 1)
}

func (d *drawer) group(source question) question {
	var ours, theirs []string
	for i := range 1 + d.IntN(4) {
		tenon, duckdb := d.aggregate()
		if d.IntN(6) == 0 {
			tenon = fmt.Sprintf("%s(%s)", oneOf(d, "first", "last"), d.keys(1)[0])
			duckdb = strings.Replace(tenon, ")", " order by l_id)", 1)
		}
		ours, theirs = append(ours, fmt.Sprintf("%s as a%d", tenon, i)), append(theirs, duckdb)
	}
	if d.IntN(8) == 0 {
		return source.then(fmt.Sprintf("select %s from %s", commas(theirs), source.sql), "group", "--agg", commas(ours))
	}
	by := commas(d.keys(3))
	return source.then(fmt.Sprintf("select %s, %s from %s group by %[1]s order by min(l_id)", by, commas(theirs), source.sql), "group", "--by", by, "--agg", commas(ours))
}

// frame returns the flags of an order and a frame, the order's SQL, and the SQL of both.
func (d *drawer) frame() (flags []string, order, framed string) {
	switch d.IntN(3) {
	case 0:
		flag, order := d.order(d.keys(2)...)
		ends := oneOf(d, [2]string{"2,0", "2 preceding and current row"}, [2]string{"unbounded,1", "unbounded preceding and 1 following"},
			[2]string{"3,-1", "3 preceding and 1 preceding"}, [2]string{"-2,unbounded", "2 following and unbounded following"}, [2]string{"9,9", "9 preceding and 9 following"})
		return []string{"--order", flag, "--rows=" + ends[0]}, order, order + ", l_id rows between " + ends[1]
	case 1:
		ends := oneOf(d, [3]string{"l_small", "2,1", "2 preceding and 1 following"}, [3]string{"l_price", "0.5,0", "0.5 preceding and current row"},
			[3]string{"l_real", "0,1.5", "current row and 1.5 following"}, [3]string{"l_moment", "1d,12h", "interval 1 day preceding and interval 12 hours following"})
		flag, order := d.order(ends[0])
		return []string{"--order", flag, "--range", ends[1]}, order, order + " range between " + ends[2]
	}
	flag, order := d.order(d.keys(2)...)
	return []string{"--order", flag}, order, order
}

// partition returns the flags and the SQL of a window's keys, which may be none.
func (d *drawer) partition() (flags []string, sql string) {
	if d.sometimes() {
		return nil, ""
	}
	by := commas(d.keys(2))
	return []string{"--by", by}, "partition by " + by
}

func (d *drawer) window(source question) question {
	by, partition := d.partition()
	flags, order, framed := d.frame()
	var ours, theirs []string
	for i := range 1 + d.IntN(3) {
		tenon, duckdb := d.aggregate()
		within := framed
		switch d.IntN(6) {
		case 0:
			tenon = oneOf(d, "rank()", "dense_rank()", "percent_rank()")
			duckdb, within = tenon, order
		case 1:
			tenon = oneOf(d, "row_number()", "lag("+d.keys(1)[0]+")", "lead("+d.keys(1)[0]+", 2)", "lag(l_small, 3, 0)")
			duckdb, within = tenon, order+", l_id"
		}
		ours, theirs = append(ours, fmt.Sprintf("%s as w%d", tenon, i)), append(theirs, fmt.Sprintf("%s over (%s order by %s)", duckdb, partition, within))
	}
	return source.then(fmt.Sprintf("select *, %s from %s order by l_id", commas(theirs), source.sql), "window", "--agg", commas(ours)).with(by...).with(flags...)
}

func (d *drawer) fill(source question) question {
	by, partition := d.partition()
	flag, order := d.order(d.keys(1)...)
	name := d.keys(1)[0]
	way := oneOf(d, [3]string{"forward", "last", "unbounded preceding and current row"}, [3]string{"backward", "first", "current row and unbounded following"})
	sql := fmt.Sprintf("select * replace (%s_value(%s ignore nulls) over (%s order by %s, l_id rows between %s) as %[2]s) from %[6]s order by l_id", way[1], name, partition, order, way[2], source.sql)
	return source.then(sql, "fill", "--columns", name, "--order", flag, "--direction", way[0]).with(by...)
}

func (d *drawer) dedup(source question) question {
	by, keep := commas(d.keys(3)), oneOf(d, [2]string{"first", "l_id = min(l_id)"}, [2]string{"last", "l_id = max(l_id)"}, [2]string{"none", "1 = count(*)"})
	return source.then(fmt.Sprintf("from %s qualify %s over (partition by %s) order by l_id", source.sql, keep[1], by), "dedup", "--by", by, "--keep", keep[0])
}
