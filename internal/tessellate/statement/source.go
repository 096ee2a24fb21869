package statement

import (
	"bytes"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// Declare gives the rows of a file, which is read literally, their names and types. It must come first.
func (p *Program) Declare(source *spec.Records) (err error) {
	shown := slotsOf(p.row)
	if source.Shape != spec.Columns {
		p.row, shown = p.row[spec.FirstCell:], []int{spec.RawRow}
		for _, e := range p.row {
			p.slots[e.slot] = plainText
		}
	}
	switch source.Shape {
	case spec.Cells:
		p.checkWidth(source)
	case spec.Groups:
		err = p.findGroups(source)
	case spec.JSON:
		p.checkJSON()
	}
	if err == nil {
		err = p.declareFields(source, source.Shape != spec.Columns)
	}
	for i := 0; i < len(source.Partitions) && err == nil; i++ {
		err = p.appendColumn(source.Partitions[i].To, p.readPartition(source, i))
	}
	p.settle(source, shown)
	return err
}

// declareFields makes the row those of its columns that the fields name, or that lie at their positions.
func (p *Program) declareFields(records *spec.Records, byPosition bool) error {
	if len(records.Fields) == 0 {
		return nil
	}
	if byPosition && len(records.Fields) != len(p.row) {
		return usageError(records.At, "%s declared, and a row has %d", diag.Count(int64(len(records.Fields)), "field")+isOrAre(len(records.Fields)), len(p.row))
	}
	var declared []entry
	for i, f := range records.Fields {
		e := entry{nameOf(f, i), 0, none}
		if byPosition {
			e.slot = p.row[i].slot
		} else if position, err := p.find(f); err != nil {
			return err
		} else {
			e = p.row[position]
		}
		if hasName(declared, e.name) {
			return usageError(f.At, "%q is declared twice", e.name)
		}
		var err error
		if e.slot, err = p.converted(e, f); err != nil {
			return err
		}
		declared = append(declared, e)
	}
	p.row = declared
	return nil
}

func isOrAre(n int) string {
	if n == 1 {
		return " is"
	}
	return " are"
}

func (p *Program) isNameless() bool {
	for i, e := range p.row {
		if e.name != positionalName(i) {
			return false
		}
	}
	return true
}

// checkWidth finds the rows of the wrong width, unless nothing gives a width.
func (p *Program) checkWidth(source *spec.Records) {
	if source.Ragged {
		p.cellCount = spec.CellCount
		for i := range p.row {
			p.row[i].cell = i
		}
		return
	}
	cut := p.newTally("row", "had too many cells, and lost the last, since strictParsing is false")
	p.add([]int{spec.CellCount, spec.FileWidth}, func() func(*rows) error {
		return func(r *rows) error {
			widths := column.Values[int32](r.vectors[spec.FileWidth])
			for row, count := range column.Values[int32](r.vectors[spec.CellCount]) {
				switch width := widths[row]; {
				case count == width:
				case !source.Lenient:
					r.faults = append(r.faults, fault{row, diag.Errorf(diag.DataError, "the row has %s, and not %d", diag.Count(int64(count), "cell"), width)})
				case count > width:
					cut.count.Add(1)
				}
			}
			return nil
		}
	})
}

func (p *Program) findGroups(source *spec.Records) error {
	re, err := java.CompileRegexp(source.Pattern)
	if err != nil {
		return usageError(source.At, "%v", err)
	}
	width := len(source.Fields)
	if width == 0 {
		width = re.Groups()
	}
	if width == 0 || width > re.Groups() {
		return usageError(source.At, "the pattern has %s, and each field needs one", diag.Count(int64(re.Groups()), "group"))
	}
	first := len(p.slots)
	p.row = nil
	for i := range width {
		p.row = append(p.row, entry{positionalName(i), p.newSlot(plainText), none})
	}
	p.add([]int{spec.RawRow}, func() func(*rows) error {
		builders := make([]column.Builder, width)
		return func(r *rows) error {
			for i := range builders {
				builders[i].Start(column.Of(column.Text), r.count)
			}
			for row := range r.count {
				setGroups(builders, re, r, row)
			}
			for i := range builders {
				r.vectors[first+i] = builders[i].Finish()
			}
			return nil
		}
	})
	return nil
}

func setGroups(builders []column.Builder, re *java.Regexp, r *rows, row int) {
	line := r.vectors[spec.RawRow].Bytes(row)
	bounds, err := re.Find(line)
	if err != nil {
		r.fail(row, "", line, err.Error())
	} else if bounds == nil {
		r.fail(row, "", line, "does not match the pattern")
	}
	for i := range builders {
		if bounds == nil || bounds[2*i+2] < 0 {
			builders[i].SetNull(row)
		} else {
			builders[i].SetBytes(row, line[bounds[2*i+2]:bounds[2*i+3]])
		}
	}
}

// checkJSON makes the one column JSON. Here, unlike elsewhere, text that is not JSON is no string but a bad row.
func (p *Program) checkJSON() {
	slot := p.newSlot(jsonType)
	p.row[0].slot = slot
	blanks := p.newTally("blank line", "held no JSON, and gave no row")
	p.add([]int{spec.RawRow}, func() func(*rows) error {
		c := converter{fieldType: jsonType}
		var filled sieve
		return func(r *rows) error {
			filled.kept = filled.kept[:0]
			for row := range r.count {
				if len(bytes.TrimSpace(r.vectors[spec.RawRow].Bytes(row))) > 0 {
					filled.kept = append(filled.kept, uint32(row))
				}
			}
			blanks.count.Add(int64(r.count - len(filled.kept)))
			filled.keep(r)
			c.start(r.count)
			for row := range r.count {
				line := r.vectors[spec.RawRow].Bytes(row)
				if !utf8.Valid(line) {
					c.out.SetNull(row)
					r.fail(row, "", line, notUTF8)
				} else if err := c.setCompact(row, line); err != nil {
					c.out.SetNull(row)
					r.fail(row, "", line, "is not JSON: "+err.Error())
				}
			}
			r.vectors[slot] = c.out.Finish()
			return nil
		}
	})
}

// ofFile returns a slot that has, in each row, what work makes of the path of the row's file.
func (p *Program) ofFile(work func(path string) (value, error)) int {
	slot := p.newSlot(plainText)
	p.add(nil, func() func(*rows) error {
		var codes column.Builder
		var latest string
		var dict *column.Vector
		return func(r *rows) error {
			if path := r.path(); dict == nil || path != latest { // a batch is of one file
				v, err := work(path)
				if err != nil {
					return err
				}
				latest, dict = path, column.TextVector([]string{string(v.bytes)})
				if dict.Type = plainText.stored; v.class == null {
					dict.Valid = column.Bitmap{0}
				}
			}
			if dict.IsNull(0) {
				r.vectors[slot] = codes.Nulls(plainText.stored, r.count)
			} else {
				r.vectors[slot] = codes.StartCodes(dict, r.count)
				clear(r.vectors[slot].Data)
			}
			return nil
		}
	})
	return slot
}
