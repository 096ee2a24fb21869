package statement

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// Apply adds a statement to the program. A row that it fails on fails the run. ^sourcePath gives what uriOf does.
func (p *Program) Apply(s spec.Statement, uriOf func(path string) string) (err error) {
	steps := len(p.steps)
	switch s.Operation {
	case spec.Insert:
		err = p.insert(s.Value, s.Results[0])
	case spec.Copy:
		err = p.copyColumn(s.Arguments[0], s.Results[0], s.Replaces)
	case spec.Drop:
		var position int
		if position, err = p.find(s.Arguments[0]); err == nil {
			p.row = slices.Delete(p.row, position, position+1)
		}
	case spec.Match:
		err = p.match(s)
	case spec.Call:
		err = p.call(s, uriOf)
	}
	if len(p.steps) > steps {
		p.failHere(s.At, "")
	}
	return err
}

// constant returns a slot that has one value in every row.
func (p *Program) constant(name string, t *fieldType, v value) int {
	return p.produce(name, t, nil, func() source { return func(*rows, int) value { return v } })
}

func (p *Program) insert(literal *string, f spec.Field) error {
	t, err := declaredType(f, stringType)
	if err != nil {
		return err
	}
	var v value
	if literal != nil {
		v = value{class: text, bytes: []byte(*literal)}
	}
	trial := converter{fieldType: t}
	trial.start(1)
	problem := trial.set(0, v)
	if millis, isNumber := parseInteger(v.bytes); problem != "" && isNumber && t.stored.Kind == column.Timestamp {
		v = value{class: whole, integer: millis}
		trial.start(1)
		problem = trial.set(0, v)
	}
	if problem != "" {
		return usageError(f.At, "%q %s", *literal, problem)
	}
	if v.class != null && t.stored.Kind == column.Timestamp && trial.cut == 0 { // which saves parsing it for every row
		v = (&cells{fieldType: t}).read(trial.out.Finish(), 0)
	}
	f.Type = ""
	return p.appendColumn(f, p.constant(f.Name, t, v))
}

// copyColumn works in place if it replaces the column, or keeps its name.
func (p *Program) copyColumn(from, to spec.Field, replaces bool) error {
	position, err := p.find(from)
	if err != nil {
		return err
	}
	e := p.row[position]
	if e.slot, err = p.converted(e, from); err != nil {
		return err
	}
	sameName := to.Name == e.name || to.Ordinal != nil && *to.Ordinal == position
	if !replaces && !sameName {
		return p.appendColumn(to, e.slot)
	}
	if e.slot, err = p.converted(e, to); err == nil && !sameName {
		e.name = nameOf(to, position)
		err = p.checkNew(e.name, to.At)
	}
	p.row[position] = e
	return err
}

// arguments returns the columns that some fields refer to, each in its field's type.
func (p *Program) arguments(fields []spec.Field) (entries []entry, positions []int, err error) {
	for _, f := range fields {
		position, err := p.find(f)
		if err != nil {
			return nil, nil, err
		}
		e := p.row[position]
		if e.slot, err = p.converted(e, f); err != nil {
			return nil, nil, err
		}
		entries, positions = append(entries, e), append(positions, position)
	}
	return entries, positions, nil
}

func (p *Program) match(s spec.Statement) error {
	re, err := java.CompileRegexp(*s.Value)
	if err != nil {
		return usageError(s.At, "%v", err)
	}
	entries, _, err := p.arguments(s.Arguments)
	if err != nil {
		return err
	}
	p.failHere(s.At, "")
	slots := slotsOf(entries)
	p.add(slots, func() func(*rows) error {
		var matching sieve
		var cell []byte
		readers := p.readers(slots)
		return func(r *rows) (err error) {
			matching.kept = matching.kept[:0]
			for row := range r.count {
				found := true
				for i := 0; i < len(slots) && found; i++ {
					v := readers[i].read(r.vectors[slots[i]], row)
					cell = v.appendText(cell[:0])
					if found, err = re.Matches(cell); err != nil {
						r.fail(len(matching.kept), entries[i].name, cell, err.Error()) // where the row is once others are dropped
						matching.kept = append(matching.kept, uint32(row))
						matching.keep(r)
						return nil
					}
				}
				if found {
					matching.kept = append(matching.kept, uint32(row))
				}
			}
			matching.keep(r)
			return nil
		}
	})
	return nil
}

// Refer returns the position of the column that each field refers to, and that of its values in the field's type, which
// are appended if they differ. The first fields are keys, in which null stays null. No statement may follow.
func (p *Program) Refer(fields []spec.Field, keys int) (own, typed []int, err error) {
	var appended []entry
	for i, f := range fields {
		position, err := p.find(f)
		if err != nil {
			return nil, nil, err
		}
		t, err := declaredType(f, nil)
		if err != nil {
			return nil, nil, err
		}
		if own = append(own, position); t != nil {
			t.zeroes = t.zeroes && i >= keys
			appended = append(appended, entry{p.row[position].name, p.convert(p.row[position], t), none})
			position = len(p.row) + len(appended) - 1
			p.failHere(f.At, "")
		}
		typed = append(typed, position)
	}
	p.row = append(p.row, appended...)
	return own, typed, nil
}
