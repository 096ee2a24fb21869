package tenon_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon"
)

func collected(t *testing.T, text string, options tenon.ReadOptions) *tenon.Table {
	return must(new(tenon.DB).ScanReader(strings.NewReader(text), options).Collect(t.Context()))
}

const german = "p;d\n2,5;01/02/2024\n1.500;03/02/2024\n"

var germanOptions = tenon.ReadOptions{DecimalComma: new(true), DateFormat: "DD/MM/YYYY"}

func TestATableKeepsItsSpellings(t *testing.T) {
	table := collected(t, german, germanOptions)
	same(t, "floats", fmt.Sprint(must(tenon.Values[float64](table, "p"))), "[2.5 1500]")
	same(t, "ratios", fmt.Sprint(must(tenon.Values[*big.Rat](table, "p"))), "[5/2 1500/1]")
	same(t, "cells", fmt.Sprint(must(tenon.Values[string](table, "p"))), "[2,5 1.500]")
	row := must(tenon.ToStructs[struct {
		P float64
		D time.Time
	}](table))[1]
	same(t, "struct", fmt.Sprint(row.P, row.D.Format(" Jan 2")), "1500 Feb 3")

	lists := must(new(tenon.DB).From(table).Group(tenon.GroupOptions{Agg: tenon.SQL("list(p) as l")}).Collect(t.Context()))
	same(t, "lists", fmt.Sprint(must(tenon.Values[[]float64](lists, "l"))), "[[2.5 1500]]")

	probes := must(tenon.NewTable(column("p", []int{2, 3, 1501})))
	same(t, "bounds", fmt.Sprint(must(table.LowerBound(t.Context(), probes, tenon.SortKey{Column: "p"}))), "[0 1 2]")

	failsWith(t, errorOf(tenon.Values[float64](collected(t, "p;d\n1.500;x\n", tenon.ReadOptions{}), "p")), "may be 1.500 or 1500")
}

func TestASpellingIsNotLostInSilence(t *testing.T) {
	table := collected(t, german, germanOptions)
	const refusal = `row 2: column "p": "1.500" would lose its column's spelling`
	failsWith(t, errorOf(table.Pack()), refusal)
	failsWith(t, errorOf(table.Arrow()), refusal)
	plain := collected(t, "p,d\n1.5,x\n", tenon.ReadOptions{})
	failsWith(t, errorOf(new(tenon.DB).FromBatches(func(yield func(*tenon.Table, error) bool) {
		_ = yield(plain, nil) && yield(table, nil)
	}).Collect(t.Context())), refusal)

	unpacked := must(tenon.Unpack(must(collected(t, "p;d\n2,5;01/02/2024\n", germanOptions).Pack())))
	same(t, "floats", fmt.Sprint(must(tenon.Values[float64](unpacked, "p"))), "[2.5]")
	failsWith(t, errorOf(tenon.Values[time.Time](unpacked, "d")), "may be 2024-02-01 or 2024-01-02")
}

func TestACollectedTableKnowsItsMissingValues(t *testing.T) {
	table := collected(t, "n,land\n"+strings.Repeat("$5,1\n", 5000)+"NA,NA\n$7,DE\n", tenon.ReadOptions{})
	amounts := must(tenon.Values[*int](table, "n"))
	same(t, "the last amounts", fmt.Sprint(amounts[5000], *amounts[5001]), "<nil> 7")
	counts := must(new(tenon.DB).From(table).Group(tenon.GroupOptions{Agg: tenon.SQL("count(n) || ' ' || count(land) as c")}).Collect(t.Context()))
	same(t, "counts", must(tenon.Values[string](counts, "c"))[0], "5001 5002")
}

func TestAFloatParameterIsItsLiteral(t *testing.T) {
	prices := new(tenon.DB).From(collected(t, "p\n19.90\n0.00000001\n", tenon.ReadOptions{Types: map[string]string{"p": "decimal(12,8)"}}))
	for _, c := range []struct {
		literal string
		value   any
	}{{"19.9", 19.9}, {"19.9", float32(19.9)}, {"0.00000001", 1e-8}, {"-0.1", -0.1}, {"2.0", 2.0}, {"1e30", 1e30}} {
		const columns = "(p > ?) || (p = ?) || (p * ?) as r"
		got := must(prices.Select(columns, c.value, c.value, c.value).Collect(t.Context()))
		want := must(prices.Select(strings.ReplaceAll(columns, "?", c.literal)).Collect(t.Context()))
		same(t, c.literal, fmt.Sprint(must(tenon.Values[string](got, "r"))), fmt.Sprint(must(tenon.Values[string](want, "r"))))
	}
}
