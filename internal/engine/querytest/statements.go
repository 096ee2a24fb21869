package querytest

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/sql"
)

// statements are over the rows so far, which are a, and a new table u. The holes are columns of a.
var statements = []string{
	"select * from a where exists (select 1 from u where u.k = a.{number})",
	"select * from a where not exists (select 1 from u where u.j = a.{number} and u.k <> a.{number}) or {word} = 'a'",
	"select * from a where {number} not in (select k from u where j > 1)",
	"select *, (select count(*) from u where u.j < a.{number}) as r from a",
	"select *, (select w from u where u.k = a.{number} order by f, j limit 1) as r from a",
	"select * from a where {number} >= all (select j from u where u.w = a.{word})",
	"select a.*, g.r from a join (select j as key, sum(f) as r from u group by j) g on g.key = a.{number}",
	"select x.* from a x join a y on x.{number} = y.{number} where x.{word} = 'a' and y.{number} > 1 or x.{word} = 'b' and y.{number} = 1",
	"with s as (select {number} as k, count(*) as j from a group by all) select * from s where j = (select max(j) from s)",
	"with recursive s(j, n) as (select j, 0 from u union select j + 1, n + 1 from s where n < 2) select a.*, s.n as r from a left join s on s.j = a.{number}",
	"select {word} as w from a except all select w from u",
	"select {word} as w from a intersect select w from u union all select 'z'",
	"select {word} as w, {number} as j, count(*) as n from a group by rollup (1, 2)",
	"select distinct on ({word}) * from a order by {number} desc limit 3 offset 1",
	"select a.*, v.r from a, (values (1), (2)) v(r) where v.r <= a.{number}",
}

func (d *drawer) statement(input spec.Query, names []string) spec.Query {
	tables := []sql.Table{{Name: "a", Query: input}, {Name: "u", Query: d.table("")}}
	plain := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.ContainsAny(name, " (") })
	if len(plain) == 0 {
		return input
	}
	q, err := (&sql.Context{Tables: tables}).Query(d.sql(plain, statements...).Text)
	if err != nil {
		d.Fatal(err)
	}
	return q
}
