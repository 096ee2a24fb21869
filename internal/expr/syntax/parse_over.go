package syntax

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// namedWindow is a window that adds to one which the select defines.
type namedWindow struct {
	*Window
	base Name
}

// over reads what follows that word.
func (p *parser) over() *Window {
	start := p.peek().Span
	w, bracketed := new(Window), p.accept("(")
	if !bracketed || !p.at("partition", "order", "rows", "range", "groups", ")") {
		p.statement.named = append(p.statement.named, namedWindow{w, p.newName()})
	}
	if bracketed {
		if p.accept("partition", "by") {
			w.Partition = p.expressions()
		}
		w.Order, w.Frame = p.orderBy(), p.frame()
		p.expect(")")
	}
	w.Span = p.since(start)
	return w
}

func (p *parser) frame() *Frame {
	if p.at("groups") {
		p.unsupported("a frame of groups")
	}
	if !p.at("rows", "range") {
		return nil
	}
	f := &Frame{Range: p.next().spelling() == "range"}
	between := p.accept("between")
	if f.Edges[0] = p.edge(); between {
		p.expect("and")
		f.Edges[1] = p.edge()
	}
	if from, to := f.Edges[0], f.Edges[1]; from.Unbounded && from.Following || to.Unbounded && !to.Following {
		p.fail(p.last.Errorf("a frame cannot begin with unbounded following, or end with unbounded preceding"))
	}
	if !p.accept("exclude", "no", "others") && p.at("exclude") {
		p.unsupported("exclude in a frame")
	}
	return f
}

func (p *parser) edge() (e Edge) {
	if p.accept("current", "row") {
		return e
	}
	if e.Unbounded = p.accept("unbounded"); !e.Unbounded {
		e.Distance = p.expression(ComparePower)
	}
	if e.Following = p.accept("following"); !e.Following {
		p.expect("preceding")
	}
	return e
}

func (p *parser) windowDefinitions(windows map[string]*Window) map[string]*Window {
	for more := p.accept("window"); more; more = p.accept(",") {
		name, uses := p.newName(), p.statement.named
		p.expect("as")
		p.statement.named = nil
		w := p.over()
		if p.resolveWindows(windows); windows[strings.ToLower(name.Text)] != nil {
			p.fail(name.Errorf("two windows are named %q", name.Text))
		}
		windows[strings.ToLower(name.Text)], p.statement.named = w, uses
	}
	return windows
}

// resolveWindows gives each window that has named another the parts of that.
func (p *parser) resolveWindows(windows map[string]*Window) {
	for _, w := range p.statement.named {
		switch base := windows[strings.ToLower(w.base.Text)]; {
		case base == nil:
			p.fail(w.base.Errorf("there is no window %q", w.base.Text).Hintf("%s", diag.Closest(w.base.Text, slices.Sorted(maps.Keys(windows)))))
		case w.Partition != nil || w.Order != nil && base.Order != nil || w.Frame != nil && base.Frame != nil:
			p.fail(w.Errorf("a window can only add an order or a frame that %q lacks", w.base.Text))
		default:
			w.Partition, w.Order, w.Frame = base.Partition, slices.Concat(base.Order, w.Order), cmp.Or(w.Frame, base.Frame)
		}
	}
	p.statement.named = nil
}
