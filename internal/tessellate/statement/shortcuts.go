package statement

import (
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// shortcut converts a whole vector of text, or gives nil to leave it to the converter, which goes a value at a time.
type shortcut func(*column.Vector) *column.Vector

// shortcutTo returns what gives each worker its shortcut to a type, or nil if there is none.
func shortcutTo(t *fieldType) func() shortcut {
	switch kind := t.stored.Kind; {
	case t.isText() && t.nullToken == "" && !t.isChar:
		return shareText
	case kind == column.Int64 || kind == column.Int32:
		return func() shortcut { return parseAll(t, setPlainInteger) }
	case kind == column.Float64:
		return func() shortcut { return parseAll(t, setDouble) }
	}
	return nil
}

// tryFirst lets the latest step, which converts one slot to another, take a shortcut.
func (p *Program) tryFirst(from, to int, newShortcut func() shortcut) {
	latest := &p.steps[len(p.steps)-1]
	start := latest.start
	latest.start = func() func(*rows) error {
		convert, try := start(), newShortcut()
		return func(r *rows) error {
			if r.vectors[to] = try(r.vectors[from]); r.vectors[to] == nil {
				return convert(r)
			}
			return nil
		}
	}
}

// shareText copies nothing.
func shareText() shortcut {
	caster := column.Caster{To: column.Of(column.String)}
	return func(v *column.Vector) *column.Vector {
		if shared, err := caster.Cast(v); err == nil {
			return shared
		}
		return nil
	}
}

func parseAll(t *fieldType, set func(out *column.Vector, row int, cell []byte) bool) shortcut {
	c := &converter{fieldType: t}
	return func(v *column.Vector) *column.Vector {
		if v.Dict != nil || !v.Type.Kind.HasViews() {
			return nil
		}
		c.start(v.Len)
		for row, views := 0, v.Views(); row < v.Len; row++ {
			if cell := views[row].Bytes(v.Buffers); v.IsNull(row) || len(cell) == 0 || string(cell) == t.nullToken {
				c.setNull(row)
			} else if !set(c.vector, row, cell) {
				return nil
			}
		}
		return c.vector
	}
}

func setPlainInteger(out *column.Vector, row int, cell []byte) bool {
	n, ok := column.PlainInt(cell)
	if out.Type.Kind == column.Int64 {
		column.Values[int64](out)[row] = n
		return ok
	}
	column.Values[int32](out)[row] = int32(n)
	return ok && int64(int32(n)) == n
}

func setDouble(out *column.Vector, row int, cell []byte) (ok bool) {
	column.Values[float64](out)[row], ok = java.ParseFloat(cell, 64)
	return ok
}
