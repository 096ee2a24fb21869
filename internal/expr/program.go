package expr

import (
	"slices"

	"github.com/tenon/tenon/internal/expr/eval"
)

// A Program is a condition on pairs of rows as steps for a stack machine, which a GPU can run. It does only the work that
// needs both rows, and only the usual cases of that. So besides true, false and null it may answer that it does not know,
// and an Evaluator then decides: any error, and any number beyond 64 bits, is thus left to the one definition there is.
type Program struct {
	Steps []Step
	// Operands are the largest parts that read only one input's columns, by that input, and last those that read none.
	Operands [3][]Operand
	// Unknown are the parts that no step does.
	Unknown []*Expr
}

// Constants is the position in Operands of those that read no column.
const Constants = 2

// Step is as condition.h has it.
type Step struct {
	Op       Op
	Argument uint32
}

// Op is what a step does. Each takes its inputs off the stack, the last on top, and pushes its result.
type Op uint32

// The operations, in condition.h's order.
const (
	opLoad Op = iota // plus a position in Operands: the one there that is numbered Argument
	_
	_
	opUnknown
	opToFloat
	opAbsolute
	opSquareRoot
	opNot
	opIsNull
	opAdd
	opSubtract
	opMultiply
	opDivide
	opQuotient
	opRemainder
	opCompare // Argument is the Outcomes
	opConnect // Argument is the truth value that decides: 0 for and, 1 for or
	opChoose  // otherwise, condition, result
)

// stackDepth is the size of condition.h's stack.
const stackDepth = 12

// maxSteps bounds a program, in which a part that is used twice has its steps twice.
const maxSteps = 10_000

// calculations has the steps for functions of numbers. Of those of floats, only the square root rounds alike on every device.
var calculations = map[string]Op{
	"+": opAdd, "-": opSubtract, "*": opMultiply, "unary -": opMultiply, "unary +": opMultiply, "/": opDivide, "//": opQuotient, "%": opRemainder,
	"abs": opAbsolute, "sqrt": opSquareRoot, toFloat: opToFloat,
}

// stepOf returns the step that does what a node does, or the zero Step.
func stepOf(e *Expr) Step {
	switch k := e.op.kind; {
	case k == compareOp:
		return Step{opCompare, uint32(e.op.detail.(comparing).outcomes)}
	case k == andOp || k == orOp:
		return Step{opConnect, uint32(eval.Bit(k == orOp))}
	case k == notOp:
		return Step{Op: opNot}
	case k == isNullOp:
		return Step{Op: opIsNull}
	case k == caseOp || k == notDistinctOp:
		return Step{Op: opChoose}
	case (k == callOp || k == convertOp) && e.class.IsNumber():
		return Step{Op: calculations[e.op.name]}
	}
	return Step{}
}

// Compile returns a condition's program. inputOf says to which input, 0 or 1, a column belongs.
func Compile(condition *Expr, inputOf func(id int) int) *Program {
	c := compiler{inputOf: inputOf}
	c.push(condition, 0)
	return &c.Program
}

// Decides reports whether the program can settle any pair at all.
func (p *Program) Decides() bool {
	var known []bool // for each value on the stack, whether it ever is
	for _, step := range p.Steps {
		switch top := len(known) - 1; {
		case step.Op <= opUnknown:
			known = append(known, step.Op != opUnknown)
		case step.Op == opChoose:
			known = append(known[:top-2], known[top-1] && (known[top] || known[top-2]))
		case step.Op == opConnect: // the first may decide alone
			known = known[:top]
		case step.Op >= opAdd:
			known = append(known[:top-1], known[top-1] && known[top])
		}
	}
	return known[0]
}

type compiler struct {
	Program
	inputOf func(id int) int
}

// source returns the place in Operands of an expression that does not read both inputs.
func (c *compiler) source(e *Expr) (source int, ok bool) {
	if len(e.columns) == 0 {
		return Constants, true
	}
	source = c.inputOf(e.columns[0])
	return source, !slices.ContainsFunc(e.columns, func(id int) bool { return c.inputOf(id) != source })
}

func (c *compiler) isOperand(e *Expr) bool {
	_, ok := c.source(e)
	return ok
}

func (c *compiler) load(operand Operand) {
	source, _ := c.source(operand.expr)
	number := slices.IndexFunc(c.Operands[source], func(o Operand) bool { return Same(o.expr, operand.expr) && o.cells == operand.cells })
	if number < 0 {
		number, c.Operands[source] = len(c.Operands[source]), append(c.Operands[source], operand)
	}
	c.Steps = append(c.Steps, Step{opLoad + Op(source), uint32(number)})
}

// push adds the steps that put e's value on a stack that has depth values already, and has room for it.
func (c *compiler) push(e *Expr, depth int) {
	const mostInputs = 3 // that are on the stack at once
	step, inputs := stepOf(e.unchecked()), e.unchecked().args
	comparison, _ := e.Comparison()
	switch {
	case c.isOperand(e):
		c.load(Operand{expr: e})
	case step.Op == 0, depth+mostInputs > stackDepth, len(c.Steps) > maxSteps, step.Op == opCompare && !c.compares(comparison):
		c.Steps, c.Unknown = append(c.Steps, Step{Op: opUnknown}), append(c.Unknown, e)
	case step.Op == opCompare && ordersCells(comparison):
		c.load(Operand{inputs[0], true})
		c.load(Operand{inputs[1], true})
		c.Steps = append(c.Steps, step)
	case step.Op == opChoose:
		c.push(inputs[len(inputs)-1], depth)
		for i := len(inputs) - 3; i >= 0; i -= 2 {
			c.push(inputs[i], depth+1)
			c.push(inputs[i+1], depth+2)
			c.Steps = append(c.Steps, step)
		}
	default:
		c.push(inputs[0], depth)
		if step.Op < opAdd {
			c.Steps = append(c.Steps, step)
		}
		for _, input := range inputs[1:] {
			c.push(input, depth+1)
			c.Steps = append(c.Steps, step)
		}
	}
}

func ordersCells(c Comparison) bool { return c.isOrdered() && c.byCells() }

// compares reports whether a step can make a comparison. Cells must be parsed beforehand, so they must be operands.
func (c *compiler) compares(comparison Comparison) bool {
	sides := comparison.Sides
	return sides[0].class != eval.IntervalClass && (!ordersCells(comparison) || c.isOperand(sides[0]) && c.isOperand(sides[1]))
}
