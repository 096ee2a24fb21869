package diagnose

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec/join"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// comparison is one way to compare the keys: a join's flags, over its key columns as they are read.
type comparison struct {
	join   spec.Join
	fields [2]column.Schema
	// dateFormats has, for each side, the pattern that has been laid over its fields' spellings, if any.
	dateFormats [2]string
	rules       [2][]key.Rule // set by bind
	// suspected has the loosenings that the cells give cause to try.
	suspected loosening
}

func (c comparison) width() int { return len(c.join.Keys) }

// clone returns a comparison that can be changed, and must then be bound.
func (c comparison) clone() comparison {
	c.join.Keys, c.fields = slices.Clone(c.join.Keys), [2]column.Schema{slices.Clone(c.fields[left]), slices.Clone(c.fields[right])}
	return c
}

func (c *comparison) bind() (err error) {
	c.rules, err = bind.KeyRules(&c.join, c.fields)
	return err
}

// keyer makes each part of a key a byte string by itself, so that parts can later be loosened one by one. A part that is
// null or empty has length zero. It serves one goroutine.
type keyer struct {
	side     join.Side
	encoders []*key.Encoder
	menders  []*mender // by part, if any
	parts    []*column.Vector
	anyEmpty bool // in the latest batch
}

func newKeyer(fields column.Schema, rules []key.Rule) *keyer {
	k := &keyer{side: join.Side{Schema: fields, Keys: fields.Positions(), Rules: rules}}
	for i := range rules {
		k.encoders, k.parts = append(k.encoders, key.NewEncoder(rules[i:i+1], false)), append(k.parts, new(column.Vector))
	}
	return k
}

func (c comparison) keyer(side int) *keyer { return newKeyer(c.fields[side], c.rules[side]) }

// refusal is the join's error for a cell that cannot be compared in the way that its part of the key is.
type refusal struct {
	error
	part int
}

func (r refusal) Unwrap() error { return r.error }

// encode takes a batch that begins with the key's columns. Its result is valid until the next call.
func (k *keyer) encode(batch *column.Batch) ([]*column.Vector, error) {
	k.anyEmpty = false
	for i, encoder := range k.encoders {
		cells := batch.Columns[i : i+1]
		if k.menders != nil {
			cells = []*column.Vector{k.menders[i].mend(cells[0])}
		}
		keys, err := encoder.Encode(cells)
		if refused, ok := errors.AsType[*key.PartError](err); ok {
			refused.Part = i
			return nil, refusal{k.side.KeyError(batch, refused), i}
		}
		*k.parts[i] = column.Vector{Type: partField.Type, Len: batch.Len, Data: column.AsBytes(keys.Views), Buffers: keys.Buffers}
		k.anyEmpty = k.anyEmpty || keys.Empty > 0
	}
	return k.parts, nil
}

// isEmpty reports whether some part of a key in the latest batch is empty.
func (k *keyer) isEmpty(row int) bool {
	return k.anyEmpty && slices.ContainsFunc(k.parts, func(v *column.Vector) bool { return v.Views()[row].Len() == 0 })
}

var partField = column.Field{Type: column.Of(column.Binary)}

// partsSchema returns the columns that a keyer gives.
func partsSchema(width int) column.Schema { return slices.Repeat(column.Schema{partField}, width) }
