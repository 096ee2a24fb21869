package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"archive/zip"

	"github.com/klauspost/compress/flate"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	relation      = schemas + "officeDocument/2006/relationships"
	relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType   = `" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
	contentTypes  = "[Content_Types].xml"
)

// ownComment is on the archive's entry for a sheet that Tenon wrote, until a spreadsheet saves it.
const ownComment = "tenon"

// staleComment is on the entry for the workbook's main part once a sheet that formulas refer to has been replaced, until the same.
const staleComment = "tenon: stale"

// firstWorkbook is how the reader knows one that release 9a2d68c wrote.
const firstWorkbook = `<workbook` + mainSpace + ` xmlns:r="` + relation + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`

const blankStyles = declaration + `<styleSheet` + mainSpace + `><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
	`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
	`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="1"><xf numFmtId="0"/></cellXfs>` +
	`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

// Book is a workbook to which sheets are being added. Release must follow.
type Book struct {
	// old is the archive whose other parts are copied, or nil.
	old *zip.Reader
	// parts are those that are written anew, by name. One that is empty is left out.
	parts            map[string]document
	main, styles     string
	tabs             []tab
	firstStyle       int
	added            []addedTab
	since1904, stale bool
	// attached has, by a sheet's part, what it is related to.
	attached map[string][]relationship
	sheets   []*writtenSheet
}

// NewBook returns one that has no sheets.
func NewBook() *Book {
	b := &Book{main: "xl/workbook.xml", parts: map[string]document{
		contentTypes: declaration + `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml` + contentType + `sheet.main+xml"/></Types>`,
		"_rels/.rels":                declaration + relationships + `<Relationship Id="rId1" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": declaration + relationships + `</Relationships>`,
		"xl/workbook.xml":            declaration + `<workbook` + mainSpace + `><bookViews><workbookView/></bookViews><sheets></sheets></workbook>`,
	}}
	_ = b.takeStyles() // which cannot fail on these
	return b
}

// OpenBook returns one that has all that a file has. That must stay open until the book is written.
func OpenBook(ctx context.Context, env format.Env, in *storage.Input) (*Book, error) {
	b := &Book{parts: map[string]document{}}
	return b, withWorkbook(ctx, env, in, func(w *workbook) error {
		b.old, b.main, b.tabs, b.since1904 = w.archive, w.main, w.tabs, w.since1904
		related, err := w.relations(w.main)
		b.stale, b.attached = w.isStale, map[string][]relationship{}
		for i := 0; i < len(w.tabs) && err == nil; i++ {
			b.attached[w.tabs[i].part], err = w.relations(w.tabs[i].part)
		}
		if at := slices.IndexFunc(related, func(r relationship) bool { return r.kind == "styles" }); at >= 0 {
			b.styles = related[at].target
		}
		for _, name := range []string{contentTypes, b.main, relationsOf(b.main), b.styles} {
			if name != "" && err == nil {
				b.parts[name], err = w.document(name)
			}
		}
		if err == nil && !strings.Contains(string(b.parts[b.main]), schemas) {
			return diag.Errorf(diag.DataError, "this is a Strict Open XML workbook, to which Tenon cannot add").In(in.Path).Hintf("save it as an ordinary one")
		} else if err != nil {
			return err
		}
		return b.takeStyles()
	})
}

func (w *workbook) document(name string) (document, error) {
	var text strings.Builder
	if err := w.walk(name, func(*element) error { return nil }); err != nil {
		return "", err
	}
	part, err := w.part(name).Open()
	if err == nil {
		_, err = io.Copy(&text, io.LimitReader(part, mostListed))
	}
	if text.Len() == mostListed || text.Len() == 0 {
		err = fmt.Errorf("%s is empty or too long", name)
	}
	return document(text.String()), err
}

func (b *Book) takeStyles() (err error) {
	if b.styles == "" {
		b.styles, _ = b.addPart("styles%d.xml", "styles")
		b.parts[b.styles] = blankStyles
	}
	b.parts[b.styles], b.firstStyle, err = withStyles(b.parts[b.styles])
	return err
}

func (b *Book) has(name string) bool {
	return b.parts[name] != "" || b.old != nil && slices.ContainsFunc(b.old.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) }) ||
		slices.ContainsFunc(b.tabs, func(t tab) bool { return t.part == name })
}

// addPart declares a part of the workbook, whose name has a number that makes it free.
func (b *Book) addPart(pattern, kind string) (name, id string) {
	links := relationsOf(b.main)
	for n := 1; ; n++ {
		target := strings.Replace(fmt.Sprintf(pattern, n), "styles1.", "styles.", 1)
		if name, id = path.Join(path.Dir(b.main), target), fmt.Sprint("tenon-", kind, n); !b.has(name) && !strings.Contains(string(b.parts[links]), id) {
			b.parts[contentTypes] = b.parts[contentTypes].add("Types", `<Override PartName="/`+escapeXML(name)+contentType+kind+`+xml"/>`)
			b.parts[links] = b.parts[links].add("Relationships", `<Relationship Id="`+id+`" Type="`+relation+"/"+kind+`" Target="`+target+`"/>`)
			return name, id
		}
	}
}

func checkSheetName(name string) error {
	const longest = 31
	if name == "" || len(utf16.Encode([]rune(name))) > longest || strings.ContainsAny(name, `\/?*[]:`) || strings.Trim(name, "'") != name || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return diag.Errorf(diag.UsageError, "%q cannot name a sheet", name).Hintf(`use up to %d characters, none of \ / ? * [ ] :, and no ' at either end`, longest)
	}
	return nil
}

// Sheet returns the format whose rows become a sheet, which takes the place of one that has its name, if that is allowed. It writes nothing itself.
// Of the sheets that are new, one that leads comes first.
func (b *Book) Sheet(name string, overwrite, leads bool) (format.Format, error) {
	f, at := Format(), slices.IndexFunc(b.tabs, func(t tab) bool { return strings.EqualFold(t.name, name) })
	switch err := checkSheetName(name); {
	case err != nil:
		return f, err
	case slices.ContainsFunc(b.sheets, func(s *writtenSheet) bool { return s.number == at }):
		return f, diag.Errorf(diag.UsageError, "two outputs would be written to this one sheet")
	case at >= 0 && !overwrite:
		return f, diag.Errorf(diag.IOError, "the sheet exists").Hintf("to replace it, leave out %v", opt.NoOverwrite)
	case at >= 0 && !b.tabs[at].hasCells:
		return f, diag.Errorf(diag.UsageError, "the sheet %q is a chart or a form", name).Hintf("choose another name")
	case at >= 0:
		if err := b.clear(b.tabs[at]); err != nil {
			return f, err
		}
	default:
		at = len(b.tabs)
		part, id := b.addPart("worksheets/sheet%d.xml", "worksheet")
		b.tabs = append(b.tabs, tab{name: name, part: part, hasCells: true})
		if b.added = append(b.added, addedTab{at, id}); leads {
			b.added = append([]addedTab{{at, id}}, b.added[:len(b.added)-1]...)
		}
	}
	sheet := &writtenSheet{Book: b, number: at}
	b.sheets, f.Create = append(b.sheets, sheet), sheet.create
	return f, nil
}

// addedTab is one's position among the tabs, and the ID of its relationship.
type addedTab struct {
	number int
	id     string
}

// listTabs puts the new sheets after the others.
func (b *Book) listTabs() {
	last := 0
	for _, s := range b.parts[b.main].within("sheets") {
		number, _ := strconv.Atoi(s.attribute("sheetId"))
		last = max(last, number)
	}
	for i, t := range b.added {
		b.parts[b.main] = b.parts[b.main].add("sheets",
			fmt.Sprintf(`<sheet%s xmlns:r="%s" name="%s" sheetId="%d" r:id="%s"/>`, mainSpace, relation, escapeXML(b.tabs[t.number].name), last+1+i, t.id))
	}
}

// nameFilter gives a sheet's filter the hidden name that spreadsheets know it by.
func (b *Book) nameFilter(s *writtenSheet) {
	const name = "_xlnm._FilterDatabase"
	place := slices.IndexFunc(b.parts[b.main].within("sheets"), func(e span) bool { return e.attribute("name") == b.tabs[s.number].name })
	main := b.parts[b.main].without("definedName", func(e *element) bool {
		return e.attribute("name") == name && e.attribute("localSheetId") == strconv.Itoa(place)
	})
	if !s.noHeader {
		if main.all("definedNames") == nil {
			main = main.before(`<definedNames`+mainSpace+`></definedNames>`, append([]string{"calcPr"}, afterCalculation...)...)
		}
		main = main.add("definedNames", fmt.Sprintf(`<definedName%s name="%s" localSheetId="%d" hidden="1">'%s'!$A$1:$%s$%d</definedName>`,
			mainSpace, name, place, escapeXML(strings.ReplaceAll(b.tabs[s.number].name, "'", "''")), columnName(len(s.schema)), s.rows))
	}
	b.parts[b.main] = main.without("definedNames", func(*element) bool { return len(main.within("definedNames")) == 0 })
}

// Write writes the workbook, once each of its new sheets has been closed.
func (b *Book) Write(out io.Writer) error {
	archive, replaced := zip.NewWriter(out), map[string]bool{}
	archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.DefaultCompression) })
	b.listTabs()
	for _, s := range b.sheets {
		b.nameFilter(s)
		replaced[strings.ToLower(b.tabs[s.number].part)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(b.parts)) {
		if replaced[strings.ToLower(name)] = true; b.parts[name] == "" {
			continue
		} else if part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Comment: map[bool]string{true: staleComment}[b.stale && name == b.main]}); err != nil {
			return err
		} else if _, err := io.WriteString(part, string(b.parts[name])); err != nil {
			return err
		}
	}
	for _, f := range cmp.Or(b.old, new(zip.Reader)).File {
		// Another sheet is still Tenon's, if it was, though the workbook no longer shows so.
		if slices.ContainsFunc(b.tabs, func(t tab) bool { return t.isOwn && t.part == f.Name }) {
			f.Comment = ownComment
		}
		if !replaced[strings.ToLower(f.Name)] {
			if err := archive.Copy(f); err != nil {
				return err
			}
		}
	}
	for _, s := range b.sheets {
		if part, err := archive.CreateHeader(&zip.FileHeader{Name: b.tabs[s.number].part, Method: zip.Deflate, Comment: ownComment}); err != nil {
			return err
		} else if err := s.writeTo(part); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Release frees the rows that wait.
func (b *Book) Release() {
	for _, s := range b.sheets {
		s.release()
	}
}
