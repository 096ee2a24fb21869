//go:build cuda

package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/spec"
)

type edgeColumn struct {
	name, declared string
	values         []string
}

// edgeColumns have the values at which 64 bits, a float's rounding or a comparison's rules give way.
var edgeColumns = []edgeColumn{
	{"i", "int64", []string{"0", "1", "-1", "2", "7", "-7", "9007199254740992", "9007199254740993", "9223372036854775807", "-9223372036854775808"}},
	{"d", "decimal(38,2)", []string{"0.00", "0.10", "-2.50", "7.00", "92233720368547758.07", "100000000000000000000.00"}},
	{"f", "float64", []string{"0.0", "-0.0", "0.1", "-2.5", "7.0", "9007199254740992.0", "1e308", "NaN", "inf"}},
	{"n", "", []string{"0", "1", "0.1", "07", "-2.5", "1e-30", "1e30", "0.30000000000000004"}},
	{"s", "text", []string{"", "a", "ab", "b", "é", "a long text that differs at 1", "a long text that differs at 2"}},
	{"c", "", []string{"", "a", "b", "7", "10", "2024-01-02", "2024-01-02T00:00:00", "2024-01-02T00:00:00Z"}},
	{"t", "timestamp(ns)", []string{"1969-12-31T23:59:59.999999999", "1970-01-01T00:00:00", "2024-01-02T00:00:00", "2024-01-02T00:00:00.5"}},
}

func drawOneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

func drawNumber(t *rapid.T, depth int) string {
	if depth == 0 {
		return drawOneOf(t, "left.i", "right.i", "left.d", "right.d", "left.f", "right.f", "left.n::decimal(38,2)", "(right.n + 0)", "2", "0.1", "null")
	}
	next := func() string { return drawNumber(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) }
	switch form := drawOneOf(t, "+", "-", "*", "/", "//", "%", "abs", "sqrt", "floor", "coalesce", "least", "case"); form {
	case "abs", "sqrt", "floor":
		return fmt.Sprintf("%s(%s - right.i)", form, next())
	case "coalesce", "least":
		return fmt.Sprintf("%s(%s, %s)", form, next(), next())
	case "case":
		return fmt.Sprintf("case when %s then %s when %s then %s end", drawCondition(t, depth-1), next(), drawCondition(t, 0), next())
	default:
		return fmt.Sprintf("(%s %s %s)", next(), form, next())
	}
}

func drawCondition(t *rapid.T, depth int) string {
	comparison := drawOneOf(t, "<", "<=", "=", "<>", ">=", ">", "is distinct from")
	forms := []string{"numbers", "numbers", "columns", "null", "and", "or", "not", "like"}
	switch form := drawOneOf(t, forms[:min(len(forms), 3+5*depth)]...); form {
	case "numbers":
		return fmt.Sprintf("%s %s %s", drawNumber(t, depth), comparison, drawNumber(t, 0))
	case "columns":
		name := drawOneOf(t, "s", "c", "t", "n")
		return fmt.Sprintf("left.%s %s right.%s", name, comparison, name)
	case "null":
		return drawNumber(t, depth) + " is null"
	case "not":
		return fmt.Sprintf("not (%s)", drawCondition(t, depth-1))
	case "like":
		return "left.s like right.s"
	default:
		return fmt.Sprintf("((%s) %s (%s))", drawCondition(t, depth-1), form, drawCondition(t, depth-1))
	}
}

func drawEdges(t *rapid.T, side string) (content string, types []string) {
	rows := make([]string, 1+rapid.SampledFrom([]int{1, 2, 3, 9, 50}).Draw(t, "rows"))
	for _, c := range edgeColumns {
		rows[0], types = rows[0]+c.name+",", append(types, c.declared)
		usable := c.values[:rapid.IntRange(1, len(c.values)).Draw(t, "values")]
		for i := range rows[1:] {
			if rapid.IntRange(0, 7).Draw(t, "null") < 7 {
				rows[1+i] += `"` + drawOneOf(t, usable...) + `"`
			}
			rows[1+i] += ","
		}
	}
	for i := range rows {
		rows[i] += side + fmt.Sprint(i)
	}
	return strings.Join(rows, "\n"), types
}

// agreesWithTheCPU checks a join's rows on the GPU, or that it fails there as it does on the CPU.
// The CPU can be the oracle since other tests hold it to a model and to DuckDB.
func agreesWithTheCPU(t failer, settings spec.Settings, kind spec.JoinKind, where string, inputs func() (left, right *spec.Scan)) {
	t.Helper()
	var rows [2]string
	var errs [2]error
	for i, device := range []spec.Device{spec.CPU, spec.GPU} {
		join := &spec.Join{Kind: kind, Where: spec.Expression{Text: where}, Algorithm: spec.LoopJoin}
		join.Left, join.Right = inputs()
		settings.Device = device
		rows[i], _, errs[i] = tryEncode(settings, join, spec.Write{})
	}
	if (errs[0] == nil) != (errs[1] == nil) {
		t.Fatalf("%s: the CPU gives %v, and the GPU %v", where, errs[0], errs[1])
	}
	if errs[0] == nil {
		equal(t, where, rows[1], rows[0])
	}
}

func TestConditionsOnTheGPUGiveTheCPUsRowsAndFailWhereItDoes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		left, types := drawEdges(t, "l")
		right, _ := drawEdges(t, "r")
		settings := drawSettings(t)
		settings.ForceSpills = false
		for range 10 {
			agreesWithTheCPU(t, settings, rapid.SampledFrom(kinds).Draw(t, "kind"), drawCondition(t, 3), func() (_, _ *spec.Scan) {
				return typed(left, types...), typed(right, types...)
			})
		}
	})
}
