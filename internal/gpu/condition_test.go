//go:build cuda

package gpu

import (
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/spec"
)

// edges are the values at which 64 bits, a float's rounding or a comparison's rules give way. Each column also gets a null.
var edges = map[string][]string{
	"int64":         {"0", "1", "-1", "2", "-7", "9007199254740993", "9223372036854775807", "-9223372036854775808"},
	"decimal(38,2)": {"0.00", "0.10", "-2.50", "7.00", "92233720368547758.07", "100000000000000000000.00"},
	"float64":       {"-0.0", "0.1", "-2.5", "1.0", "9007199254740992.0", "1e308", "NaN", "inf"},
	"text":          {"", "a", "ab", "é", "a long text that differs at 1", "a long text that differs at 2"},
	"timestamp(ns)": {"1969-12-31T23:59:59.999999999", "1970-01-01T00:00:00", "1970-01-01T00:00:00.5"},
	"untyped":       {"", "a", "b", "7", "07.0", "10", "1e30", "2024-01-02", "2024-01-02T00:00:00", "2024-01-02T00:00:00Z"},
}

func edgeValues(t *testing.T, typeName string) *column.Vector {
	var b column.Builder
	b.Start(column.Of(column.Text), len(edges[typeName])+1)
	for i, text := range edges[typeName] {
		b.SetBytes(i, []byte(text))
	}
	b.SetBytes(len(edges[typeName]), nil)
	if b.SetNull(len(edges[typeName])); typeName == "untyped" {
		return b.Finish()
	}
	to, err := column.ParseType(typeName)
	must(t, err)
	v, err := (&column.Caster{To: to}).Cast(b.Finish())
	must(t, err)
	return v
}

// judgePairs tries a condition on a and b for each pair of edges by itself. What the device settles must be what the CPU
// says, and so the device must not settle a pair on which the CPU fails.
func judgePairs(t *testing.T, device *cuda.Device, sql string, types ...string) {
	a, b := edgeValues(t, types[0]), edgeValues(t, types[1])
	parts, err := expr.BindCondition(spec.Expression{Text: sql}, func(_, name string) (int, column.Field, error) {
		position := int(name[0] - 'a')
		return position, column.Field{Name: name, Type: [2]*column.Vector{a, b}[position].Type}, nil
	}, 1)
	must(t, err)
	twin, program := expr.All(parts).Evaluator([]int{0, 1}), expr.Compile(expr.All(parts), func(position int) int { return position })
	table, decided := &JoinTable{device: device, table: keyTable{keys: cuda.Array[column.View]{Len: b.Len}}}, 0
	condition, err := table.NewCondition(t.Context(), program, [2][]int{{0}, {1}}, func(int, int) *column.Batch {
		return &column.Batch{Len: b.Len, Columns: []*column.Vector{b}}
	})
	must(t, err)
	defer condition.Release()
	must(t, device.Do(func(q *cuda.Queue) error {
		members := make([]uint32, b.Len)
		for i := range members {
			members[i] = uint32(i)
		}
		table.starts, table.members = cuda.Upload(q, []uint32{0, uint32(b.Len)}), cuda.Upload(q, members)
		all, err := table.count(q, cuda.Upload(q, make([]uint32, a.Len)), false)
		must(t, err)
		writer, w := newOperandWriter(program.Operands[ProbeInput], []int{0}), all.window(q, 1)
		operands := writer.array(q, a.Len)
		writer.write(q, operands, 0, &column.Batch{Len: a.Len, Columns: []*column.Vector{a}})
		for pair := range all.total {
			i, j := pair/b.Len, pair%b.Len
			kept, settled, err := w.try(q, pair, 1, condition, operands)
			must(t, err)
			want, err := twin.Select(nil, &column.Batch{Len: 1, Columns: []*column.Vector{a.Slice(i, i+1), b.Slice(j, j+1)}})
			if settled && (err != nil || kept != len(want)) || !settled && kept == 0 {
				t.Errorf("%s on %v, values %d and %d: the GPU keeps %d, and the CPU %d with error %v", sql, types, i, j, kept, len(want), err)
			}
			if settled && !a.IsNull(i) && !b.IsNull(j) {
				decided++
			}
		}
		return nil
	}))
	if decided < a.Len*b.Len/8 {
		t.Errorf("%s on %v: the GPU settles only %d pairs", sql, types, decided)
	}
}

func TestEveryStepAgreesWithTheCPUAtTheEdges(t *testing.T) {
	t.Parallel()
	device := deviceFor(t, 0)
	for name := range edges {
		for _, sql := range []string{"a < b", "a = b", "not (a >= b)"} {
			judgePairs(t, device, sql, name, name)
		}
	}
	const i, d, f = "int64", "decimal(38,2)", "float64"
	for _, types := range [][]string{{i, i}, {i, d}, {d, d}, {f, f}, {i, f}, {f, d}} {
		for _, sql := range []string{
			"a <= b", "a + b > 0", "a - b > 0", "a * b > 1", "a * b = a", "a / b < -2.5", "a // b = -2 or a // b = 0", "a % b < 0", "a % b = a",
			"sqrt(abs(a - b)) > 1", "b = 0 or a / b > 1", "a / b > 1 and b <> 0", "(a + b) is null", "least(a, b) = a",
			"case when a / b > 1 then a when a < b then b end > 0",
		} {
			judgePairs(t, device, sql, types...)
		}
	}
}
