package syntax

import "github.com/tenon/tenon/internal/spec"

// Item is an entry of a list of columns. A nil Value stands for all of them, with some Changes.
type Item struct {
	Value   *Node
	Name    string
	Members bool // the Value is a struct or a table, and each of its members a column
	Changes []Change
	Span
}

// Change gives a column another Value or another Name, or else excludes it.
type Change struct {
	Column, Value *Node
	Name          string
}

// ParseItems reads a list such as "a, b * 2 as c, * exclude (a)".
func ParseItems(source spec.Expression) ([]Item, error) {
	return parse(source.Text, len(source.Parameters), (*parser).items)
}

func (p *parser) items() (items []Item) {
	for more := true; more; more = p.accept(",") && !p.atClause() {
		it := Item{Span: p.peek().Span}
		if p.accept("*") {
			it.Changes = p.changes()
		} else if it.Value = p.expression(0); p.accept("as") || p.atAlias() {
			it.Name = p.identifier().text
		} else if it.Members = p.accept(".*"); it.Members {
			it.Changes = p.changes()
		}
		items = append(items, it)
	}
	return items
}

func (p *parser) identifier() token {
	if kind := p.peek().kind; kind != wordToken && kind != quotedToken {
		p.expected("a name")
	}
	return p.next()
}

// changes reads what may follow a *. Brackets are needed only around several.
func (p *parser) changes() (changes []Change) {
	for word := p.peek().spelling(); word == "exclude" || word == "replace" || word == "rename"; word = p.peek().spelling() {
		p.next()
		several := p.accept("(")
		for more := true; more; more = several && p.accept(",") {
			var c Change
			if word == "replace" {
				c.Value = p.expression(0)
				p.expect("as")
			}
			if c.Column = p.name(p.identifier()); word == "rename" {
				p.expect("as")
				c.Name = p.identifier().text
			}
			changes = append(changes, c)
		}
		if several {
			p.expect(")")
		}
	}
	return changes
}
