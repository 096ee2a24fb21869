// Package sql is the front end for statements. It finds the tables, files and parameters that one names, and leaves the rest to bind.
package sql

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

// Table is a query that a statement can name.
type Table struct {
	Name  string
	Query spec.Query
}

// Context is what a statement can name.
type Context struct {
	Tables []Table
	// Parameters are by their names, with no dollar sign.
	Parameters map[string]spec.Parameter
	// Open returns the rows of a file, read with some options of its own.
	Open func(path string, options []syntax.Option) (spec.Query, error)
	// HowToName says how to give a table a name, and HowToBind how to give a parameter a value.
	HowToName, HowToBind diag.Text
}

// Query returns that of a statement. Its inputs are only those that it reads.
func (c *Context) Query(text string) (*spec.SQL, error) {
	statement, err := syntax.ParseStatement(text)
	if err != nil {
		return nil, err
	}
	q := &spec.SQL{Statement: spec.Expression{Text: text}}
	for _, name := range statement.Parameters {
		value, ok := c.Parameters[name.Text]
		if !ok {
			return nil, name.Errorf("the parameter $%s has no value", name.Text).Hintf("%s", hint(name.Text, slices.Sorted(maps.Keys(c.Parameters)), c.HowToBind))
		}
		q.Statement.Parameters = append(q.Statement.Parameters, value)
	}
	opened := map[string]spec.Query{} // by the text that names a file, since a pipe can be opened only once
	for _, source := range statement.Sources {
		input := opened[source.String()]
		if input == nil {
			if input, err = c.input(source); err != nil {
				return nil, err
			}
		}
		if opened[source.String()] = input; !slices.Contains(q.Inputs, input) {
			q.Inputs = append(q.Inputs, input)
		}
		q.Sources = append(q.Sources, slices.Index(q.Inputs, input))
	}
	return q, nil
}

// input takes a name that is no table's for a file's, if it has a dot or a slash.
func (c *Context) input(source *syntax.Source) (spec.Query, error) {
	names := make([]string, len(c.Tables))
	for i, t := range c.Tables {
		names[i] = t.Name
	}
	at := slices.Index(names, source.Name)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, source.Name) })
	}
	switch {
	case source.Name == "" && source.Path == "":
		return nil, source.Errorf("the name is empty")
	case source.Name == "":
		return c.Open(source.Path, source.Options)
	case at >= 0:
		return c.Tables[at].Query, nil
	case strings.ContainsAny(source.Name, `./\`):
		return c.Open(source.Name, nil)
	}
	how := diag.Textf("a file's name goes in single quotes; or %s", c.HowToName)
	return nil, source.Errorf("there is no table %q", source.Name).Hintf("%s", hint(source.Name, slices.Concat(names, source.Visible), how))
}

func hint(name string, known []string, how diag.Text) diag.Text {
	if _, near := diag.MostAlike(name, known); near {
		return diag.Plain(diag.Closest(name, known))
	}
	return diag.Clauses(diag.Plain(diag.Closest(name, known)), how)
}
