package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

const (
	sharedXML = `<sst><si><t>name</t></si><si><r><t>ri</t></r><r><t>ch_x000A_</t></r><rPh><t>guide</t></rPh></si></sst>`
	stylesXML = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`
	sheetXML  = `<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="str"><v>x</v></c></row>` +
		`<row r="2"><c t="s"><v>1</v></c><c><v>19.899999999999999</v></c></row><row r="3"><c r="B3" s="1"><v>59</v></c></row>` +
		`<row r="4"><c t="e"><v>#N/A</v></c><c><f>1+1</f><v>2</v></c></row><row r="9"><c s="1"/></row></sheetData></worksheet>`
)

func readBook(t *testing.T, shared, styles, sheet string, options spec.Read) (string, error) {
	return readBookWith(t, `<workbook><sheet name="only" id="1"/></workbook>`, shared, styles, sheet, options)
}

func readBookWith(t *testing.T, workbook, shared, styles, sheet string, options spec.Read) (string, error) {
	content := book(t, sheet, parts{"book": workbook, "shared": shared, "styles": styles})
	out, _, err := tryEncode(spec.Settings{Threads: 1}, scan(content, options), spec.Write{})
	return out, err
}

func TestASheetHasCellsOfEveryKind(t *testing.T) {
	got, err := readBook(t, sharedXML, stylesXML, sheetXML, spec.Read{})
	if want := "name,x\n\"rich\n\",19.9\n,1900-02-28\n#N/A,2\n"; err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestASheetsNumberIsATimeOnlyIfItsFormatSaysSo(t *testing.T) {
	for _, c := range [][3]string{
		{`[mm]:ss`, "0.5", "12h"}, {`[Red][h]:mm`, "1.5", "1d12h"}, {`yyyy-mm-dd`, "61", "1900-03-01"}, {`yyyy-mm-dd`, "60", "60"},
		{`0.0 "[mm]"`, "12.5", "12.5"}, {`0 "[hPa]"`, "1013", "1013"}, {`0\[\s\]`, "3", "3"}, {`0 "days"`, "3", "3"}, {`[Magenta]0`, "3", "3"},
	} {
		styles := `<s><numFmt numFmtId="164" formatCode='` + c[0] + `'/><cellXfs><xf numFmtId="164"/></cellXfs></s>`
		got, err := readBook(t, sharedXML, styles, `<sheetData><row><c><v>`+c[1]+`</v></c></row></sheetData>`, spec.Read{NoHeader: true})
		if err != nil || got != "column1\n"+c[2]+"\n" {
			t.Errorf("%s as %s: got %q, %v; want %s", c[1], c[0], got, err, c[2])
		}
	}
}

func TestAWorkbookCountsFrom1904WhateverItsExtensionsSay(t *testing.T) {
	const workbook = `<workbook><workbookPr date1904="1"/><sheet name="only" id="1"/><extLst><ext><x15:workbookPr chartTrackingRefBase="1"/></ext></extLst></workbook>`
	got, err := readBookWith(t, workbook, sharedXML, stylesXML, `<sheetData><row><c s="1"><v>43889</v></c></row></sheetData>`, spec.Read{NoHeader: true})
	if err != nil || got != "column1\n2024-02-29\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestASheetsCharacterMayBeEscapedAsAPair(t *testing.T) {
	got, err := readBook(t, `<sst><si><t>_xD83D__xDE00_ _xD83D__x0041_</t></si></sst>`, stylesXML, `<sheetData><row><c t="s"><v>0</v></c></row></sheetData>`, spec.Read{})
	if err != nil || got != "😀 _xD83D_A\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestSkippedLinesOfASheetAreItsRows(t *testing.T) {
	const sheet = `<sheetData><row><c t="s"><v>1</v></c><c r="D1"><v>0</v></c></row><row><c t="s"><v>0</v></c></row><row><c><v>7</v></c></row></sheetData>`
	if got, err := readBook(t, sharedXML, stylesXML, sheet, spec.Read{SkipLines: 1}); err != nil || got != "name\n7\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestASheetsLastCellIsReachedQuickly(t *testing.T) {
	const sheet = `<sheetData><row><c><v>1</v></c><c><v>2</v></c></row><row r="1048576"><c r="XFD1048576"><v>3</v></c></row></sheetData>`
	got, err := readBook(t, sharedXML, stylesXML, sheet, spec.Read{})
	if err != nil || strings.Count(got, "\n") != 2 || !strings.HasSuffix(got, ",3\n") {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func TestASheetKeepsItsEmptyRowsIfAsked(t *testing.T) {
	const sheet = `<sheetData><row><c><v>1</v></c><c><v>2</v></c></row><row r="3"><c><v>3</v></c></row></sheetData>`
	if got, err := readBook(t, sharedXML, stylesXML, sheet, spec.Read{KeepEmptyRows: true}); err != nil || got != "1,2\n,\n3,\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

// FuzzWorkbook changes the XML, since a changed archive would only fail its checksum.
func FuzzWorkbook(f *testing.F) {
	f.Add(sharedXML, stylesXML, sheetXML)
	f.Add(sharedXML, stylesXML, sheetOf("k|n\na|1\n\n|<c><f t=\"array\" ref=\"B4:C5\"/></c>", "A2:A4", "B2:C3"))
	f.Fuzz(func(t *testing.T, shared, styles, sheet string) {
		_, err := readBook(t, shared, styles, sheet, spec.Read{})
		if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Kind != diag.DataError) {
			t.Fatal(err)
		}
	})
}
