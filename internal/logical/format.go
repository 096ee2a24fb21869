package logical

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// Annotation is what a later phase has to say of a node.
type Annotation struct {
	// Title, if not empty, takes the place of the node's own, and Summary follows it on its line.
	Title, Summary string
	Details        []string
}

// Format returns a plan as an indented tree. annotate may be nil.
func Format(root Node, annotate func(Node) Annotation) string {
	var text strings.Builder
	shown := map[*Subplan]bool{}
	var write func(node Node, indent string)
	write = func(node Node, indent string) {
		var added Annotation
		if annotate != nil {
			added = annotate(node)
		}
		if scan, ok := node.(*Scan); ok && scan.Origin != nil {
			node = scan.Origin
		}
		if title, details := node.describe(); title != "" {
			text.WriteString(indent + diag.Visible(strings.TrimSuffix(cmp.Or(added.Title, title)+": "+added.Summary, ": ")) + "\n")
			indent += "  "
			for _, detail := range slices.Concat(details, added.Details) {
				text.WriteString(indent + "| " + diag.Visible(detail) + "\n")
			}
		}
		for _, input := range node.Inputs() {
			write(*input, indent)
		}
		if s, ok := node.(*Shared); ok && !shown[s.Plan] {
			shown[s.Plan] = true
			write(s.Plan.Root, indent)
		}
	}
	write(root, "")
	return text.String()
}

// Title returns what a plan calls a node, which is nothing if a plan does not show it.
func Title(node Node) string {
	if scan, ok := node.(*Scan); ok && scan.Origin != nil {
		node = scan.Origin
	}
	title, _ := node.describe()
	return title
}

// listed returns a line with a word and as many items as it has room for, or no line if there are none.
func listed[T any](word string, items []T, text func(T) string) []string {
	const most = 12
	if len(items) == 0 {
		return nil
	}
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, text(item))
	}
	if len(items) > most {
		shown = append(shown, "and "+diag.Thousands(int64(len(items)-most))+" more")
	}
	return []string{word + " " + strings.Join(shown, ", ")}
}

func nameOf(c Column) string { return c.Name }

func directed(name string, order key.Order) string {
	if order.Descending {
		return name + ":desc"
	}
	return name
}

// String returns the key as --by spells it.
func (k SortKey) String() string { return directed(k.Name, k.Order) }

func where(conditions []*expr.Expr) (lines []string) {
	for _, e := range conditions {
		lines = append(lines, "where "+e.Format())
	}
	return lines
}

func measureText(m Measure) string { return m.Call.Text }

func (s *Scan) describe() (string, []string) {
	title := "table"
	if files, ok := s.Table.(interface{ Spec() *spec.Scan }); ok && files.Spec() != nil {
		title = "scan " + s.Name()
	}
	switch len(s.Output) {
	case len(s.Table.Schema()):
		return title, nil
	case 0:
		return title, []string{"no columns"}
	}
	return title, listed("only", s.Output, nameOf)
}

func (f *Filter) describe() (string, []string) {
	if f.Lenient {
		return "early filter", where(f.Conditions)
	}
	return "filter", where(f.Conditions)
}

func (p *Project) describe() (string, []string) {
	computed := p.Computed()
	columns := slices.DeleteFunc(slices.Clone(p.Output), func(c Column) bool { return computed[c.ID] == nil })
	if p.Implicit && len(columns) == 0 {
		return "", nil
	}
	return "select", listed("computes", columns, func(c Column) string { return computed[c.ID].Format() + " as " + c.Name })
}

func (*Number) describe() (string, []string) { return "number the rows", nil }

func (l *Limit) describe() (string, []string) {
	if l.Offset > 0 {
		return "head", []string{"after " + diag.Count(l.Offset, "row")}
	}
	return "head", nil
}

func (s *Shared) describe() (string, []string) { return "shared " + s.Name(), nil }

func (r *Recursive) describe() (string, []string) { return "recursive " + r.Title, nil }

func (w *Working) describe() (string, []string) {
	if w.All {
		return "every round of " + w.Name(), nil
	}
	return "the last round of " + w.Name(), nil
}

func (s *Sort) describe() (string, []string) {
	if s.Restores {
		return "sort back into order", nil
	} else if s.Top > 0 {
		return "top " + diag.Thousands(s.Top), listed("by", s.Keys, SortKey.String)
	}
	return "sort", listed("by", s.Keys, SortKey.String)
}

func (*Sample) describe() (string, []string) { return "sample", nil }

func (u *Union) describe() (string, []string) {
	if u.MergeBy != nil {
		return "merge", listed("by", u.MergeBy, SortKey.String)
	}
	return "concatenate", nil
}

func (p *Program) describe() (title string, details []string) {
	if p.Errors != nil {
		details = []string{"sets bad rows aside"}
	}
	return p.Title, details
}

func (*Describe) describe() (string, []string) { return "schema", nil }

func (c *Changes) describe() (string, []string) {
	return "diff", listed("of", c.Report.Columns, func(c spec.ColumnDiff) string { return c.Name })
}

func (p *Profile) describe() (string, []string) { return "describe", listed("by", p.Keys, nameOf) }

func anyOrder(unordered bool) []string {
	if unordered {
		return []string{"in any order"}
	}
	return nil
}

func (j *Join) describe() (string, []string) {
	kind := j.Kind
	if j.Summary.Kind == spec.CrossKind && len(j.Keys) == 0 {
		kind = spec.CrossKind
	}
	keys := listed("on", j.Keys, func(k JoinKey) string { return k.Columns[Left].Name + " = " + k.Columns[Right].Name })
	if asOf := j.Options.AsOf; asOf != nil {
		keys = append(keys, "as of "+asOf.Left+" and "+asOf.Right)
	}
	return string(kind) + " join", slices.Concat(keys, listed("similar", j.Similar[Left], nameOf), where(j.Conditions), anyOrder(j.Unordered))
}

func (a *Aggregate) describe() (string, []string) {
	return a.Verb, slices.Concat(listed("by", a.Keys, nameOf), listed("computes", a.Measures, measureText), anyOrder(a.Unordered && len(a.Keys) > 0))
}

func (w *Window) describe() (string, []string) {
	order := listed("ordered by", w.Order, func(k WindowKey) string { return directed(k.Value.Format(), k.Order) })
	details := slices.Concat(listed("by", w.By, nameOf), order, listed("computes", w.Measures, measureText))
	if w.Top != nil {
		details = append(details, "only the top "+diag.Thousands(w.Top.Rank)+" of each")
	}
	return w.Verb, details
}

func (u *Unnest) describe() (string, []string) { return "explode", []string{"of " + u.List.Name} }

func (u *Unpivot) describe() (string, []string) { return "unpivot", listed("of", u.Stacked, nameOf) }

func (*Pivot) describe() (string, []string) { return "pivot", nil }

func (*Transpose) describe() (string, []string) { return "transpose", nil }
