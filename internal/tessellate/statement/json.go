package statement

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
)

// This file has the functions on JSON. What they walk is compact and known to be valid.

func (p *Program) toJSON(c *call) ([]entry, error) {
	slots, slot := slotsOf(c.arguments), p.newSlot(jsonType)
	keys := make([][]byte, len(slots))
	for i, e := range c.arguments {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(column.AppendJSONString(keys[i], []byte(e.name)), ':')
	}
	p.add(slots, func() func(*rows) error {
		var b column.Builder
		readers := p.readers(slots)
		return func(r *rows) error {
			b.Start(jsonType.stored, r.count)
			for row := range r.count {
				start, object := len(b.Text()), append(b.Text(), '{')
				for i, from := range slots {
					v := readers[i].read(r.vectors[from], row)
					object = v.appendJSON(append(object, keys[i]...))
				}
				if object = append(object, '}'); !utf8.Valid(object[start:]) {
					r.fail(row, "", object[start:], notUTF8)
				}
				b.SetAppended(row, object)
			}
			r.vectors[slot] = b.Finish()
			return nil
		}
	})
	return []entry{{"json", slot, none}}, nil
}

func (p *Program) fromJSON(c *call) (results []entry, _ error) {
	if len(c.arguments) != 1 {
		return nil, usageError(c.At, "^fromJson takes one column")
	}
	from, members := c.arguments[0].slot, map[string]int{}
	if !p.slots[from].isJSON {
		from = p.convert(c.arguments[0], jsonType)
	}
	first := len(p.slots)
	for i, f := range c.Results {
		members[f.Name] = i
		p.newSlot(jsonType)
	}
	others := p.newTally("row", fmt.Sprintf("in column %q held no JSON object, so ^fromJson gave nulls", c.arguments[0].name))
	p.add([]int{from}, func() func(*rows) error {
		builders, reader := make([]column.Builder, len(c.Results)), cells{fieldType: jsonType}
		found := make([][]byte, len(builders))
		return func(r *rows) error {
			for i := range builders {
				builders[i].Start(jsonType.stored, r.count)
			}
			for row := range r.count {
				clear(found)
				if v := reader.read(r.vectors[from], row); v.class != null && v.bytes[0] == '{' {
					findMembers(found, v.bytes, members)
				} else if v.class != null {
					others.count.Add(1)
				}
				for i, member := range found {
					if member == nil || member[0] == 'n' {
						builders[i].SetNull(row)
					} else {
						builders[i].SetBytes(row, member)
					}
				}
			}
			for i := range builders {
				r.vectors[first+i] = builders[i].Finish()
			}
			return nil
		}
	})
	for i, f := range c.Results {
		if results = append(results, entry{f.Name, first + i, none}); f.Type == "" {
			results[i].slot = p.convert(results[i], stringType)
		}
	}
	return results, c.needResults()
}

// findMembers sets found to the values of an object's wanted members.
func findMembers(found [][]byte, object []byte, wanted map[string]int) {
	var unescaped [64]byte
	for key, value := range column.JSONItems(object) {
		name := key[1 : len(key)-1]
		if bytes.IndexByte(name, '\\') >= 0 {
			name = column.AppendUnquotedJSON(unescaped[:0], key)
		}
		if i, ok := wanted[string(name)]; ok {
			found[i] = value
		}
	}
}
