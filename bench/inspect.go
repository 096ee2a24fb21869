package main

import "strings"

// inspections are the workloads of describe and diff.
func inspections() []workload {
	list := func(form, between string) string {
		var items []string
		for name := range strings.FieldsSeq("id1 id2 id3 id4 id5 id6 v1") {
			items = append(items, strings.ReplaceAll(form, "@", name))
		}
		return strings.Join(items, between)
	}
	return []workload{{
		name: "describe", inputs: []string{"x.csv"}, format: "jsonl", typed: true, tenon: []string{"describe", "x.csv"}, sql: "from (summarize from a)", unlike: "duckdb",
	}, {
		name: "diff", inputs: []string{"x.csv", "later.csv"}, format: "csv", tenon: []string{"diff", "x.csv", "later.csv", "--on", "id3", "--whole-rows"},
		sql: "select " + list("coalesce(b.@, a.@) as @", ", ") +
			", case when a.id3 is null then 'added' when b.id3 is null then 'removed' else 'changed' end as change from a full join b on a.id3 = b.id3 where " +
			list("a.@ is distinct from b.@", " or "),
		polars: "a.join(b, on='id3', how='full').filter(" + list("pl.col('@').ne_missing(pl.col('@_right'))", " | ") + ")" +
			".select(" + list("@=pl.coalesce('@_right', '@')", ", ") + ", " +
			"change=pl.when(pl.col('id3').is_null()).then(pl.lit('added')).when(pl.col('id3_right').is_null()).then(pl.lit('removed')).otherwise(pl.lit('changed')))",
		qsv: []string{"diff", "--key", "2", "x.csv", "later.csv"}, unlike: "qsv",
	}}
}

// writeLater writes x as it is a day later: of each thousand rows, eight have another measurement, one is gone, and one has another key.
func writeLater(t table, n int) {
	random := seeded("later")
	writeWide(t, "x", n, n, func(id *int, v *string) (kept bool) {
		fate := random.IntN(1000)
		if fate < 8 {
			*v = "1" + *v
		} else if fate == 8 {
			*id += 2 * max(n, 10)
		}
		return fate != 9
	})
}
