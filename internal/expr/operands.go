package expr

import (
	"math"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

// Operand is a part of a Program that is worked out beforehand, once for each row.
type Operand struct {
	expr *Expr
	// cells says that each text is taken as a number or a time if it is one, as eval.OrderCells does.
	cells bool
}

// Value is what a Program works on, as condition.h has it.
type Value struct {
	Bits  int64 // an exact number's digits, a float's bits, a time's seconds, or where a text starts
	Extra int32 // an exact number's places, a time's nanoseconds, or a text's length
	Tag   Tag
}

// Tag says what a Value is. True and false are the exact numbers 1 and 0.
type Tag uint32

// The tags, in condition.h's order.
const (
	tagUnknown Tag = iota
	tagNull
	tagExact
	tagFloat
	tagLocalTime
	tagZonedTime
	TagText
)

// OperandEvaluator works out an operand for one goroutine.
type OperandEvaluator struct {
	Operand
	*worker
	run eval.Func
}

// Evaluator returns an evaluator for batches whose columns have the IDs in layout.
func (o Operand) Evaluator(layout []int) *OperandEvaluator {
	w := newWorker(layout, o.expr)
	return &OperandEvaluator{o, w, w.start(o.expr)}
}

// Evaluate sets a value for each row. It appends the bytes of texts to text, which it returns.
//
// If a row fails, all are unknown: the condition may never reach that row, and only an Evaluator can tell.
func (v *OperandEvaluator) Evaluate(values []Value, text []byte, batch *column.Batch) []byte {
	v.begin(batch)
	results, err := v.run(nil)
	if err != nil {
		clear(values[:batch.Len])
		return text
	}
	for i := range batch.Len {
		switch class := v.expr.class; {
		case class == eval.NullClass || results.IsNull(i):
			values[i] = Value{Tag: tagNull}
		case class == eval.BoolClass:
			values[i] = Value{Bits: int64(results.Data[i]), Tag: tagExact}
		case class == eval.ExactClass:
			values[i] = exactValue(eval.ExactAt(results, i))
		case class == eval.FloatClass:
			values[i] = Value{Bits: int64(math.Float64bits(column.Values[float64](results)[i])), Tag: tagFloat}
		case class == eval.DateTimeClass:
			values[i] = dateTimeValue(column.Values[column.DateTime](results)[i])
		case class == eval.TextClass:
			if values[i] = v.textValue(results.Bytes(i)); values[i].Tag == TagText {
				values[i].Bits, text = int64(len(text)), append(text, results.Bytes(i)...)
			}
		default:
			values[i] = Value{Tag: tagUnknown}
		}
	}
	return text
}

func (v *OperandEvaluator) textValue(text []byte) Value {
	if v.cells {
		if len(text) == 0 {
			return Value{Tag: tagNull}
		}
		if x, ok := v.Parse(text); ok {
			return exactValue(x)
		}
		if m, ok := column.ParseDateTime(text); ok {
			return dateTimeValue(m)
		}
	}
	return Value{Extra: int32(len(text)), Tag: TagText}
}

func exactValue(x eval.Exact) Value {
	if !x.IsSmall() {
		return Value{Tag: tagUnknown}
	}
	return Value{x.Digits, x.Places, tagExact}
}

func dateTimeValue(m column.DateTime) Value {
	if m.Zoned {
		return Value{m.Seconds, m.Nanos, tagZonedTime}
	}
	return Value{m.Seconds, m.Nanos, tagLocalTime}
}
