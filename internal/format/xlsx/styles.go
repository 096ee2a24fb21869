package xlsx

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A written sheet's cells have styles from one list, which is added once to a workbook's own.
const (
	headerCells = iota
	dateCells
	timestampCells
	timeCells
	fineTimestampCells
	fineTimeCells
	// wholeCells show every digit, and each of the next styles one more place.
	wholeCells
	cellStyles = wholeCells + sheetDigits + 1
)

func codeOf(style int) string {
	codes := []string{"General", `yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`, "hh:mm:ss", `yyyy\-mm\-dd\ hh:mm:ss.000`, "hh:mm:ss.000", "0"}
	if style < len(codes) {
		return codes[style]
	}
	return "0." + strings.Repeat("0", style-wholeCells)
}

// stylesMark is in the styles of a workbook that has the list, before the number of its first. A spreadsheet drops it when it renumbers them.
const stylesMark = "<!--tenon's styles start at "

// withStyles returns a workbook's styles with the list among them, and the number of its first.
func withStyles(styles document) (_ document, first int, err error) {
	if _, after, found := strings.Cut(string(styles), stylesMark); found {
		_, err := fmt.Sscanf(after, "%d", &first)
		return styles, first, err
	}
	lastID := 163 // of those that are built in
	for _, format := range styles.all("numFmt") {
		id, _ := strconv.Atoi(format.attribute("numFmtId"))
		lastID = max(lastID, id)
	}
	first, bold := len(styles.within("cellXfs")), len(styles.within("fonts"))
	formats, cells := "", fmt.Sprintf(`%s%d--><xf%s numFmtId="0" fontId="%d" fillId="0" borderId="0" applyFont="1"/>`, stylesMark, first, mainSpace, bold)
	for style := headerCells + 1; style < cellStyles; style++ {
		formats += fmt.Sprintf(`<numFmt%s numFmtId="%d" formatCode="%s"/>`, mainSpace, lastID+style, codeOf(style))
		cells += fmt.Sprintf(`<xf%s numFmtId="%d" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>`, mainSpace, lastID+style)
	}
	if first == 0 || bold == 0 {
		return "", 0, errors.New("its styles have no font or no format for cells")
	} else if styles.all("numFmts") == nil {
		styles = styles.before(`<numFmts`+mainSpace+`></numFmts>`, "fonts")
	}
	return styles.add("numFmts", formats).add("fonts", `<font`+mainSpace+`><b/><sz val="11"/><name val="Calibri"/></font>`).add("cellXfs", cells), first, nil
}
