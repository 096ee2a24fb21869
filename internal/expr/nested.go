package expr

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
	"github.com/tenon/tenon/internal/expr/function"
	"github.com/tenon/tenon/internal/expr/syntax"
)

// This file has the functions of lists, structs and maps.

func nestedForms() []entry {
	form := func(usage, doc string, bind binding) entry {
		return entry{function.Function{Usage: usage, Doc: doc}, firstIsNested, bind}
	}
	return []entry{
		form("list_extract(x, i)", "`x[i]`: a list's element from 1, or back from -1; a map's value for a key; a struct's member. Null if there is none", subscript),
		{function.Function{Usage: "list_value([x, …])", Doc: "`[a, b, c]`: a list of the values"}, allAreNested, infallible(listOf)},
		form("len(x)", "The number of a list's elements, a map's entries or a text's characters", count),
		form("array_length(x)", "The same", count),
		form("list_contains(list, x)", "Whether an element equals `x`", contains),
		form("array_to_string(list, separator)", "Joins the elements that are not null; null if all are", joinElements),
		{function.Function{Usage: "string_split(x, separator)", Also: "split", Takes: []function.Type{function.Text}, Doc: "A list of the parts, or of the characters if the separator is empty"},
			0, infallible(func(at syntax.Span, args []*Expr) *Expr {
				return making(at, "string_split", eval.Split, column.ListOf(column.Of(column.String)), args...)
			})},
	}
}

// making returns the call of a kernel that cannot fail, and whose results have a column's form.
func making(at syntax.Span, name string, k eval.Kernel, t column.Type, args ...*Expr) *Expr {
	return load(operator{identity: identity{name: name}, total: true, kernel: strict(k)}.on(at, eval.NullClass, t, args...))
}

func listOf(at syntax.Span, elements []*Expr) *Expr {
	var t column.Type
	for _, e := range elements {
		t = CommonType(t, e.Type)
	}
	for i, e := range elements {
		elements[i] = stored(e.As(t))
	}
	gather := func(e *Expr, w *worker, inputs []eval.Func) eval.Func {
		lists, vectors := column.NewAppender(e.Type), make([]*column.Vector, len(inputs))
		return func(active column.Bitmap) (_ *column.Vector, err error) {
			for i := 0; i < len(inputs) && err == nil; i++ {
				vectors[i], err = inputs[i](active)
			}
			lists.Reset()
			for row := 0; row < w.Batch.Len && err == nil; row++ {
				for _, v := range vectors {
					lists.Child(0).Row(v, row)
				}
				lists.Close()
			}
			return lists.Finish(), err
		}
	}
	return load(operator{identity: identity{kind: packOp, name: "list_value"}, total: true, kernel: gather}.on(at, eval.NullClass, column.ListOf(t), elements...))
}

func member(at syntax.Span, owner *Expr, name string) (*Expr, error) {
	names := column.Schema(owner.Type.Fields).Names()
	index := slices.Index(names, name)
	if index < 0 {
		return nil, at.Errorf("the struct has no member %q", name).Hintf("it has %s", strings.Join(names, ", "))
	}
	return owner.memberAt(at, index), nil
}

// memberAt is null where its struct is.
func (e *Expr) memberAt(at syntax.Span, index int) *Expr {
	name := e.Type.Fields[index].Name
	take := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func { return eval.Member(index, inputs[0]) }
	op := operator{identity: identity{kind: memberOp, name: name}, total: true, kernel: take}
	taken := op.on(at, eval.NullClass, e.Type.Fields[index].Type, stored(e))
	taken.name = name
	return load(taken)
}

func subscript(at syntax.Span, args []*Expr) (_ *Expr, err error) {
	owner, position := args[0], args[1]
	var t column.Type
	switch owner.Type.Kind {
	case column.Struct:
		if name, ok := constantOf[string](position); ok {
			return member(at, owner, name)
		}
		return nil, position.Errorf("expected the name of a member, in single quotes")
	case column.Map:
		t = owner.Type.Element().Fields[1].Type
		position, err = find(at, owner, owner.Type.Element().Fields[0].Type, position)
	case column.List:
		t = owner.Type.Element()
		position, err = asInt(position)
	default:
		return nil, owner.Errorf("expected a list, struct or map, and this is %s", owner.describe()).Hintf("for a part of text, use substring, string_split or json_extract")
	}
	if err != nil {
		return nil, err
	}
	return making(at, "list_extract", eval.Element, t, stored(owner), position), nil
}

// find returns the position of a value among a list's elements or a map's keys, of type t. They compare as the columns of a join's two inputs do.
func find(at syntax.Span, owner *Expr, t column.Type, value *Expr) (*Expr, error) {
	if t.Kind.IsNested() {
		return nil, owner.Errorf("elements that are lists, structs or maps cannot be compared")
	}
	sought := value
	if len(value.columns) > 0 {
		sought = reference(value.Span, 1, column.Field{Name: value.name, Type: value.Type}, 2)
	}
	equal, err := compare(at, Equal, reference(owner.Span, 0, column.Field{Name: owner.name, Type: t}, 1), sought)
	if err != nil {
		return nil, err
	}
	op := operator{identity: identity{name: "list_position", detail: equal.fingerprint}, total: !equal.fails, fits: true,
		kernel: func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
			return eval.Find(inputs[0], inputs[1], equal.Evaluator([]int{0, 1}).Select)
		}}
	return op.on(at, eval.ExactClass, column.Of(column.Int64), stored(owner), stored(value)), nil
}

func expectList(e *Expr) error {
	if e.Type.Kind != column.List {
		return e.Errorf("expected a list, and this is %s", e.describe()).Hintf("string_split makes one of text")
	}
	return nil
}

func contains(at syntax.Span, args []*Expr) (*Expr, error) {
	if err := expectList(args[0]); err != nil {
		return nil, err
	}
	position, err := find(at, args[0], args[0].Type.Element(), args[1])
	if err != nil {
		return nil, err
	}
	return compare(at, Greater, position, Int(0))
}

func count(at syntax.Span, args []*Expr) (*Expr, error) {
	switch args[0].Type.Kind {
	case column.Struct:
		return nil, args[0].Errorf("expected a list, a map or text, and this is a struct")
	case column.List, column.Map:
		return countElements(at, args[0]), nil
	}
	return call(at, "length", args...)
}

func countElements(at syntax.Span, list *Expr) *Expr {
	op := operator{identity: identity{name: "len"}, total: true, fits: true, kernel: strict(eval.Count)}
	return op.on(at, eval.ExactClass, column.Of(column.Int64), stored(list))
}

func joinElements(at syntax.Span, args []*Expr) (*Expr, error) {
	op := operator{total: true, fits: true, kernel: strict(eval.JoinElements)}
	return op.on(at, eval.TextClass, column.Of(column.String), stored(args[0]), asText(args[1])), expectList(args[0])
}

// Commonest returns the first value of a histogram that has the greatest count.
func (e *Expr) Commonest() *Expr {
	return making(e.Span, "commonest", eval.Commonest, e.Type.Element().Fields[0].Type, stored(e))
}

// ArrangedBy returns a list with its elements in the order of those of another, which has as many integers.
func (e *Expr) ArrangedBy(places *Expr) *Expr {
	return making(e.Span, "arranged", eval.Arrange, e.Type, stored(e), stored(places))
}

// Element returns a list's element at a position from 1, or back from -1.
func (e *Expr) Element(position int64) (*Expr, error) {
	return subscript(e.Span, []*Expr{e, Int(position)})
}

// Pack returns a struct of some members.
func Pack(members []Named) *Expr {
	var fields []column.Field
	var args []*Expr
	for _, m := range members {
		fields, args = append(fields, column.Field{Name: m.Name, Type: m.Type}), append(args, stored(m.Expr))
	}
	t := column.StructOf(fields...)
	zip := func(_ *Expr, w *worker, inputs []eval.Func) eval.Func {
		vectors := make([]*column.Vector, len(inputs))
		return func(active column.Bitmap) (_ *column.Vector, err error) {
			for i := 0; i < len(inputs) && err == nil; i++ {
				vectors[i], err = inputs[i](active)
			}
			return column.Zip(t, vectors, w.Batch.Len), err
		}
	}
	op := operator{identity: identity{kind: packOp, name: "struct_pack", detail: t.String()}, total: true, kernel: zip}
	return load(op.on(members[0].Span, eval.NullClass, t, args...))
}

// Fields returns each member of a struct.
func (e *Expr) Fields() (members []Named) {
	for i, field := range e.Type.Fields {
		members = append(members, Named{field.Name, e.memberAt(e.Span, i)})
	}
	return members
}

// Without returns a struct less the member at a dotted path, if it has that and another beside it. Otherwise it returns e.
func (e *Expr) Without(path string) (_ *Expr, found bool) {
	if e.Type.Kind != column.Struct {
		return e, false
	}
	members := e.Fields()
	for i, m := range members {
		if rest, within := strings.CutPrefix(path, m.Name+"."); within {
			members[i].Expr, found = m.Without(rest)
		} else if found = m.Name == path && len(members) > 1; found {
			members = slices.Delete(members, i, i+1)
		}
		if !found {
			continue
		}
		withNulls := func(_ *Expr, _ *worker, inputs []eval.Func) eval.Func {
			return inputs[0].Then(func(whole *column.Vector, active column.Bitmap) (*column.Vector, error) {
				v, err := inputs[1](active)
				if err != nil {
					return nil, err
				}
				less := *v
				less.Valid = whole.Valid
				return &less, nil
			})
		}
		less := stored(Pack(members))
		return load(operator{identity: identity{name: "without"}, total: true, kernel: withNulls}.on(e.Span, eval.NullClass, less.Type, stored(e), less)), true
	}
	return e, false
}
