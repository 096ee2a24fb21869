package column

// This file knows the commonest cells by their views alone. They mean the same in every spelling, so a plain column costs its reading
// next to nothing.

// isCounting reports whether a cell is the commonest of short numbers: up to eight digits, of which the first is not zero.
func isCounting(view View) bool {
	return LeadingDigits(view.firstWord()) == view.Len() && byte(view.Head>>32) > '0'
}

// isPlainFraction reports whether a cell is a short number with a point that cannot be a thousands mark, as 19.90 is.
func isPlainFraction(view *View) bool {
	whole := LeadingDigits(view.firstWord())
	places := view.Len() - whole - 1
	if !view.IsInline() || uint(whole-1) >= 7 || places < 1 || places == len("000") || byte(view.firstWord()>>(8*uint(whole)&63)) != '.' {
		return false
	}
	shift := 8 * uint(whole+1)
	return LeadingDigits(view.firstWord()>>shift|view.Tail>>32<<(64-shift)) == places
}

// beginsWord reports whether a cell's first three bytes show that it is no value and no mark.
func beginsWord(view View) bool {
	const lower = 0x202020
	start := uint32(view.Head>>32) & 0xffffff
	first, second, third := byte(start), byte(start>>8), byte(start>>16)
	switch {
	case !isLetter(first) || !isLetter(second) || !isLetter(third) && !isDigit(third):
		return false
	case (second < 'a' || third < 'a') && mayBeginCurrency(first):
		return false
	}
	start |= lower
	return valueStarts[start%uint32(len(valueStarts))] != start
}

// valueStarts is a perfect hash table of how values, marks and currencies begin, if with three letters.
var valueStarts = func() (table [47]uint32) {
	const starts = "janfebmaraprmayjunjulaugsepoctnovdec" + "trufalinfnannul" + "lei"
	for i := 0; i < len(starts); i += 3 {
		start := uint32(starts[i]) | uint32(starts[i+1])<<8 | uint32(starts[i+2])<<16
		table[start%uint32(len(table))] = start
	}
	return table
}()

// PlainlyDiffer reports whether two cells that are not the same text are surely not the same value either.
func PlainlyDiffer(a, b View) bool {
	return isCounting(a) && isCounting(b) || beginsWord(a) || beginsWord(b)
}

// cells is a text vector's views, looked up once for a loop over its rows.
type cells struct {
	views   []View
	codes   []uint32 // nil unless the views are a dictionary's
	buffers [][]byte
}

func cellsOf(v *Vector) cells {
	if v.Dict != nil {
		return cells{v.Dict.Views(), v.Codes(), v.Dict.Buffers}
	}
	return cells{v.Views(), nil, v.Buffers}
}

func (c *cells) view(row int) *View {
	if c.codes != nil {
		return &c.views[c.codes[row]]
	}
	return &c.views[row]
}
