// Package function defines the functions of expressions, each in one entry: its usage, its types, its kernel and its line of the manual.
package function

import (
	"math"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// Function is a function of one row. It gives null where an argument is null.
type Function struct {
	// Usage is a call as the manual shows it, such as "round(x[, places])" or "concat(x, …)". It settles the name and the number of arguments.
	Usage string
	// Also is another name for it.
	Also string
	// Takes has what each argument is converted to. The last stands for any further ones.
	Takes      []Type
	Gives      Type
	Properties Properties
	// Doc is its line of the manual, which it shares with its neighbours if they say the same. An operator has none.
	Doc string
	// Each is its kernel.
	Each func(*eval.Row) error
	// Prepare, if there is one, checks the arguments of a call, and may change its kernel, type and properties.
	Prepare func(*Call) error
}

// Type is that of an argument or a result.
type Type uint8

// The types.
const (
	Bool        Type = iota
	Whole            // an integer of 64 bits
	Float            // any other number becomes the nearest
	Number           // a float stays one, and anything else is exact. A result is like the first argument
	Text             // a result made from untyped text is untyped too
	TextOrEmpty      // in which null is empty text. A result is never untyped
	DateTime         // a result is a date
	Interval         // only an argument
	Setting          // it is left as it is, for Prepare to read or to convert
)

var types = [...]column.Kind{column.Bool, column.Int64, column.Float64, column.Decimal, column.String, column.String, column.Date, column.Duration, column.Null}

// Class returns the form of the type's values. That of a Number may be FloatClass too.
func (t Type) Class() eval.Class { return eval.ClassOf(column.Of(types[t])) }

// Properties is a set of facts about a function.
type Properties uint8

// The properties.
const (
	// Total says that no arguments make it fail, or give a result that its type cannot hold. The optimizer may then move it.
	Total Properties = 1 << iota
	// TestsText says that its answer depends on how text begins, so that the space after a delimiter must not count.
	TestsText
	// KeepsCurrency says that its result is an amount if its first argument is.
	KeepsCurrency
)

// Topic is a part of the manual.
type Topic struct {
	Title     string
	Functions []Function
}

// Topics returns every function.
func Topics() []Topic {
	return []Topic{{"Exact numbers", numbers()}, {"Floats", floats()}, {"Text", texts()}, {"Patterns", patterns()}, {"Times", times()}, {"JSON", jsons()}}
}

// Name returns what the function is called.
func (f *Function) Name() string { return f.Usage[:strings.IndexByte(f.Usage, '(')] }

// Arity returns the least and the most arguments of a call.
func (f *Function) Arity() (least, most int) {
	most = strings.Count(f.Usage, ",") + int(eval.Bit(!strings.HasSuffix(f.Usage, "()")))
	if strings.HasSuffix(f.Usage, "…)") {
		return most - 1, math.MaxInt
	}
	if strings.HasSuffix(f.Usage, "…])") {
		return 0, math.MaxInt
	}
	return most - strings.Count(f.Usage, "["), most
}

// Arg is what is known of an argument, once it has been converted, before any row is read.
type Arg struct {
	syntax.Span
	Class    eval.Class
	Type     column.Type
	IsColumn bool
	// Constant is its text, if it reads no column and is not null. Otherwise it is nil.
	Constant []byte
}

// Call is a function as it applies to some arguments.
type Call struct {
	Args []Arg
	// Takes, if Prepare sets it, is what the arguments are then converted to.
	Takes      []Type
	Class      eval.Class
	Type       column.Type
	Properties Properties
	eval.Kernel
}

// Bind returns the call of the function with as many arguments as it takes.
func (f *Function) Bind(args []Arg) (*Call, error) {
	c := &Call{args, nil, f.Gives.Class(), column.Of(types[f.Gives]), f.Properties, eval.Kernel{Each: f.Each}}
	switch {
	case f.Gives == Number:
		c.Class, c.Type = args[0].Class, roomy(args[0].Type)
	case f.Gives == Text && len(args) > 0 && args[0].Type.Untyped() && (args[0].IsColumn || args[0].Type.Spelling != nil):
		c.Type = args[0].Type
		c.Type.Spelling = c.Type.Spelling.Edited()
	}
	if f.Prepare == nil {
		return c, nil
	}
	return c, f.Prepare(c)
}

// roomy returns the widest type of the same sort as a number's.
func roomy(t column.Type) column.Type {
	switch {
	case t.Kind.IsFloat():
		return column.Of(column.Float64)
	case t.Kind == column.Decimal || t.Kind == column.Uint64:
		return column.Type{Kind: column.Decimal, Precision: column.MaxPrecision, Scale: t.Scale}
	case t.Kind.IsInteger():
		return column.Of(column.Int64)
	}
	return t
}

func of(takes ...Type) []Type { return takes }
