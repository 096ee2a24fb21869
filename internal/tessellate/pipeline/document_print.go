package pipeline

import (
	"cmp"
	"io"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/storage"
)

// print writes the node as JSON. What fits a line takes one.
func (n *node) print(out io.Writer) error {
	_, err := out.Write(append(n.appendJSON(nil, ""), '\n'))
	return err
}

func (n *node) appendJSON(dst []byte, indent string) []byte {
	const lineWidth = 100
	if flat := n.appendFlat(nil); len(n.items) == 0 || indent != "" && len(indent)+len(n.key)+len(flat) <= lineWidth {
		return append(dst, flat...)
	}
	return n.appendItems(dst, "\n"+indent+"  ", "\n"+indent, func(dst []byte, item *node) []byte { return item.appendJSON(dst, indent+"  ") })
}

func (n *node) appendFlat(dst []byte) []byte {
	switch n.kind {
	case text:
		return column.AppendJSONString(dst, []byte(storage.WithoutPasswords(n.text)))
	case list, object:
		return n.appendItems(dst, "", "", func(dst []byte, item *node) []byte { return item.appendFlat(dst) })
	case anything:
		return append(dst, "null"...)
	}
	return append(dst, n.text...)
}

func (n *node) appendItems(dst []byte, beforeEach, beforeEnd string, appendItem func([]byte, *node) []byte) []byte {
	brackets := map[kind]string{list: "[]", object: "{}"}[n.kind]
	dst = append(dst, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			dst = append(append(dst, ','), cmp.Or(beforeEach, " ")...)
		} else {
			dst = append(dst, beforeEach...)
		}
		if n.kind == object {
			dst = append(column.AppendJSONString(dst, []byte(storage.WithoutPasswords(item.key))), ": "...)
		}
		dst = appendItem(dst, item)
	}
	return append(append(dst, beforeEnd...), brackets[1])
}
