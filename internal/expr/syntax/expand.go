package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file makes an item for each column that a * or a call of columns stands for.

// Changed returns some columns with the changes that follow the item's *. find returns the position among them of the one that a
// name means, or -1 if that is none of them.
func (it Item) Changed(all []Item, find func(*Node) (int, error)) ([]Item, error) {
	columns := slices.Clone(all)
	for _, change := range it.Changes {
		switch at, err := find(change.Column); {
		case err != nil:
			return nil, err
		case at < 0:
			return nil, change.Column.Errorf("this is not a whole column")
		case columns[at].Value == nil:
			return nil, change.Column.Errorf("this column is already excluded")
		case change.Value != nil:
			columns[at].Value = change.Value
		case change.Name != "":
			columns[at].Name = change.Name
		default:
			columns[at].Value = nil
		}
	}
	columns = slices.DeleteFunc(columns, func(c Item) bool { return c.Value == nil })
	for _, change := range it.Changes {
		isNamed := func(c Item) bool { return c.Name == change.Name }
		if change.Name != "" && slices.ContainsFunc(columns[slices.IndexFunc(columns, isNamed)+1:], isNamed) {
			return nil, change.Column.Errorf("two columns would be named %q", change.Name)
		}
	}
	return columns, nil
}

// Selector returns the item's call of columns, or nil.
func (it Item) Selector() *Node {
	if found := it.Value.Find(func(n *Node) bool { return n.Calls("columns") }); found != nil {
		return found[0]
	}
	return nil
}

// Repeated repeats the item for each column whose name its selector matches. Each result has that name, or the item's with that
// in place of \0.
func (it Item) Repeated(all []Item) (columns []Item, _ error) {
	patternOf := func(n *Node) (string, bool) {
		if n.Calls("columns") && len(n.Args) == 1 && n.Args[0].Kind == StringNode {
			return n.Args[0].Text, true
		}
		return "", n.Calls("columns") && n.Marks.Star
	}
	selector := it.Selector()
	pattern, ok := patternOf(selector)
	if !ok {
		return nil, selector.Errorf("columns takes * or a pattern in single quotes")
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, selector.Errorf("%v", err)
	}
	isSelector := func(n *Node) bool { own, ok := patternOf(n); return ok && own == pattern }
	for _, c := range all {
		if matcher.MatchString(c.Name) {
			columns = append(columns, Item{Value: it.Value.Replace(isSelector, c.Value), Name: strings.ReplaceAll(cmp.Or(it.Name, `\0`), `\0`, c.Name), Span: it.Span})
		}
	}
	if columns == nil {
		return nil, selector.Errorf("no column's name matches this")
	}
	return columns, nil
}
