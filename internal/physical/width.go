package physical

import "github.com/tenon/tenon/internal/logical"

// What a column takes on Go's heap in a step that makes it, however few its rows. A measure has expressions and kernels besides.
const (
	madeBytes    = 512
	measureBytes = 3 << 10
)

// width is how many columns a plan has.
type width struct {
	widest int // of any one node
	made   int // the most that one step makes, as against reads
	bytes  int64
}

func widthOf(node logical.Node) (w width) {
	columns, measures := 0, 0
	switch n := node.(type) {
	case *logical.Scan:
		w.widest = len(n.Output)
	case *logical.Project, *logical.Join, *logical.Union:
		columns = len(n.Columns())
	case *logical.Aggregate:
		columns, measures = len(n.Keys), len(n.Measures)
	case *logical.Window:
		measures = len(n.Measures)
	}
	w.made, w.bytes = columns+measures, int64(columns)*madeBytes+int64(measures)*measureBytes
	w.widest = max(w.widest, w.made)
	if u, ok := node.(*logical.Union); ok && u.MergeBy != nil {
		w.widest *= 3 // at least two inputs are under way, besides the result
	}
	for _, input := range node.Inputs() {
		w = w.plus(widthOf(*input))
	}
	return w
}

func (w width) plus(other width) width {
	return width{max(w.widest, other.widest), max(w.made, other.made), w.bytes + other.bytes}
}
