package bind

import (
	"github.com/tenon/tenon/internal/logical"
	"github.com/tenon/tenon/internal/spec"
)

// lowerings returns the function that turns each kind of query into nodes.
func lowerings() []lowering {
	return []lowering{
		ofMany((*Binder).scan), ofMany((*Binder).values), ofMany((*Binder).stream), ofMany((*Binder).concat), ofMany((*Binder).merge),
		ofMany((*Binder).join), ofMany((*Binder).cross), ofMany((*Binder).lookup), ofMany((*Binder).diff), ofMany((*Binder).sql), ofMany((*Binder).refused),
		ofOne((*Binder).filter), ofOne((*Binder).selection), ofOne((*Binder).head), ofOne((*Binder).sort), ofOne((*Binder).sample),
		ofOne((*Binder).group), ofOne((*Binder).dedup), ofOne((*Binder).pivot), ofOne((*Binder).window), ofOne((*Binder).fill),
		ofOne((*Binder).explode), ofOne((*Binder).unpivot), ofOne((*Binder).transpose), ofOne((*Binder).describe),
		ofOne((*Binder).profile), ofOne((*Binder).rewrite), ofOne((*Binder).present),
	}
}

type lowering struct {
	query spec.Query // a nil one of the kind
	lower func(*Binder, spec.Query, []relation) (logical.Node, error)
}

// ofMany takes the lowering of a verb with any number of inputs, which are those of spec.Inputs.
func ofMany[Q spec.Query](lower func(*Binder, Q, []relation) (logical.Node, error)) lowering {
	return lowering{*new(Q), func(b *Binder, q spec.Query, inputs []relation) (logical.Node, error) { return lower(b, q.(Q), inputs) }}
}

func ofOne[Q spec.Query](lower func(*Binder, Q, relation) (logical.Node, error)) lowering {
	return ofMany(func(b *Binder, q Q, inputs []relation) (logical.Node, error) { return lower(b, q, inputs[0]) })
}

// Queries returns a nil query of every kind.
func Queries() (kinds []any) {
	for _, l := range lowerings() {
		kinds = append(kinds, l.query)
	}
	return kinds
}
