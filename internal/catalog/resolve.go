package catalog

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

func looseName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Names finds columns by name, in time that does not grow with their number once it has been asked a few times.
type Names struct {
	schema       column.Schema
	asked        int
	exact, loose map[string][]int
}

// NamesOf returns those of some columns, whose names must not change.
func NamesOf(schema column.Schema) *Names { return &Names{schema: schema} }

// Candidates returns the columns with exactly that name or, failing those, with that name but for case and outer spaces.
func (n *Names) Candidates(name string) []int {
	const mostSearches = 8 // an index costs about so many
	if n.asked++; n.asked <= mostSearches {
		return Candidates(n.schema, name)
	}
	if n.exact == nil {
		n.exact, n.loose = make(map[string][]int, len(n.schema)), make(map[string][]int, len(n.schema))
		for i, field := range n.schema {
			n.add(i, field.Name)
		}
	}
	if found := n.exact[name]; found != nil {
		return found
	}
	return n.loose[looseName(name)]
}

func (n *Names) add(position int, name string) {
	loose := looseName(name)
	n.exact[name], n.loose[loose] = append(n.exact[name], position), append(n.loose[loose], position)
}

// Candidates is Names.Candidates for a single name.
func Candidates(schema column.Schema, name string) []int {
	var exact, loose []int
	wanted := looseName(name)
	for i, field := range schema {
		if field.Name == name {
			exact = append(exact, i)
		} else if exact == nil && looseName(field.Name) == wanted {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// Indexed is a Relation that keeps its Names, since many will be looked up.
type Indexed interface {
	Names() *Names
}

// Resolver finds columns by name. The zero value gives no notes, and only the hints that a schema can.
type Resolver struct {
	notes      *diag.Notes
	whyMissing func(schema column.Schema, name string) diag.Text
}

// NewResolver returns that of a run. whyMissing gives what the source of some columns says of a name that is none of theirs, or "".
func NewResolver(notes *diag.Notes, whyMissing func(schema column.Schema, name string) diag.Text) Resolver {
	return Resolver{notes, whyMissing}
}

// Resolve returns the position of the one column that name means.
func (r Resolver) Resolve(relation Relation, name string) (int, error) {
	schema := relation.Schema()
	names := NamesOf(schema)
	if indexed, ok := relation.(Indexed); ok {
		names = indexed.Names()
	}
	switch found := names.Candidates(name); len(found) {
	case 0:
		return 0, r.MissingColumn(relation, name)
	case 1:
		if actual := schema[found[0]].Name; actual != name {
			r.notes.Addf("%s: took %q to mean the column %q", relation.Name(), name, actual)
		}
		return found[0], nil
	default:
		err := diag.Errorf(diag.UsageError, "the name fits %d columns: %s", len(found), diag.List(schema.Select(found).Names()))
		err.Column = name
		return 0, err.In(relation.Name())
	}
}

// ResolveAll resolves a list in which no column may be twice.
func (r Resolver) ResolveAll(relation Relation, names []string) (positions []int, err error) {
	listed := map[int]bool{}
	for _, name := range names {
		position, err := r.Resolve(relation, name)
		if err != nil {
			return nil, err
		}
		if listed[position] {
			return nil, diag.Errorf(diag.UsageError, "column %q is listed twice", name)
		}
		positions, listed[position] = append(positions, position), true
	}
	return positions, nil
}

// MissingColumn returns the error for a name that fits no column.
func (r Resolver) MissingColumn(relation Relation, name string) error {
	err := diag.Errorf(diag.UsageError, "there is no such column; the columns are %s", diag.List(relation.Schema().Names())).In(relation.Name())
	err.Column, err.Hint = name, diag.Plain(diag.Closest(name, relation.Schema().Names()))
	var cause diag.Text
	if r.whyMissing != nil {
		cause = r.whyMissing(relation.Schema(), name)
	}
	if cause != "" {
		err.Hint += "; " + cause
	} else if MayBeTitle(relation.Schema()) {
		err.Hint += diag.Textf("; if the file begins with a title, %v", opt.SkipLines.Pass())
	}
	return err
}

// MayBeTitle reports whether columns of a text file could have been named by a title, and not by the header.
func MayBeTitle(schema column.Schema) bool {
	named := slices.DeleteFunc(schema.Names(), func(name string) bool { return name == "" })
	return len(schema) > 0 && schema[0].Type.Kind == column.Text && schema[0].Type.Spelling != nil && (len(named) == 1 || 2*len(named) <= len(schema))
}
