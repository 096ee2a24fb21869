// Package statement applies a pipeline's field types, statements and functions to rows, a batch at a time.
package statement

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Program is steps that are bound to the columns of an input. Every vector that they read or make has a slot: first the
// input's columns, and then each step's results. Dropping, renaming and moving columns change only the row.
type Program struct {
	// InOrder says that batches must come one at a time, in their order.
	InOrder bool

	slots  []*fieldType
	inputs int
	row    []entry
	steps  []step

	// Of a source whose rows differ in width: the slot that counts their cells. Otherwise it is none.
	cellCount int
	// Of a program that sets bad rows aside: the slots that show such a row.
	shown   []int
	tallies []*tally
	notes   []diag.Text // of binding
}

// none is no slot.
const none = -1

// entry is a column of the row.
type entry struct {
	name string
	slot int
	// cell is the position in the file of a column that only the wider rows have, and otherwise none.
	cell int
}

type step struct {
	reads []int
	// start returns one worker's way to take the step.
	start func() func(*rows) error
}

// tally counts something that a note must tell.
type tally struct {
	noun  string
	what  string // follows the count of the noun
	count atomic.Int64
}

// New returns the program that leaves rows as they are.
func New(input column.Schema) *Program {
	p := &Program{inputs: len(input), cellCount: none}
	for _, field := range input {
		p.row = append(p.row, entry{field.Name, p.newSlot(typeOf(field.Type)), none})
	}
	return p
}

func (p *Program) newSlot(t *fieldType) int {
	p.slots = append(p.slots, t)
	return len(p.slots) - 1
}

func (p *Program) add(reads []int, start func() func(*rows) error) {
	p.steps = append(p.steps, step{reads, start})
}

func (p *Program) newTally(noun, what string) *tally {
	p.tallies = append(p.tallies, &tally{noun: noun, what: what})
	return p.tallies[len(p.tallies)-1]
}

// Schema returns the columns of the result.
func (p *Program) Schema() column.Schema {
	schema := make(column.Schema, len(p.row))
	for i, e := range p.row {
		schema[i] = column.Field{Name: e.name, Type: p.slots[e.slot].stored}
	}
	return schema
}

// Needs returns the input's columns, ascending, that make the wanted ones. Every step is taken, since any may fail.
func (p *Program) Needs(wanted []int) []int {
	var slots []int
	for _, position := range wanted {
		slots = append(slots, p.row[position].slot)
	}
	for _, s := range p.steps {
		slots = append(slots, s.reads...)
	}
	slices.Sort(slots)
	return slices.DeleteFunc(slices.Compact(slots), func(slot int) bool { return slot >= p.inputs })
}

// Notes tells what was ignored, and what was cut short since the latest Reset.
func (p *Program) Notes() []diag.Text {
	notes := slices.Clone(p.notes)
	for _, t := range p.Tallies() {
		notes = append(notes, t.Text())
	}
	return notes
}

// Tallies returns those of the notes that tell a number.
func (p *Program) Tallies() (tallies []diag.Tally) {
	for _, t := range p.tallies {
		if count := t.count.Load(); count > 0 {
			tallies = append(tallies, diag.Tally{Count: count, Noun: t.noun, After: diag.Textf(" %s", t.what)})
		}
	}
	return tallies
}

// Reset readies the program for another pass over its input.
func (p *Program) Reset() {
	for _, t := range p.tallies {
		t.count.Store(0)
	}
}

func usageError(at diag.Place, format string, args ...any) *diag.Error {
	err := diag.Errorf(diag.UsageError, format, args...)
	err.Asked = at
	return err
}

func names(entries []entry) []string {
	all := make([]string, len(entries))
	for i, e := range entries {
		all[i] = e.name
	}
	return all
}

func hasName(entries []entry, name string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
}

func slotsOf(entries []entry) []int {
	slots := make([]int, len(entries))
	for i, e := range entries {
		slots[i] = e.slot
	}
	return slots
}

// find returns the position in the row of the column that a field refers to.
func (p *Program) find(f spec.Field) (int, error) {
	if f.Ordinal != nil {
		if *f.Ordinal >= len(p.row) {
			return 0, usageError(f.At, "there is no column %d: the %d columns count from 0", *f.Ordinal, len(p.row))
		}
		return *f.Ordinal, nil
	}
	all := names(p.row)
	position := slices.Index(all, f.Name)
	switch {
	case position < 0:
		return 0, usageError(f.At, "there is no column %q; the columns are %s", f.Name, diag.List(all)).Hintf("%s", p.hintFor(f.Name))
	case slices.Contains(all[position+1:], f.Name):
		return 0, usageError(f.At, "several columns are named %q", f.Name).Hintf("refer to one by its position, such as %d", position)
	}
	return position, nil
}

// hintFor says what a name that no column has may have been meant as.
func (p *Program) hintFor(name string) string {
	switch {
	case strings.Contains(name, "^"):
		return "a function needs a space before it, and {} after it"
	case p.isNameless():
		return "if the first line is a header, set embedsSchema"
	}
	return diag.Closest(name, names(p.row))
}

// positionalName is the name of a column that nothing has named.
func positionalName(position int) string { return "column" + strconv.Itoa(position+1) }

// nameOf returns the name of a new column at a position.
func nameOf(f spec.Field, position int) string {
	if f.Ordinal != nil {
		return positionalName(position)
	}
	return f.Name
}

// checkNew refuses a name that the row has.
func (p *Program) checkNew(name string, at diag.Place) error {
	if hasName(p.row, name) {
		return usageError(at, "two columns would be named %q", name).Hintf("rename one with ->, or drop it")
	}
	return nil
}

// appendColumn ends the row with a slot, under a field's name and converted to its type.
func (p *Program) appendColumn(f spec.Field, slot int) (err error) {
	e := entry{nameOf(f, len(p.row)), slot, none}
	if err := p.checkNew(e.name, f.At); err != nil {
		return err
	}
	e.slot, err = p.converted(e, f)
	p.row = append(p.row, e)
	return err
}

// declaredType returns a field's type, or the usual one if it has none.
func declaredType(f spec.Field, usual *fieldType) (*fieldType, error) {
	if f.Type == "" {
		return usual, nil
	}
	t, err := parseType(f.Type)
	if err != nil {
		return nil, usageError(f.At, "%v", err)
	}
	return t, nil
}

// converted returns the slot that has a column's values in the type of a field, if that has one.
func (p *Program) converted(e entry, f spec.Field) (int, error) {
	t, err := declaredType(f, nil)
	if t == nil {
		return e.slot, err
	}
	return p.convert(e, t), nil
}

func (p *Program) convert(e entry, t *fieldType) int {
	from := p.slots[e.slot]
	if from.stored.Spelling != nil && t.stored.Kind.IsNumber() {
		e.slot = p.respell(e, from.stored.Spelling.Want())
	}
	slot := p.produce(e.name, t, []int{e.slot}, func() source {
		c := &cells{fieldType: from}
		return func(r *rows, row int) value { return c.read(r.vectors[e.slot], row) }
	})
	if newShortcut := shortcutTo(t); newShortcut != nil && from.isText() {
		p.tryFirst(e.slot, slot, newShortcut)
	}
	return slot
}

// respell returns a slot that has, spelt plainly, the numbers of a column that was read by Tenon's rules.
func (p *Program) respell(e entry, spelling *column.Spelling) int {
	slot := p.newSlot(plainText)
	p.add([]int{e.slot}, func() func(*rows) error {
		var respeller column.Respeller
		var active column.Bitmap
		return func(r *rows) error {
			for active = active.Filled(r.count); ; {
				plain, bad := respeller.Values(spelling, r.vectors[e.slot], column.Decimal.Styles(), active)
				if r.vectors[slot] = plain; bad == nil {
					return nil
				}
				r.fail(bad.Row, e.name, []byte(bad.Text), bad.Problem.String())
				active.Clear(bad.Row)
			}
		}
	})
	return slot
}

// source gives one worker a value for each row, which is valid until it gives the next.
type source func(r *rows, row int) value

// produce returns a new slot, which holds a source's values converted to a type. Messages know it by the name.
func (p *Program) produce(name string, t *fieldType, reads []int, start func() source) int {
	slot := p.newSlot(t)
	cut := p.newTally("time", fmt.Sprintf("in column %q lost the digits that are finer than %s holds", name, diag.Quote(t.stored.Notation)))
	p.add(reads, func() func(*rows) error {
		c, next := &converter{fieldType: t}, start()
		return func(r *rows) error {
			c.start(r.count)
			for row := range r.count {
				v := next(r, row)
				if problem := c.set(row, v); problem != "" {
					r.fail(row, name, v.appendText(nil), problem)
				}
			}
			if r.vectors[slot] = c.out.Finish(); c.cut > 0 {
				cut.count.Add(int64(c.cut))
				c.cut = 0
			}
			return nil
		}
	})
	return slot
}

// readers returns one worker's way to read each of some slots.
func (p *Program) readers(slots []int) []cells {
	readers := make([]cells, len(slots))
	for i, slot := range slots {
		readers[i].fieldType = p.slots[slot]
	}
	return readers
}
