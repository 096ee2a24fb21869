package column

import (
	"slices"

	"github.com/tenon/tenon/internal/diag"
)

// nestedCaster is a Caster's memory for making lists, structs and maps.
type nestedCaster struct {
	rows, row *Appender // of the source's rows, and of the one that is being read from JSON
	children  []Caster
}

// castToNested converts a list, a struct or a map to another of its kind, or reads one from JSON text.
func (c *Caster) castToNested(src *Vector) (*Vector, *CellError) {
	switch kind := src.Type.Kind; {
	case src.Type.Declared().Equal(c.To.Declared()):
		return Relabelled(src, c.To), nil
	case kind == Text || kind == String:
		rows, err := c.readJSON(src)
		if err != nil {
			return nil, err
		}
		return c.castChildren(rows)
	case kind == c.To.Kind:
		// The copy leaves out the values that belong to no row, which must not fail.
		c.nested.rows = emptied(c.nested.rows, src.Type)
		c.nested.rows.Rows(src, 0, src.Len)
		return c.castChildren(c.nested.rows.Finish())
	}
	if row := firstValue(src); row >= 0 && !c.NullOnFailure {
		return nil, c.misfit(src, row, "")
	}
	return c.out.Nulls(c.To, src.Len), nil
}

// emptied returns an empty appender of type t, in the memory of old if that has the type.
func emptied(old *Appender, t Type) *Appender {
	if old == nil || !old.Type().Equal(t) {
		return NewAppender(t)
	}
	old.Reset()
	return old
}

// firstValue returns the first row that is not null, or -1.
func firstValue(v *Vector) int {
	for row := range v.Len {
		if !v.IsNull(row) {
			return row
		}
	}
	return -1
}

func (c *Caster) misfit(src *Vector, row int, reason diag.Text) *CellError {
	if reason != "" {
		reason = ": " + reason
	}
	return &CellError{row, string(AppendText(nil, src, row)), diag.Plain("does not convert to "+c.To.String()) + reason}
}

// castChildren converts what a vector holds. Members go by name: a new one is null, and one that would be lost must be.
func (c *Caster) castChildren(src *Vector) (*Vector, *CellError) {
	dst := &c.renamed
	*dst = Vector{Type: c.To, Len: src.Len, Valid: src.Valid, Data: src.Data}
	if len(c.nested.children) != len(c.To.Fields) {
		c.nested.children = make([]Caster, len(c.To.Fields))
	}
	taken := make([]bool, len(src.Children))
	for i, field := range c.To.Fields {
		child, from := &c.nested.children[i], 0
		if child.To, child.Exact, child.NullOnFailure = field.Type, c.Exact, c.NullOnFailure; c.To.Kind == Struct {
			from = takeMember(src.Type.Fields, taken, field.Name)
		}
		if from < 0 {
			dst.Children = append(dst.Children, Made(&child.castMemory).out.Nulls(field.Type, src.Len))
			continue
		}
		v, cell := child.cast(src.Children[from])
		if cell != nil {
			return nil, c.misfit(src, rowHolding(src, cell.Row), cell.Message())
		}
		dst.Children, taken[from] = append(dst.Children, v), true
	}
	for i, member := range src.Children {
		if !taken[i] && firstValue(member) >= 0 {
			return nil, c.misfit(src, firstValue(member), diag.MessageOf(noMember(src.Type.Fields[i].Name)))
		}
	}
	if c.To.Kind == Map {
		keys := dst.Children[0].Children[0]
		for entry := range keys.Valid.Zeros(keys.Len) {
			return nil, c.misfit(src, rowHolding(src, entry), "a key would be null")
		}
	}
	return dst, nil
}

// takeMember takes the first member of a name that is not yet taken, and returns its position, or -1.
func takeMember(members []Field, taken []bool, name string) int {
	for i := range members {
		if !taken[i] && members[i].Name == name {
			taken[i] = true
			return i
		}
	}
	return -1
}

// rowHolding returns the row of v in which a row of its children lies.
func rowHolding(v *Vector, childRow int) int {
	if v.Type.Kind == Struct {
		return childRow
	}
	return slices.IndexFunc(Values[Span](v), func(s Span) bool { return childRow < int(s.Start+s.Len) })
}

// Relabelled returns src's values under a type of the same layout, at every depth.
func Relabelled(src *Vector, t Type) *Vector {
	dst := *src
	if dst.Type, dst.Children = t, nil; src.Dict != nil {
		dst.Dict = Relabelled(src.Dict, t)
	}
	for i, child := range src.Children {
		dst.Children = append(dst.Children, Relabelled(child, t.Fields[i].Type))
	}
	return &dst
}
