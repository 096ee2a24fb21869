package xlsx

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/memory"
)

// This file reads the parts of a workbook's archive.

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

func (e *element) isSet(attribute string) bool {
	value := e.attribute(attribute)
	return value == "1" || strings.EqualFold(value, "true")
}

// mostToken bounds a tag, or a cell's text. Excel allows a small fraction of that.
const mostToken = 16 << 20

// walk visits the elements of a part of the archive.
func (w *workbook) walk(name string, visit func(*element) error) error {
	file := w.part(name)
	if file == nil {
		return fmt.Errorf("it has no %s", name)
	}
	part, err := file.Open()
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

// part returns nil if the archive has none of that name.
func (w *workbook) part(name string) *zip.File {
	if at := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) }); at >= 0 {
		return w.archive.File[at]
	}
	return nil
}

// relationship is a part that another refers to. Its kind is the last word of its type.
type relationship struct{ id, kind, target string }

// relationsOf returns the part that lists those of another.
func relationsOf(part string) string {
	return path.Join(path.Dir(part), "_rels", strings.TrimPrefix(path.Base(part), ".")+".rels")
}

// relations returns those of a part, or of the archive if that is "".
func (w *workbook) relations(part string) (found []relationship, _ error) {
	folder := path.Dir(part)
	list := relationsOf(part)
	if w.part(list) == nil {
		return nil, nil
	}
	err := w.each(list, []string{"Relationship"}, func(e *element) {
		target, absolute := strings.CutPrefix(e.attribute("Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		if e.opens {
			found = append(found, relationship{e.attribute("Id"), path.Base(e.attribute("Type")), target})
		}
	})
	return found, err
}
