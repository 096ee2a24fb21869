package statement

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// call is a statement that calls a function, with its arguments found.
type call struct {
	spec.Statement
	arguments []entry
	uriOf     func(path string) string
}

type function struct {
	// results returns the new columns. One that is named by a field of the statement is then converted to its type.
	results    func(p *Program, c *call) ([]entry, error)
	parameters []string
	// usual is the column that is the argument if none is given. Otherwise all are.
	usual string
	// takesNone says that without arguments it has none, and so replaces none.
	takesNone bool
}

func functions() map[string]function {
	return map[string]function{
		"ensureFields": {results: (*Program).ensureFields},
		"fixedWidth":   {results: (*Program).fixedWidth, parameters: []string{"width", "insertAt"}},
		"trimToNull":   {results: (*Program).trimToNull},
		"toJson":       {results: (*Program).toJSON},
		"fromJson":     {results: (*Program).fromJSON, usual: "json"},
		"formatFields": {results: (*Program).formatFields, parameters: []string{"format"}},
		"hash":         {results: (*Program).hash, parameters: []string{"bits", "modulo"}},
		"sourcePath":   {results: (*Program).sourcePath, takesNone: true},
		"tsid":         {results: (*Program).tsid, parameters: []string{"node", "nodeCount", "epoch", "format", "counterToZero"}, takesNone: true},
	}
}

func (p *Program) call(s spec.Statement, uriOf func(string) string) error {
	f, known := functions()[s.Function]
	if !known {
		return usageError(s.At, "%q is not a function", s.Function).Hintf("%s", diag.Closest(s.Function, slices.Sorted(maps.Keys(functions()))))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if !slices.Contains(f.parameters, name) {
			p.notes = append(p.notes, diag.Textf("%s: ignored %q, which is no parameter of ^%s", s.At, name, s.Function))
		}
	}
	if len(s.Arguments) == 0 && f.usual != "" {
		s.Arguments = []spec.Field{{Name: f.usual, At: s.At}}
	}
	arguments, positions, err := p.arguments(s.Arguments)
	if err != nil {
		return err
	}
	if len(s.Arguments) == 0 && !f.takesNone {
		arguments, positions = slices.Clone(p.row), column.Positions(0, len(p.row))
	}
	firstMade := len(p.slots)
	results, err := f.results(p, &call{s, arguments, uriOf})
	if err != nil {
		return err
	}
	if len(s.Results) > 0 && len(s.Results) != len(results) {
		return usageError(s.At, "^%s gives %s, and %d%s named", s.Function, diag.Count(int64(len(results)), "column"), len(s.Results), isOrAre(len(s.Results)))
	}
	if slices.Sort(positions); s.Replaces {
		for _, position := range slices.Backward(slices.Compact(positions)) {
			p.row = slices.Delete(p.row, position, position+1)
		}
	}
	for i, result := range results {
		field := spec.Field{Name: result.name, At: s.At}
		if len(s.Results) > 0 {
			field = s.Results[i]
		} else if result.name == "" {
			field.Ordinal = &i
		}
		if result.slot >= firstMade && field.Type == p.slots[result.slot].stored.Notation { // the function gave it that type
			field.Type = ""
		}
		if err := p.appendColumn(field, result.slot); err != nil {
			return err
		}
		p.row[len(p.row)-1].cell = result.cell
	}
	return nil
}

// integer returns a parameter, or the usual value if it is not given.
func (c *call) integer(name string, usual int64) (int64, error) {
	given, ok := c.Parameters[name]
	if !ok {
		return usual, nil
	}
	n, err := strconv.ParseInt(given, 10, 64)
	if err != nil {
		return 0, usageError(c.At, "^%s takes a whole number for %s, and not %q", c.Function, name, given)
	}
	return n, nil
}

// result returns the one field that the function must be given.
func (c *call) result() (spec.Field, error) {
	if len(c.Results) != 1 {
		return spec.Field{}, usageError(c.At, "^%s needs one result", c.Function).Hintf("end the statement with +> and a name")
	}
	return c.Results[0], nil
}

func (c *call) needResults() error {
	if len(c.Results) == 0 || slices.ContainsFunc(c.Results, func(f spec.Field) bool { return f.Ordinal != nil }) {
		return usageError(c.At, "^%s needs the names of its results", c.Function).Hintf("list them after ->, with + between")
	}
	return nil
}

func (p *Program) ensureFields(c *call) (results []entry, _ error) {
	for _, f := range c.Results {
		if at := slices.Index(names(c.arguments), f.Name); at >= 0 {
			results = append(results, c.arguments[at])
		} else {
			results = append(results, entry{f.Name, p.constant(f.Name, stringType, value{}), none})
		}
	}
	return results, c.needResults()
}

func (p *Program) trimToNull(c *call) ([]entry, error) {
	results := slices.Clone(c.arguments)
	for i, e := range c.arguments {
		if !p.slots[e.slot].isText() {
			continue
		}
		slot := p.newSlot(p.slots[e.slot])
		results[i].slot = slot
		p.add([]int{e.slot}, func() func(*rows) error {
			var b column.Builder
			return func(r *rows) error {
				v := r.vectors[e.slot]
				b.StartCopy(v)
				for row := range r.count {
					if cells, at := v.Entry(row); !v.IsNull(row) && len(bytes.TrimSpace(cells.Bytes(at))) == 0 {
						b.SetNull(row)
					}
				}
				r.vectors[slot] = b.Finish()
				return nil
			}
		})
	}
	return results, nil
}

func (p *Program) sourcePath(c *call) ([]entry, error) {
	_, err := c.result()
	return []entry{{slot: p.ofFile(func(path string) (value, error) { return value{class: text, bytes: []byte(c.uriOf(path))}, nil }), cell: none}}, err
}
