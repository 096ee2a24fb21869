package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tables returns the writer of each table. Each takes the rows of the largest.
func tables() map[string]func(table, int) {
	return map[string]func(table, int){
		"x":               func(t table, n int) { writeWide(t, "x", n, n, nil) },
		"later":           writeLater,
		"tiny":            func(t table, n int) { writeWide(t, "x", n, 1000, nil) },
		"big":             func(t table, n int) { writeWide(t, "big", n, n, nil) },
		"points":          writePoints,
		"intervals":       writeIntervals,
		"trades":          func(t table, n int) { writeTicks(t, n, "symbol,traded,size") },
		"quotes":          func(t table, n int) { writeTicks(t, n, "symbol,quoted,price") },
		"lefts":           func(t table, n int) { writeLabelled(t, n/500, "a") },
		"rights":          func(t table, n int) { writeLabelled(t, n/2000, "b") },
		"matrix":          writeMatrix,
		"wide":            writeManyColumns,
		"letters":         func(t table, n int) { writeLongCells(t, n, "text", true) },
		"replies":         func(t table, n int) { writeLongCells(t, n, "reply", false) },
		"groups":          writeGroups,
		"sweep":           writeSweep,
		"sales":           writeSales,
		"customers":       customers.write,
		"products":        products.write,
		"stores":          stores.write,
		"channels":        channels.write,
		"medium":          writeMedium,
		"events":          func(t table, n int) { writeEvents(t, n, textKey, 0) },
		"accounts":        func(t table, n int) { writeAccounts(t, n, textKey, 0) },
		"sparse_events":   func(t table, n int) { writeEvents(t, n, sparseKey, 0.05) },
		"sparse_accounts": func(t table, n int) { writeAccounts(t, n, sparseKey, 0.01) },
	}
}

// keys returns the n values of a key column on one side, by db-benchmark's recipe: of a shuffle of 1 to 1.1n, nine
// tenths of n are on both sides, and a tenth on each side alone.
func keys(name string, n int, left bool) []int {
	n = max(n, 10)
	all := seeded(name).Perm(n + n/10)
	for i := range all {
		all[i]++
	}
	if left {
		return all[:n]
	}
	return slices.Concat(all[:n-n/10], all[n:])
}

// spread returns rows values in random order, among which is each of values.
func spread(random *rand.Rand, values []int, rows int) []int {
	for distinct := len(values); len(values) < rows; {
		values = append(values, values[random.IntN(distinct)])
	}
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

func measurement(random *rand.Rand) string {
	return strconv.FormatFloat(float64(random.IntN(100e6))/1e6, 'f', -1, 64)
}

// writeWide writes the first rows of x or of big. edit, if not nil, may change a row's key and measurement, or leave it out.
func writeWide(t table, name string, n, rows int, edit func(id *int, v *string) (kept bool)) {
	random, left := seeded(name), name == "x"
	id1, id2 := spread(random, keys("id1", n/1e6, left), n), spread(random, keys("id2", n/1e3, left), n)
	id3 := spread(random, keys("id3", n, left), n)
	t.rowf("id1,id2,id3,id4,id5,id6,%s", map[bool]string{true: "v1", false: "v2"}[left])
	for i := range min(rows, n) {
		if v := measurement(random); edit == nil || edit(&id3[i], &v) {
			t.rowf("%d,%d,%d,id%[1]d,id%d,id%d,%s", id1[i], id2[i], id3[i], v)
		}
	}
}

func writeMedium(t table, n int) {
	random, id2 := seeded("medium"), keys("id2", n/1e3, false)
	id1, id2 := spread(random, keys("id1", n/1e6, false), len(id2)), spread(random, id2, len(id2))
	t.rowf("id1,id2,id4,id5,v2")
	for i := range id2 {
		t.rowf("%d,%d,id%[1]d,id%d,%s", id1[i], id2[i], measurement(random))
	}
}

func scramble(account int) uint64 {
	x := uint64(account+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

func textKey(account int) string {
	return fmt.Sprintf("account-%016x@%s.example", scramble(account), words[account%len(words)])
}

func sparseKey(account int) string { return strconv.FormatInt(int64(scramble(account)), 10) }

var words = strings.Fields("order parcel refund late invoice paid door north urgent gift returned damaged address call morning depot")

// remark returns free text. A third of them hold a comma, a quote or a line break, and so are quoted.
func remark(random *rand.Rand) string {
	text := make([]string, 2+random.IntN(5))
	for i := range text {
		text[i] = words[random.IntN(len(words))]
	}
	switch random.IntN(9) {
	case 0:
		text[0] += ","
	case 1:
		text[0] += "\n"
	case 2:
		text[1] = `""` + text[1] + `""`
	default:
		return strings.Join(text, " ")
	}
	return `"` + strings.Join(text, " ") + `"`
}

func orNull(random *rand.Rand, share float64, key string) string {
	if random.Float64() < share {
		return ""
	}
	return key
}

// writeEvents writes n/2 rows whose keys follow a power law: the hundredth of accounts that is most used has over a
// fifth of the rows. One row in ten has an account that does not exist.
func writeEvents(t table, n int, key func(int) string, nulls float64) {
	random, accounts := seeded("events"), n/10*9/10
	t.rowf("event,account,amount,remark")
	for i := range n / 2 {
		account := int(math.Pow(random.Float64(), 3) * float64(accounts))
		if random.IntN(10) == 0 {
			account += accounts
		}
		t.rowf("%d,%s,%d.%02d,%s", i+1, orNull(random, nulls, key(account)), random.IntN(1000), random.IntN(100), remark(random))
	}
}

// writeAccounts writes n/10 rows, of which a tenth repeat the key of another.
func writeAccounts(t table, n int, key func(int) string, nulls float64) {
	random := seeded("accounts")
	t.rowf("account,region,score,address")
	for _, account := range spread(random, random.Perm(n/10*9/10), n/10) {
		t.rowf("%s,%s,%d,%s", orNull(random, nulls, key(account)), words[random.IntN(len(words))], random.IntN(10000), remark(random))
	}
}

// writePoints writes n/5 points, spread over a line of 10n.
func writePoints(t table, n int) {
	random := seeded("points")
	t.rowf("event,point,weight")
	for i := range n / 5 {
		t.rowf("%d,%d,%s", i+1, random.IntN(10*n), measurement(random))
	}
}

// writeIntervals writes n/50 intervals at random, which overlap by chance and hold each point once on average.
func writeIntervals(t table, n int) {
	random := seeded("intervals")
	t.rowf("low,high,label")
	for range n / 50 {
		low := random.IntN(10 * n)
		t.rowf("%d,%d,%s", low, low+random.IntN(1000), words[random.IntN(len(words))])
	}
}

// writeTicks writes n/5 rows of 500 symbols in no order. No two have one time, so every program must pick the same row.
func writeTicks(t table, n int, header string) {
	random, start := seeded(header), time.Date(2024, 1, 2, 9, 0, 0, 0, time.UTC)
	t.rowf("%s", header)
	for _, tick := range random.Perm(n / 5) {
		at := start.Add(time.Duration(10_000*tick+random.IntN(10_000)) * time.Microsecond)
		t.rowf("S%03d,%s,%s", random.IntN(500), at.Format("2006-01-02 15:04:05.000000"), measurement(random))
	}
}

func writeLabelled(t table, rows int, name string) {
	random := seeded(name)
	t.rowf("%s,%[1]s_label", name)
	for i := range rows {
		t.rowf("%d,%s-%d", random.IntN(1_000_000), words[random.IntN(len(words))], i)
	}
}

// writeMatrix writes a name and 999 numbers of up to six digits in each row.
func writeMatrix(t table, n int) {
	random, cells := seeded("matrix"), make([]string, 1000)
	for c := range cells {
		cells[c] = "c" + strconv.Itoa(c)
	}
	cells[0] = "id"
	t.rowf("%s", strings.Join(cells, ","))
	for row := range n / 500 {
		for c := range cells {
			cells[c] = strconv.Itoa(random.IntN(1e6))
		}
		cells[0] = "r" + strconv.Itoa(row)
		t.rowf("%s", strings.Join(cells, ","))
	}
}
