package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

// workbook is the parts of an archive that a sheet's cells refer to.
type workbook struct {
	ctx     context.Context
	pool    *memory.Pool
	path    string
	archive *zip.Reader
	notes   []string
	// textNumbers has, for a column, the last row in which it holds a number as text.
	textNumbers map[int]int64

	decimalComma bool // numbers are spelt with one, as the user says that text is
	since1904    bool
	styles       []style
	// The shared strings lie one after another.
	shared []byte
	ends   []int
}

func (w *workbook) release() {
	memory.Free(w.pool, w.shared)
	memory.Free(w.pool, w.ends)
}

// element is a tag that opens or closes, or the text between two if it has no name.
type element struct {
	name       string
	attributes []xml.Attr
	opens      bool
	text       []byte
}

func (e *element) attribute(name string) string {
	if at := slices.IndexFunc(e.attributes, func(a xml.Attr) bool { return a.Name.Local == name }); at >= 0 {
		return e.attributes[at].Value
	}
	return ""
}

// mostToken bounds a tag, or a cell's text. Excel allows a small fraction of that.
const mostToken = 16 << 20

// walk visits the elements of a part of the archive.
func (w *workbook) walk(name string, visit func(*element) error) error {
	at := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return fmt.Errorf("it has no %s", name)
	}
	part, err := w.archive.File[at].Open()
	if err != nil {
		return err
	}
	defer func() { _ = part.Close() }() // it was only read
	limited := &io.LimitedReader{R: part}
	decoder, depth := xml.NewDecoder(bufio.NewReader(limited)), 0
	for err == nil {
		limited.N = mostToken
		var token xml.Token
		token, err = decoder.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			depth++
			err = cmp.Or(w.ctx.Err(), visit(&element{name: t.Name.Local, attributes: t.Attr, opens: true}))
		case xml.EndElement:
			depth--
			err = visit(&element{name: t.Name.Local})
		case xml.CharData:
			err = visit(&element{text: t})
		}
		if limited.N == 0 {
			return fmt.Errorf("%s has a tag or a text of over %s", name, memory.FormatSize(mostToken))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	} else if depth != 0 {
		return fmt.Errorf("%s ends too soon", name)
	}
	return nil
}

// mostListed bounds the bytes that describe a workbook's sheets, parts or styles, which are held outside the memory budget.
const mostListed = 64 << 20

// each visits the elements that have one of some names.
func (w *workbook) each(part string, names []string, visit func(*element)) error {
	const entryBytes = 32
	listed := 0
	return w.walk(part, func(e *element) error {
		if !slices.Contains(names, e.name) {
			return nil
		}
		for _, attribute := range e.attributes {
			listed += len(attribute.Value)
		}
		if listed += entryBytes; listed > mostListed {
			return fmt.Errorf("%s has too many entries", part)
		}
		visit(e)
		return nil
	})
}

// targets returns the parts that a part refers to, by their ids and by the last word of their types.
func (w *workbook) targets(part string) (map[string]string, error) {
	found, folder := map[string]string{}, path.Dir(part)
	err := w.each(path.Join(folder, "_rels", strings.TrimPrefix(path.Base(part), ".")+".rels"), []string{"Relationship"}, func(e *element) {
		target, absolute := strings.CutPrefix(e.attribute("Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		if e.opens {
			found[e.attribute("Id")], found[path.Base(e.attribute("Type"))] = target, target
		}
	})
	return found, err
}

// readSheet gives the rows of the named sheet, or of the first that is not hidden, to out.
func (w *workbook) readSheet(wanted string, out *lines) error {
	root, err := w.targets("")
	if err != nil {
		return err
	}
	parts, err := w.targets(root["officeDocument"])
	if err != nil {
		return err
	}
	id, err := w.chooseSheet(root["officeDocument"], wanted)
	if err == nil && parts["styles"] != "" {
		err = w.readStyles(parts["styles"])
	}
	if err == nil && parts["sharedStrings"] != "" {
		err = w.readShared(parts["sharedStrings"])
	}
	if err != nil {
		return err
	}
	s := &sheet{workbook: w, out: out}
	if err := w.walk(parts[id], s.visit); err != nil {
		return err
	}
	if s.uncalculated > 0 {
		w.notes = append(w.notes, fmt.Sprintf("%s: read %s that had never been calculated as null", w.path, spec.Count(s.uncalculated, "formula")))
	}
	return out.flush()
}

func (w *workbook) chooseSheet(part, wanted string) (id string, err error) {
	var names []string
	var chosen string
	err = w.each(part, []string{"workbookPr", "sheet"}, func(e *element) {
		if e.opens && e.name == "workbookPr" {
			since1904, _ := strconv.ParseBool(e.attribute("date1904"))
			w.since1904 = w.since1904 || since1904 // Excel adds a second of this name, among its extensions
		} else if name := e.attribute("name"); e.opens {
			names = append(names, spec.Quote(name))
			if id == "" && (strings.EqualFold(name, wanted) || wanted == "" && !strings.HasSuffix(strings.ToLower(e.attribute("state")), "hidden")) {
				id, chosen = e.attribute("id"), name
			}
		}
	})
	switch listed := strings.Join(names[:min(len(names), 40)], ", "); {
	case err != nil:
	case id == "" && wanted != "":
		err = spec.Errorf(spec.UsageError, "there is no sheet %q; the sheets are %s", wanted, listed).In(w.path)
	case id == "":
		err = errors.New("it shows no sheet")
	case wanted == "" && len(names) > 1:
		w.notes = append(w.notes, fmt.Sprintf("%s: read the sheet %q, of %s (to choose another, pass --sheet)", w.path, chosen, listed))
	}
	return id, err
}

func (w *workbook) readStyles(part string) error {
	codes, inCells := map[string]string{}, false
	return w.each(part, []string{"numFmt", "cellXfs", "xf"}, func(e *element) {
		switch id := e.attribute("numFmtId"); {
		case e.name == "cellXfs":
			inCells = e.opens
		case e.name == "numFmt" && e.opens:
			codes[id] = e.attribute("formatCode")
		case inCells && e.opens:
			w.styles = append(w.styles, styleOf(id, codes[id]))
		}
	})
}

func (w *workbook) readShared(part string) error {
	var text richText
	return w.walk(part, func(e *element) error {
		if err := text.visit(e); err != nil || e.name != "si" || e.opens {
			return err
		}
		value := text.take()
		if err := cmp.Or(memory.Grow(w.pool, &w.shared, len(value)), memory.Grow(w.pool, &w.ends, 1)); err != nil {
			return err
		}
		w.shared = append(w.shared, value...)
		w.ends = append(w.ends, len(w.shared))
		return nil
	})
}

// richText gathers the runs of a string, leaving out its phonetic guide.
type richText struct {
	bytes            []byte
	inText, phonetic bool
}

func (r *richText) visit(e *element) error {
	switch {
	case e.name == "t" || e.name == "v":
		r.inText = e.opens
	case e.name == "rPh":
		r.phonetic = e.opens
	case r.inText && !r.phonetic:
		if r.bytes = append(r.bytes, e.text...); len(r.bytes) > mostToken {
			return fmt.Errorf("a cell has over %s", memory.FormatSize(mostToken))
		}
	}
	return nil
}

// escaped is how a workbook spells a character that XML cannot hold: as a unit of UTF-16, or a pair of them.
var escaped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`_x[Dd][89ABab][[:xdigit:]]{2}__x[Dd][C-Fc-f][[:xdigit:]]{2}_|_x[[:xdigit:]]{4}_`)
})

// take returns the string so far, valid until the next visit, and starts another.
func (r *richText) take() []byte {
	text := r.bytes
	if r.bytes = r.bytes[:0]; !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escaped().ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		if len(escape) > len("_x0000_") {
			second, _ := strconv.ParseUint(string(escape[9:13]), 16, 16)
			code = uint64(utf16.DecodeRune(rune(code), rune(second)))
		}
		if utf8.ValidRune(rune(code)) {
			return utf8.AppendRune(nil, rune(code))
		}
		return escape
	})
}
