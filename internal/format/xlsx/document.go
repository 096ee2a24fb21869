package xlsx

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// document is a small part of a workbook, which is edited in place, so that all that Tenon does not know of stays as it is.
type document string

// span is an element of a document.
type span struct {
	element
	parent string
	// The element lies from start up to end, and what it holds from inside up to closing.
	start, inside, closing, end int
}

// spans returns the elements in the order of their ends. A document that is damaged has only some.
func (d document) spans() (all []span) {
	var open []span
	for decoder := xml.NewDecoder(strings.NewReader(string(d))); ; {
		start := int(decoder.InputOffset())
		token, err := decoder.RawToken()
		if err != nil {
			return all
		}
		if t, opens := token.(xml.StartElement); opens {
			open = append(open, span{element: element{name: t.Name.Local, attributes: t.Attr}, start: start, inside: int(decoder.InputOffset())})
		} else if _, closes := token.(xml.EndElement); closes && len(open) > 0 {
			s := open[len(open)-1]
			if open, s.closing, s.end = open[:len(open)-1], start, int(decoder.InputOffset()); len(open) > 0 {
				s.parent = open[len(open)-1].name
			}
			all = append(all, s)
		}
	}
}

func (d document) all(names ...string) []span {
	if found := slices.DeleteFunc(d.spans(), func(s span) bool { return !slices.Contains(names, s.name) }); len(found) > 0 {
		return found
	}
	return nil
}

func (d document) within(parent string) []span {
	return slices.DeleteFunc(d.spans(), func(s span) bool { return s.parent != parent })
}

var countAttribute = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\scount=("\d*"|'\d*')`) })

// add puts some elements at the end of the first of a name, which it counts again if it has a count.
func (d document) add(name, elements string) document {
	found := d.all(name)
	if found == nil {
		return d
	}
	s := found[0]
	tag, closing := string(d[s.start:s.inside]), string(d[s.closing:s.end])
	if closing == "" {
		tag, closing = strings.TrimSuffix(tag, "/>")+">", "</"+strings.Fields(strings.Trim(tag, "</>"))[0]+">"
	}
	content := string(d[s.inside:s.closing]) + elements
	tag = countAttribute().ReplaceAllString(tag, fmt.Sprintf(` count="%d"`, len(document("<all>"+content+"</all>").within("all"))))
	return d[:s.start] + document(tag+content+closing) + d[s.end:]
}

// before puts an element before the first that has one of some names, or else last in the document.
func (d document) before(element string, names ...string) document {
	all := d.spans()
	root := all[len(all)-1]
	at := root.closing
	if i := slices.IndexFunc(all, func(s span) bool { return s.parent == root.name && slices.Contains(names, s.name) }); i >= 0 {
		at = all[i].start
	}
	return d[:at] + document(element) + d[at:]
}

// without removes the elements of a name that meet a test.
func (d document) without(name string, test func(*element) bool) document {
	for _, s := range slices.Backward(d.all(name)) {
		if test(&s.element) {
			d = d[:s.start] + d[s.end:]
		}
	}
	return d
}

func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a builder cannot fail
	return out.String()
}
