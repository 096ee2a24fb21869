package main

import "strconv"

// planned are jobs that are slow if their steps are done as they are written.
func planned() []workload {
	return []workload{
		{
			name: "top-n", inputs: []string{"x.parquet"}, format: "parquet", ordered: true,
			tenon: []string{"sort", "x.parquet", "--by", "v1,id3", "then", "head", "-n", "100"},
			sql:   "from a order by v1, id3 limit 100", polars: "a.sort('v1', 'id3').head(100)",
		},
		{
			name: "join-filter", inputs: []string{"x.parquet", "big.parquet"}, format: "parquet",
			tenon: []string{"join", "x.parquet", "big.parquet", "--on", "id3", "then", "filter", "--where", "v2 < 0.1"},
			sql:   "select * from a join b using (id3) where v2 < 0.1", polars: "a.join(b, on='id3').filter(pl.col('v2') < 0.1)",
		},
		{
			name: "top-per-group", inputs: []string{"sales.parquet"}, format: "parquet",
			tenon: []string{"window", "sales.parquet", "--by", "product", "--order", "amount:desc", "--agg", "row_number() as place", "then", "filter", "--where", "place <= 2"},
			sql:   "select *, row_number() over (partition by product order by amount desc) as place from a qualify place <= 2",
			polars: "a.with_columns(place=pl.col('amount').rank('ordinal', descending=True).over('product'))" +
				".filter(pl.col('place') <= 2)",
		},
		{
			name: "star", inputs: []string{"sales.parquet", "customers.parquet", "products.parquet", "stores.parquet", "channels.parquet"}, format: "parquet", rounded: "s",
			tenon: []string{
				"join", "sales.parquet", "customers.parquet", "--on", "customer", "then", "join", "products.parquet", "--on", "product",
				"then", "join", "stores.parquet", "--on", "store", "then", "join", "channels.parquet", "--on", "channel",
				"then", "filter", "--where", "region = 'north' and medium = 'post'", "then", "group", "--by", "segment,category", "--agg", "sum(amount) as s",
			},
			sql: "select segment, category, sum(amount) as s from a join b using (customer) join c using (product) join d using (store) join e using (channel) " +
				"where region = 'north' and medium = 'post' group by all",
			polars: "a.join(b, on='customer').join(c, on='product').join(d, on='store').join(e, on='channel')" +
				".filter(pl.col('region') == 'north', pl.col('medium') == 'post').group_by('segment', 'category').agg(s=pl.col('amount').sum())",
		},
	}
}

// dimension is a table that sales refers to, by a key from 1 up. Its attribute has each of some values equally often.
type dimension struct {
	key, attribute string
	values         []string
	share          int // it has one row for so many sales
}

var (
	customers = dimension{"customer", "segment", words[:5], 5}
	products  = dimension{"product", "category", words, 100}
	stores    = dimension{"store", "region", words, 10_000}
	channels  = dimension{"channel", "medium", []string{"shop", "post", "web", "phone"}, 500_000}
)

func (d dimension) rows(n int) int { return max(n/d.share, len(d.values)) }

func (d dimension) write(t table, n int) {
	t.rowf("%s,%s,%[1]s_name", d.key, d.attribute)
	for i, place := range seeded(d.key).Perm(d.rows(n)) {
		t.rowf("%d,%s,%s-%x", i+1, d.values[place%len(d.values)], d.key, scramble(i)>>32)
	}
}

// writeSales writes n rows, each with any row of each dimension. No two have one amount, so every program must rank them alike.
func writeSales(t table, n int) {
	random := seeded("sales")
	pick := func(d dimension) int { return 1 + random.IntN(d.rows(n)) }
	t.rowf("sale,customer,product,store,channel,amount")
	for i, amount := range random.Perm(n) {
		t.rowf("%d,%d,%d,%d,%d,%s", i+1, pick(customers), pick(products), pick(stores), pick(channels), strconv.FormatFloat(float64(amount)/1e5, 'f', -1, 64))
	}
}
