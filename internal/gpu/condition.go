package gpu

import (
	"context"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/expr"
)

// The inputs of a join's program.
const (
	ProbeInput = iota
	BuildInput
)

// Condition is a join's program, which stays on the device until Release, as do its operands for every build row.
type Condition struct {
	program          *expr.Program
	probeLayout      []int
	kept             cuda.Kept
	steps            cuda.Array[expr.Step]
	build, constants cuda.Array[expr.Value]
}

// NewCondition loads a program. layouts has, for each input, the position that the program knows each of its columns by.
// build returns those columns for some of the table's rows.
func (t *JoinTable) NewCondition(
	ctx context.Context, program *expr.Program, layouts [2][]int, build func(from, to int) *column.Batch,
) (*Condition, error) {
	c := &Condition{program: program, probeLayout: layouts[ProbeInput]}
	err := t.device.Do(func(q *cuda.Queue) error {
		const runRows = 16 << 10
		rows, writer := t.table.keys.Len, newOperandWriter(program.Operands[BuildInput], layouts[BuildInput])
		constants := newOperandWriter(program.Operands[expr.Constants], nil)
		c.steps, c.build, c.constants = cuda.Upload(q, program.Steps), writer.array(q, rows), constants.array(q, 1)
		q.Keep(&c.kept, c.steps, c.build, c.constants, constants.write(q, c.constants, 0, &column.Batch{Len: 1}))
		for from := 0; from < rows && c.build.Len > 0 && ctx.Err() == nil && !q.Failed(); from += runRows {
			q.Keep(&c.kept, writer.write(q, c.build, from, build(from, min(from+runRows, rows))))
		}
		return ctx.Err()
	})
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// Release frees the condition.
func (c *Condition) Release() { c.kept.Release() }

// operandWriter works out an input's operands and copies them to the device, as condition.h lays them out. It serves one goroutine.
type operandWriter struct {
	evaluators []*expr.OperandEvaluator
	values     []expr.Value
	text       []byte
}

func newOperandWriter(operands []expr.Operand, layout []int) *operandWriter {
	w := new(operandWriter)
	for _, operand := range operands {
		w.evaluators = append(w.evaluators, operand.Evaluator(layout))
	}
	return w
}

// array returns room for the operands of an input with the given rows.
func (w *operandWriter) array(q *cuda.Queue, rows int) cuda.Array[expr.Value] {
	return cuda.Make[expr.Value](q, rows*len(w.evaluators))
}

// write sets the operands of the rows from the given one on, and returns the new array that their texts point into.
func (w *operandWriter) write(q *cuda.Queue, dst cuda.Array[expr.Value], from int, batch *column.Batch) (text cuda.Array[byte]) {
	w.values, w.text = column.Resize(w.values, batch.Len*len(w.evaluators)), w.text[:0]
	for i, evaluator := range w.evaluators {
		w.text = evaluator.Evaluate(w.values[i*batch.Len:], w.text, batch)
	}
	if len(w.text) > 0 {
		text = cuda.Upload(q, w.text)
		for i := range w.values {
			if value := &w.values[i]; value.Tag == expr.TagText {
				value.Bits += int64(text.Address)
			}
		}
	}
	for i := range w.evaluators {
		rows := dst.Len / len(w.evaluators)
		cuda.Write(q, dst.Slice(i*rows+from, dst.Len), w.values[i*batch.Len:][:batch.Len])
	}
	return text
}
