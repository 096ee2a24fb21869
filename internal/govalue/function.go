package govalue

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Function returns a Go function as expressions call it.
func Function(name string, given any) (*spec.Function, error) {
	f := reflect.ValueOf(given)
	if f.Kind() != reflect.Func || f.IsNil() {
		return nil, errors.New("it is not a function")
	}
	t := f.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return nil, errors.New("it must return a value, or a value and an error")
	}
	gives, err := TypeOf(t.Out(0), "")
	if IsRatio(t.Out(0)) {
		gives, err = column.Of(column.Text), nil
	} else if gives.Unit == column.Nano && gives.Kind == column.Timestamp { // which ends in 2262
		gives.Unit = column.Micro
	}
	c := &spec.Function{Gives: gives, Variadic: t.IsVariadic()}
	var takes []reflect.Type
	for in := range t.Ins() {
		if len(takes) == t.NumIn()-1 && t.IsVariadic() {
			in = in.Elem()
		}
		if in.Kind() == reflect.Interface && in.NumMethod() > 0 || in.Kind() == reflect.Func || in.Kind() == reflect.Chan {
			err = fmt.Errorf("no column holds a Go %s", in)
		}
		takes, c.Parses = append(takes, in), append(c.Parses, isParsed(in))
	}
	c.Start = func() spec.Caller { return (&caller{name: name, f: f, takes: takes}).call }
	return c, err
}

type caller struct {
	name  string
	f     reflect.Value
	takes []reflect.Type
	args  []reflect.Value
	reader
	writer
}

func (c *caller) call(out *column.Appender, args []*column.Vector, row int) (arg int, err error) {
	for i, v := range args {
		t := c.takes[min(i, len(c.takes)-1)]
		if i == len(c.args) {
			c.args = append(c.args, reflect.New(t).Elem())
		}
		if c.args[i].SetZero(); !holdsNull(t) && isNullFor(t, v, row) {
			out.Null()
			return -1, nil
		} else if err := c.read(c.args[i], v, row); err != nil {
			return i, err
		}
	}
	defer diag.Blame(&err, c.name)
	arg = -1
	results := c.f.Call(c.args)
	if len(results) == 2 && !results[1].IsNil() {
		failure, _ := reflect.TypeAssert[error](results[1])
		return arg, failure
	}
	return arg, c.write(out, results[0])
}
