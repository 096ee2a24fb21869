package column

import (
	"bytes"

	"github.com/tenon/tenon/internal/diag"
)

// Misread returns the first cell of v to which the type taken would give a value that the type own does not, or nil.
// The two differ at most in their spellings.
func Misread(v *Vector, own, taken Type) *CellError {
	if !own.Contains(func(kind Kind) bool { return kind == Text }) || readAlike(own, taken) {
		return nil
	}
	var spaces [2][]byte
	for row := range v.Len {
		if cell := misreadCell(&spaces, v, row, &own, &taken); cell != nil {
			cell.Row = row
			return cell
		}
	}
	return nil
}

// readAlike reports whether no cell need be looked at. Only a wary spelling departs from the plain one on a plain number.
func readAlike(own, taken Type) bool {
	for i, field := range own.Fields {
		if !readAlike(field.Type, taken.Fields[i].Type) {
			return false
		}
	}
	return own.Kind != Text || own.Spelling == taken.Spelling || taken.Spelling == nil && own.Spelling.Trusts()
}

func misreadCell(spaces *[2][]byte, v *Vector, row int, own, taken *Type) (cell *CellError) {
	switch {
	case v.IsNull(row):
	case own.Kind == Struct:
		for i := 0; i < len(own.Fields) && cell == nil; i++ {
			cell = misreadCell(spaces, v.Children[i], row, &own.Fields[i].Type, &taken.Fields[i].Type)
		}
	case own.Kind.IsNested():
		for from, to := v.Elements(row); from < to && cell == nil; from++ {
			cell = misreadCell(spaces, v.Children[0], from, &own.Fields[0].Type, &taken.Fields[0].Type)
		}
	case own.Kind == Text:
		flat, entry := v.Entry(row)
		text := flat.Bytes(entry)
		read, style, refusal := taken.Spelling.respell(&spaces[0], text, anyValue)
		if refusal != "" || style == 0 && !new(Number).Scan(read) {
			return nil
		}
		meant, _, doubt := own.Spelling.respell(&spaces[1], text, anyValue)
		if doubt != "" || !bytes.Equal(meant, read) && (own.Spelling != nil || new(Number).Scan(text)) {
			return &CellError{Text: string(text), Problem: diag.Textf("would lose its column's spelling, and be taken for the plain %s", string(read))}
		}
	}
	return cell
}
