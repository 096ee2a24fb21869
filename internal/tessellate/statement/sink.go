package statement

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Present makes the row what a sink writes: its declared columns, as text unless it is typed, and then any folder.
func (p *Program) Present(sink *spec.Records) (err error) {
	shown, folder := slotsOf(p.row), none
	if len(sink.Partitions) > 0 {
		if folder, err = p.spellFolder(sink); err != nil {
			return err
		}
	}
	byPosition := p.isNameless() && !slices.ContainsFunc(sink.Fields, func(f spec.Field) bool { return f.Ordinal != nil || hasName(p.row, f.Name) })
	if err := p.declareFields(sink, byPosition); err != nil {
		return err
	}
	if err := p.render(sink); err != nil {
		return err
	}
	if folder != none {
		p.row = append(p.row, entry{"partition", folder, none})
	}
	p.settle(sink, shown)
	return nil
}

func (p *Program) render(sink *spec.Records) error {
	if sink.Shape == spec.Line || sink.Shape == spec.JSON {
		if at := slices.Index(names(p.row), "line"); at >= 0 && sink.Shape == spec.Line {
			p.row = p.row[at : at+1]
		}
		if len(p.row) != 1 {
			return usageError(sink.At, "this format writes one column, and there are %d: %s", len(p.row), diag.List(names(p.row))).
				Hintf(`declare one, or end the transform with "^toJson{} ->"`)
		}
	}
	for i := range p.row {
		e := &p.row[i]
		switch t := p.slots[e.slot]; {
		case sink.Shape == spec.Columns && t == plainText:
			e.slot = p.convert(*e, stringType)
		case sink.Shape == spec.Columns:
		case sink.Shape == spec.JSON:
			if !t.isJSON {
				e.slot = p.convert(*e, jsonType)
			}
			e.slot = p.print(*e, func(dst []byte, v *value) ([]byte, string) { return v.appendJSON(dst), "" })
		case sink.Shape == spec.Line || sink.Quote != '"':
			marks := marksOf(sink)
			name, problem := marks.appendCell(nil, &value{class: text, bytes: []byte(e.name)})
			if problem != "" {
				return usageError(sink.At, "the name %q %s", e.name, problem)
			}
			e.slot, e.name = p.print(*e, marks.appendCell), string(name)
		case !t.isText() && !t.stored.Kind.IsInteger(): // which are printed alike everywhere
			e.slot = p.print(*e, func(dst []byte, v *value) ([]byte, string) { return v.appendText(dst), "" })
		}
	}
	return nil
}

// print returns a slot that has the text which spell appends for each of a column's values, unless it finds a problem.
func (p *Program) print(e entry, spell func(dst []byte, v *value) (_ []byte, problem string)) int {
	from, slot := p.slots[e.slot], p.newSlot(&fieldType{stored: column.Of(column.Binary)})
	p.add([]int{e.slot}, func() func(*rows) error {
		var b column.Builder
		var v value
		c := cells{fieldType: from}
		return func(r *rows) error {
			b.Start(column.Of(column.Binary), r.count)
			for row := range r.count {
				v = c.read(r.vectors[e.slot], row)
				grown, problem := spell(b.Text(), &v)
				if b.SetAppended(row, grown); problem != "" {
					r.fail(row, e.name, v.appendText(nil), problem)
				}
			}
			r.vectors[slot] = b.Finish()
			return nil
		}
	})
	return slot
}

// marks are the characters that a cell cannot simply hold.
type marks struct {
	all   string
	quote []byte // nil if there is none
}

func marksOf(sink *spec.Records) marks {
	m := marks{all: "\r\n"}
	if sink.Shape == spec.Cells {
		if m.all += string(sink.Delimiter); sink.Quote != spec.NoQuote {
			m.all, m.quote = m.all+string(sink.Quote), []byte(string(sink.Quote))
		}
	}
	return m
}

func (m marks) appendCell(dst []byte, v *value) (_ []byte, problem string) {
	start := len(dst)
	if dst = v.appendText(dst); !bytes.ContainsAny(dst[start:], m.all) {
		return dst, ""
	}
	if m.quote == nil {
		return dst, fmt.Sprintf("holds one of %q, and this sink has no quotes to keep it in one cell", m.all)
	}
	doubled := bytes.ReplaceAll(dst[start:], m.quote, slices.Concat(m.quote, m.quote))
	return append(append(append(dst[:start], m.quote...), doubled...), m.quote...), ""
}
