package engine_test

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// parts are those of a workbook's archive, by name.
type parts map[string]string

// book returns a workbook of one sheet, with some parts added or replaced.
func book(t failer, sheet string, changed parts) string {
	all := parts{
		"_rels/.rels": `<R><Relationship Type="/officeDocument" Target="book"/></R>`,
		"_rels/book.rels": `<R><Relationship Id="1" Target="sheet"/><Relationship Id="2" Target="second"/>` +
			`<Relationship Id="3" Type="/chartsheet" Target="chart"/><Relationship Type="/styles" Target="styles"/>` +
			`<Relationship Type="/sharedStrings" Target="shared"/></R>`,
		"book": `<workbook><sheet name="only" id="1"/></workbook>`, "shared": sharedXML, "styles": stylesXML, "sheet": sheet,
	}
	maps.Copy(all, changed)
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range all {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = io.WriteString(part, text)
		must(t, err)
	}
	must(t, archive.Close())
	return content.String()
}

// sheetOf takes rows of cells that "|" parts: numbers, text, or a cell's own XML. Empty rows are left out, as Excel leaves them.
func sheetOf(rows string, merged ...string) string {
	text := "<worksheet><sheetData>"
	for i, row := range strings.Split(rows, "\n") {
		if row == "" {
			continue
		}
		text += fmt.Sprintf(`<row r="%d">`, i+1)
		for cell := range strings.SplitSeq(row, "|") {
			switch _, err := strconv.ParseFloat(cell, 64); {
			case cell == "" || err == nil:
				cell = "<c><v>" + cell + "</v></c>"
			case cell[0] != '<':
				cell = `<c t="inlineStr"><is><t>` + cell + "</t></is></c>"
			}
			text += cell
		}
		text += "</row>"
	}
	text += "</sheetData>"
	for _, cells := range merged {
		text += `<mergeCell ref="` + cells + `"/>`
	}
	return text + "</worksheet>"
}

// withElement adds one after a sheet's rows.
func withElement(sheet, element string) string {
	return strings.Replace(sheet, "</sheetData>", "</sheetData>"+element, 1)
}

func rowsOf(content string) string { return outcome(spec.Settings{}, scan(content, spec.Read{})) }

func TestATablesTotalsRowIsNotData(t *testing.T) {
	t.Parallel()
	const rows = "k|amt|aside\na|5\nb|6\nTotal|<c><f>SUBTOTAL(109,[amt])</f></c>"
	for _, c := range [][3]string{
		{rows, `ref="A1:B4" totalsRowCount="1"`, "k,amt,aside\na,5,\nb,6,\n"},
		{rows + "|kept", `ref="A1:B4" totalsRowCount="1"`, "k,amt,aside\na,5,\nb,6,\n,,kept\n"},
		{"k|amt\na|5\nTotal|5", `ref="A1:B3" totalsRowShown="0"`, "k,amt\na,5\nTotal,5\n"},
	} {
		content := book(t, sheetOf(c[0]), parts{"_rels/sheet.rels": `<R><Relationship Type="/table" Target="t"/></R>`, "t": "<table " + c[1] + "/>"})
		expect(t, c[1], rowsOf(content), c[2])
	}
}

func TestAMergedCellBelongsToEachOfItsRows(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rows, merged, want string }{
		{"k|n\nNorth|1\n|2\nSouth|4", "A2:A3", "k,n\nNorth,1\nNorth,2\nSouth,4\n"},
		{"n|k|day\n1|a,b|<c s=\"1\"><v>45351</v></c>\n2\n\n3|hidden", "C2:C3 B2:B5", "n,k,day\n1,\"a,b\",2024-02-29\n2,\"a,b\",2024-02-29\n,\"a,b\",\n3,\"a,b\",\n"},
		{"k|n\na|10\nb|10\nc|1", "B2:B3", "k,n\na,10\nb,\nc,1\n"},
		{"k|t\na|<c s=\"2\"><v>0.5</v></c>\nb", "B2:B3", "k,t\na,12h\nb,\n"},
		{"k|l|n\na||1\n||2", "A2:B3", "k,l,n\na,,1\na,,2\n"},
		{"Title\n\nk|n\n\na|1", "A1:B2 A3:A4 B3:B4", "k,n\na,1\n"},
	} {
		expect(t, c.rows, rowsOf(book(t, sheetOf(c.rows, strings.Fields(c.merged)...), nil)), c.want)
	}
	twoRows := book(t, sheetOf("k|Sales\n|net|gross\na|1|2", "A1:A2", "B1:C1"), nil)
	expect(t, "a header of two rows", outcome(spec.Settings{}, scan(twoRows, spec.Read{SkipLines: 1})), "k,net,gross\na,1,2\n")
}

func TestAMergedNumberIsNoKey(t *testing.T) {
	t.Parallel()
	path := fileWith(t, t.TempDir(), "in.xlsx", book(t, sheetOf("id|item\n7|pen\n|ink\n8|pen", "A2:A3"), nil))
	tall := book(t, sheetOf("k|2015\n\na|1", "A1:A2", "B1:B2"), nil)
	expect(t, "a number in the header", outcome(spec.Settings{}, &spec.Group{Input: scan(tall, spec.Read{}), By: []string{"2015"}}), "2015\n1\n")
	const refusal = "!in.xlsx…A2:A3"
	id, text := []string{"id"}, func(text string) spec.Expression { return spec.Expression{Text: text} }
	for _, path := range []string{path, filepath.Dir(path)} {
		in, other := func() spec.Query { return &spec.Scan{Path: path} }, func() spec.Query { return scan("id\n7\n", spec.Read{}) }
		for query, want := range map[spec.Query]string{
			&spec.Group{Input: in(), By: id}: refusal,
			&spec.Group{Input: &spec.Select{Input: in(), Columns: text("id::int64 + 1 as id")}, By: id}: refusal,
			&spec.Dedup{Input: in()}: refusal,
			&spec.Sort{Input: &spec.Select{Input: in(), Columns: text("id as k")}, Keys: []spec.SortKey{{Column: "k"}}}:     refusal,
			&spec.Window{Input: &spec.Filter{Input: in(), Where: text("item <> ''")}, By: id, Aggregates: text("count(*)")}: refusal,
			&spec.Group{Input: &spec.Concat{Inputs: []spec.Query{other(), in()}}, By: id}:                                   refusal,
			&spec.Pivot{Input: in(), Names: "item", Aggregate: text("count(*)")}:                                            refusal,
			&spec.Join{Left: other(), Right: in(), Keys: []spec.Key{{Left: "id", Right: "id"}}}:                             refusal,
			&spec.Join{Left: other(), Right: in(), Where: text("left.id = right.id")}:                                       refusal,
			&spec.Group{Input: in(), By: []string{"item"}, Aggregates: text("sum(id) as s")}:                                "item,s\npen,15\nink,\n",
			&spec.Group{Input: &spec.Fill{Input: in(), Columns: id}, By: id, Aggregates: text("count(*) as n")}:             "id,n\n7,2\n8,1\n",
		} {
			expect(t, fmt.Sprintf("%T", query), outcome(spec.Settings{}, query), want)
		}
	}
}

func TestAMergedFigureIsAKeyAndIsNotAddedUp(t *testing.T) {
	t.Parallel()
	text := func(text string) spec.Expression { return spec.Expression{Text: text} }
	for _, figure := range []string{"100", "$1,200.00", "90m", "5%"} {
		content := book(t, sheetOf("n|v\n<c t=\"str\"><v>"+figure+"</v></c>|1\n|2", "A2:A3"), nil)
		in := func() spec.Query { return scan(content, spec.Read{}) }
		joined := func() spec.Query {
			return &spec.Join{Left: scan("v,n\n1,5\n", spec.Read{}), Right: in(), Keys: []spec.Key{{Left: "v", Right: "v"}}}
		}
		for query, want := range map[spec.Query]string{
			&spec.Group{Input: in(), Aggregates: text("sum(n)")}:                                                                   "!A2:A3…stored as text",
			&spec.Group{Input: &spec.Select{Input: in(), Columns: text("trim(n) as m")}, Aggregates: text("avg(m)")}:               "!A2:A3",
			&spec.Window{Input: in(), Aggregates: text("sum(n * v)")}:                                                              "!A2:A3",
			&spec.Group{Input: &spec.Unpivot{Input: in(), By: []string{"v"}}, Aggregates: text("sum(value)")}:                      "!A2:A3",
			&spec.Group{Input: joined(), Aggregates: text("sum(n_right)")}:                                                         "!A2:A3",
			&spec.Group{Input: joined(), Aggregates: text("sum(n) as s")}:                                                          "s\n5\n",
			&spec.Pivot{Input: in(), Names: "v", Values: "n", Function: "sum"}:                                                     "!A2:A3",
			&spec.Select{Input: &spec.Group{Input: in(), By: []string{"n"}, Aggregates: text("sum(v) as s")}, Drop: []string{"n"}}: "s\n3\n",
		} {
			expect(t, fmt.Sprintf("%s in %T", figure, query), outcome(spec.Settings{}, query), want)
		}
	}
}

func TestAFormulaWithoutAValueIsRefusedByItsCell(t *testing.T) {
	t.Parallel()
	awaiting := parts{"book": `<workbook><sheet name="only" id="1"/><calcPr fullCalcOnLoad="1"/></workbook>`}
	for _, c := range []struct {
		rows    string
		changed parts
		want    string
	}{
		{"a|b\n1|<c><f>A2</f></c>", nil, "!B2…never been calculated"},
		{"a|b\n1|2\n3|<c><f>A3</f><v></v></c>", nil, "!B3"},
		{"a|b\n1|<c><f>A2</f><v>0</v></c>", awaiting, "!B2"},
		{"a|b\n1|<c t=\"str\"><f>A2</f><v></v></c>", awaiting, "!B2"},
		{"a|b\n1|<c t=\"b\"><f>A2</f><v>0</v></c>", awaiting, "!B2"},
		{"a|b\n1|<c t=\"b\"><f>A2</f><v>0</v></c>", nil, "a,b\n1,false\n"},
		{"a|<c><f>A1</f></c>\n1|2", nil, "!B1"},
		{"a|b\n0|<c><f>A2</f><v>0</v></c>", nil, "a,b\n0,0\n"},
		{"a|b\n0|<c><f>A2+1</f><v>1</v></c>", awaiting, "a,b\n0,1\n"},
		{"a|b\nx|<c t=\"str\"><f>\"\"</f><v></v></c>", nil, "a,b\nx,\"\"\n"},
		{"<c><f>TODAY()</f></c>\n\na|b\n1|2", nil, "a,b\n1,2\n"},
	} {
		expect(t, c.rows, rowsOf(book(t, sheetOf(c.rows), c.changed)), c.want)
	}
	expect(t, "the sheet asks", rowsOf(book(t, withElement(sheetOf("a|b\n1|<c><f>A2</f><v>0</v></c>"), `<sheetCalcPr fullCalcOnLoad="1"/>`), nil)), "!B2")
	array := book(t, sheetOf("a|b|c\n1|<c><f t=\"array\" ref=\"B2:C2\">X()</f><v>0</v></c>|0"), awaiting)
	for name, want := range map[string]string{"a": "a\n1\n", "c": "!B2:C2"} {
		expect(t, name, outcome(spec.Settings{}, &spec.Select{Input: scan(array, spec.Read{}), Columns: spec.Expression{Text: name}}), want)
	}
}

func TestASheetsNumberHasTheDigitsThatItShows(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"General", "59.699999999999996", "59.7"}, {"General", "2.9999999999999996", "3"}, {"General", "0.33333333333333331", "0.333333333333333"},
		{"General", "-7.0000000000000007E-2", "-0.07"}, {"0.0", "1.2345", "1.2345"}, {"General", "9007199254740993", "9007199254740993"},
		{"General", "9007199254740993.0", "9007199254740993"}, {"General", "1.234567890123456E+15", "1234567890123456"},
		{"00000", "2138", "02138"}, {"00000;@", "2138.0", "02138"}, {"000", "-7", "-007"}, {"000", "12345", "12345"}, {"00000", "2.5", "2.5"},
		{`00000\-0000`, "21381234", "021381234"}, {"00.00", "5", "5"}, {"#,##0", "5", "5"}, {"000%", "1", "1"},
	} {
		styles := `<s><numFmt numFmtId="164" formatCode='` + c[0] + `'/><cellXfs><xf numFmtId="164"/></cellXfs></s>`
		expect(t, c[1]+" as "+c[0], rowsOf(book(t, sheetOf("n\n"+c[1]), parts{"styles": styles})), "n\n"+c[2]+"\n")
	}
}

func TestTheSheetThatHasAColumnIsNamed(t *testing.T) {
	t.Parallel()
	others := parts{
		"book":   `<workbook><sheet name="Chart" id="3"/><sheet name="Notes" id="1"/><sheet name="Data" id="2"/></workbook>`,
		"second": sheetOf("Title\n\n<c t=\"s\"><v>0</v></c>|amt\na|5"),
	}
	content := book(t, sheetOf("Read me\nsoon"), others)
	expect(t, "the first sheet of cells", rowsOf(content), "Read me\nsoon\n")
	expect(t, "a chart", outcome(spec.Settings{}, scan(content, spec.Read{Sheet: "Chart"})), `!is a chart…"Notes", "Data"`)
	expect(t, "an empty sheet", rowsOf(book(t, sheetOf(""), others)), `!"Notes" is empty…"Data"…--sheet`)
	for name, want := range map[string]string{"Name": `!--sheet "Data"`, "amt": `!--sheet "Data"`, "other": `!(the closest is "Read me"; if the file`} {
		expect(t, name, outcome(spec.Settings{}, &spec.Group{Input: scan(content, spec.Read{}), By: []string{name}}), want)
	}
}

func TestAWorkbookIsReplacedOnlyIfNothingIsLost(t *testing.T) {
	t.Parallel()
	plain := sheetOf("k|n\nb|1\na|2")
	for lost, content := range map[string]string{
		"":                      book(t, withElement(plain, `<sheetProtection/><headerFooter><oddHeader/></headerFooter>`), nil),
		"protection":            book(t, withElement(plain, `<sheetProtection sheet="1"/>`), nil),
		"printed headers":       book(t, withElement(plain, `<headerFooter><oddFooter>Confidential</oddFooter></headerFooter>`), nil),
		"hidden rows":           book(t, strings.Replace(plain, `<row r="2"`, `<row r="2" hidden="1"`, 1), nil),
		`the cells in "n"`:      book(t, sheetOf("k|n\nb|1\na|tbd"), nil),
		`the cells in "day"`:    book(t, sheetOf("k|day\nb|<c s=\"1\"><v>45351</v></c>\na|5"), nil),
		`the cells in "e"`:      book(t, sheetOf("k|e\nb|<c t=\"e\"><v>#DIV/0!</v></c>"), nil),
		`other sheets ("More")`: book(t, plain, parts{"book": `<workbook><sheet name="only" id="1"/><sheet name="More" id="2" state="hidden"/></workbook>`}),
		"formulas":              book(t, sheetOf("k|n\nb|<c><f>1</f><v>1</v></c>"), nil),
		"rows above the header": book(t, sheetOf("Title\n\nk|n\nb|1"), nil),
		"comments":              book(t, plain, parts{"_rels/sheet.rels": `<R><Relationship Type="/comments" Target="c"/></R>`}),
	} {
		for _, input := range []string{"in.xlsx", "*.xlsx"} {
			folder := t.TempDir()
			path := fileWith(t, folder, "in.xlsx", content)
			sorted := &spec.Sort{Input: &spec.Scan{Path: filepath.Join(folder, input)}, Keys: []spec.SortKey{{Column: "k"}}}
			_, err := engine.New(spec.Settings{}, storage.OS{}).Run(t.Context(), spec.Job{Query: sorted, Output: &spec.Output{Path: path}})
			after, readErr := os.ReadFile(path)
			if must(t, readErr); lost == "" {
				must(t, err)
				expect(t, input, rowsOf(string(after)), "k,n\na,2\nb,1\n")
				continue
			}
			expect(t, input, failure(t, err, diag.UsageError).Problem.String(), "!"+lost)
			equal(t, "the workbook is untouched", string(after) == content, true)
		}
	}
}

func TestAnOldOrProtectedWorkbookIsNamed(t *testing.T) {
	t.Parallel()
	for stream, want := range map[string]string{"EncryptedPackage": "!the workbook is protected by a password", "Workbook": "!this is an .xls workbook", "Other": "!.xls…password"} {
		content := make([]byte, 2048)
		copy(content, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
		copy(content[1024+128:], strings.Join(strings.Split(stream, ""), "\x00"))
		for _, name := range []string{"in.xlsx", "in.csv"} {
			expect(t, stream, outcome(spec.Settings{}, &spec.Scan{Path: fileWith(t, t.TempDir(), name, string(content))}), want)
		}
	}
}
