package expr

import "slices"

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

// form is how a step would make an expression from others.
type form struct {
	Step
	inputs []*Expr
}

// formed records that the step op does what e does, unless op is 0, and returns e.
func (e *Expr) formed(op Op, argument byte, inputs ...*Expr) *Expr {
	if op != 0 {
		e.form = &form{Step{op, uint32(argument)}, slices.Clone(inputs)}
	}
	return e
}

// Compile returns a condition's program. inputOf says to which input, 0 or 1, the column at a position belongs.
func Compile(condition *Expr, inputOf func(position int) int) *Program {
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
	inputOf func(position int) int
}

// source returns the place in Operands of an expression that does not read both inputs.
func (c *compiler) source(e *Expr) (source int, ok bool) {
	if len(e.columns) == 0 {
		return Constants, true
	}
	source = c.inputOf(e.columns[0])
	return source, !slices.ContainsFunc(e.columns, func(position int) bool { return c.inputOf(position) != source })
}

func (c *compiler) isOperand(e *Expr) bool {
	_, ok := c.source(e)
	return ok
}

func (c *compiler) load(operand Operand) {
	source, _ := c.source(operand.expr)
	number := slices.Index(c.Operands[source], operand)
	if number < 0 {
		number, c.Operands[source] = len(c.Operands[source]), append(c.Operands[source], operand)
	}
	c.Steps = append(c.Steps, Step{opLoad + Op(source), uint32(number)})
}

// push adds the steps that put e's value on a stack that has depth values already, and has room for it.
func (c *compiler) push(e *Expr, depth int) {
	const mostInputs = 3 // that are on the stack at once
	f := e.form
	switch {
	case c.isOperand(e):
		c.load(Operand{expr: e})
	case f == nil, depth+mostInputs > stackDepth, f.Op == opCompare && !c.compares(e.comparison):
		c.Steps, c.Unknown = append(c.Steps, Step{Op: opUnknown}), append(c.Unknown, e)
	case f.Op == opCompare && ordersCells(e.comparison):
		c.load(Operand{f.inputs[0], true})
		c.load(Operand{f.inputs[1], true})
		c.Steps = append(c.Steps, f.Step)
	case f.Op == opChoose:
		c.push(f.inputs[len(f.inputs)-1], depth)
		for i := len(f.inputs) - 3; i >= 0; i -= 2 {
			c.push(f.inputs[i], depth+1)
			c.push(f.inputs[i+1], depth+2)
			c.Steps = append(c.Steps, f.Step)
		}
	default:
		c.push(f.inputs[0], depth)
		if f.Op < opAdd {
			c.Steps = append(c.Steps, f.Step)
		}
		for _, input := range f.inputs[1:] {
			c.push(input, depth+1)
			c.Steps = append(c.Steps, f.Step)
		}
	}
}

func ordersCells(c *Comparison) bool {
	return c.Outcomes != Equal && c.Outcomes != Less|Greater && judgesCells(c.Sides)
}

// compares reports whether a step can make a comparison. Cells must be parsed beforehand, so they must be operands.
func (c *compiler) compares(comparison *Comparison) bool {
	sides := comparison.Sides
	return sides[0].class != intervalClass && (!ordersCells(comparison) || c.isOperand(sides[0]) && c.isOperand(sides[1]))
}
