package plan

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

func looseName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// candidates returns the columns with exactly that name or, failing those, with that name but for case and outer spaces.
func candidates(schema column.Schema, name string) []int {
	var exact, loose []int
	for i, field := range schema {
		if field.Name == name {
			exact = append(exact, i)
		} else if looseName(field.Name) == looseName(name) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// resolve returns the position of the one column of node that name means.
func (p *Plan) resolve(node Node, name string) (int, error) {
	schema := node.Schema()
	switch found := candidates(schema, name); len(found) {
	case 0:
		return 0, p.missingColumn(node, name)
	case 1:
		if actual := schema[found[0]].Name; actual != name {
			p.notef("%s: took %q to mean the column %q", node.Name(), name, actual)
		}
		return found[0], nil
	default:
		err := spec.Errorf(spec.UsageError, "the name fits %d columns: %s", len(found), listNames(schema.Select(found)))
		err.Column = name
		return 0, err.In(node.Name())
	}
}

// resolveAll resolves a list in which no column may be twice.
func (p *Plan) resolveAll(node Node, names []string) (positions []int, err error) {
	for _, name := range names {
		position, err := p.resolve(node, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(positions, position) {
			return nil, spec.Errorf(spec.UsageError, "column %q is listed twice", name)
		}
		positions = append(positions, position)
	}
	return positions, nil
}

// others returns the positions of the columns that are not listed.
func others(schema column.Schema, listed []int) []int {
	return slices.DeleteFunc(schema.Positions(), func(position int) bool { return slices.Contains(listed, position) })
}

// checkNewNames refuses a column, from the given one on, that has the name of an earlier.
func checkNewNames(schema column.Schema, firstNew int, hint string) error {
	names := schema.Names()
	for i := firstNew; i < len(names); i++ {
		if slices.Contains(names[:i], names[i]) {
			return spec.Errorf(spec.UsageError, "two columns would be named %q", names[i]).Hintf("%s", hint)
		}
	}
	return nil
}

func (p *Plan) missingColumn(node Node, name string) error {
	err := spec.Errorf(spec.UsageError, "there is no such column; the columns are %s", listNames(node.Schema())).In(node.Name())
	err.Column, err.Hint = name, spec.Closest(name, node.Schema().Names())
	if cause := p.whyMissing(node.Schema(), name); cause != "" {
		err.Hint += "; " + cause
	} else if mayBeTitle(node.Schema()) {
		err.Hint += "; if the file begins with a title, pass --skip-lines"
	}
	return err
}

func listNames(schema column.Schema) string { return spec.List(schema.Names()) }
