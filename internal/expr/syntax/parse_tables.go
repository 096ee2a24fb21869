package syntax

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spec"
)

// tables reads what follows "from".
func (p *parser) tables() Table {
	defer p.nest()()
	t := p.joins()
	for ; p.accept(","); p.deepen() {
		t = &Join{Kind: spec.CrossKind, Span: p.last.Span, Sides: [2]Table{t, p.joins()}}
	}
	return t
}

var joinWords = []string{"join", "inner", "left", "right", "full", "cross", "natural", "semi", "anti", "asof", "positional"}

func (p *parser) joins() Table {
	defer p.nest()()
	t := p.aliasedTable()
	for ; p.at(joinWords...); p.deepen() {
		t = p.join(t)
	}
	return t
}

func (p *parser) join(left Table) *Join {
	start := p.peek().Span
	if p.at("positional") {
		p.unsupported("a positional join")
	}
	j := &Join{Kind: spec.Inner, Natural: p.accept("natural"), AsOf: p.accept("asof")}
	if p.at("inner", "left", "right", "full", "cross", "semi", "anti") {
		if j.Kind = spec.JoinKind(p.next().spelling()); j.Kind == spec.Left && p.at("semi", "anti") {
			j.Kind = spec.JoinKind(p.next().spelling())
		} else if j.Kind == spec.Left || j.Kind == spec.Right || j.Kind == spec.Full {
			p.accept("outer")
		}
	}
	p.expect("join")
	j.Span, j.Sides = p.since(start), [2]Table{left, p.aliasedTable()}
	if j.Natural || j.Kind == spec.CrossKind {
		return j
	}
	defer p.nest()()
	for ; p.at(joinWords...); p.deepen() { // whose condition comes before this one's
		j.Sides[1] = p.join(j.Sides[1])
	}
	if p.accept("using") {
		j.Using = p.names()
	} else if j.On = p.clause("on"); j.On == nil {
		p.expected("on or using")
	}
	return j
}

func (p *parser) aliasedTable() Table {
	t := p.table()
	if p.accept("as") || p.atAlias() {
		t = &Aliased{Table: t, Name: p.newName(), Columns: p.optionalNames()}
	}
	if p.at("pivot", "unpivot") {
		p.fail(p.peek().Errorf("%s is not supported in SQL", p.ahead(0)).Hintf("use the verb %s", p.ahead(0)))
	}
	return t
}

func (p *parser) table() Table {
	p.accept("lateral") // which every table may be
	start := p.peek()
	switch {
	case p.accept("("):
		defer p.expect(")")
		if p.atQuery() {
			return &Derived{p.query()}
		}
		return p.joins()
	case p.accept("unnest", "("):
		list := p.expression(0)
		p.expect(")")
		return &Unnest{List: list, Ordinality: p.accept("with", "ordinality")}
	case start.kind == stringToken:
		return p.source(&Source{Path: p.next().text}, start.Span)
	case start.kind == wordToken && p.ahead(1) == "(":
		return p.source(p.read(), start.Span)
	case p.atClause() || start.kind != wordToken && start.kind != quotedToken:
		p.expected("a table's name, or a file's in single quotes")
	}
	name := p.next().text
	for p.accept(".") {
		name += "." + p.identifier().text
	}
	s := &Source{Name: name}
	for _, t := range slices.Backward(p.statement.visible) {
		if s.Visible = append(s.Visible, t.Name.Text); strings.EqualFold(t.Name.Text, name) {
			t.Recursive = t.Recursive || slices.Contains(p.statement.open, t)
			return &Common{t, p.since(start.Span)}
		}
	}
	return p.source(s, start.Span)
}

func (p *parser) source(s *Source, start Span) *Source {
	s.Span, p.statement.Sources = p.since(start), append(p.statement.Sources, s)
	return s
}

// readers has the format that each function reads, unless the file is to tell.
var readers = map[string]string{
	"read": "", "read_csv": "csv", "read_csv_auto": "csv", "read_parquet": "parquet", "read_json": "json", "read_json_auto": "json", "read_xlsx": "xlsx",
}

// read reads a call such as read('a.csv', delimiter => ';').
func (p *parser) read() *Source {
	function, s := p.next(), new(Source)
	format, ok := readers[function.spelling()]
	if !ok {
		p.fail(function.Errorf("the table function %s is not supported", function.text).Hintf("there are read and unnest"))
	} else if format != "" {
		s.Options = []Option{{Name{"from", function.Span}, []string{format}}}
	}
	if p.expect("("); p.peek().kind != stringToken {
		p.expected("a file's name in single quotes")
	}
	for s.Path = p.next().text; p.accept(","); {
		option := Option{Name: p.newName()}
		if !p.accept("=") && !p.accept(":=") {
			p.expect("=>")
		}
		several := p.accept("[")
		for more := true; more; more = several && p.accept(",") {
			if kind := p.peek().kind; kind != stringToken && kind != numberToken && !p.at("true", "false") {
				p.expected("text in single quotes, a number, true or false")
			}
			option.Values = append(option.Values, p.next().text)
		}
		if s.Options = append(s.Options, option); several {
			p.expect("]")
		}
	}
	p.expect(")")
	return s
}

func (p *parser) newName() Name {
	t := p.identifier()
	return Name{t.text, t.Span}
}

// names reads a list in brackets.
func (p *parser) names() (names []Name) {
	for p.expect("("); names == nil || p.accept(","); {
		names = append(names, p.newName())
	}
	p.expect(")")
	return names
}

func (p *parser) optionalNames() []Name {
	if !p.at("(") {
		return nil
	}
	return p.names()
}

// atClause reports whether a word that ends a list comes next. A column can thus be named order or group, with no quotes.
func (p *parser) atClause() bool {
	return p.statement != nil && (p.at("select", "from", "where", "having", "qualify", "union", "intersect", "except", "limit", "on", "join", "into") ||
		p.at("order", "group") && p.ahead(1) == "by")
}

// atAlias reports whether a name comes next that needs no "as" before it.
func (p *parser) atAlias() bool {
	return p.statement != nil && (p.peek().kind == quotedToken || p.peek().kind == wordToken && !p.atClause() && !p.at(joinWords...) &&
		!p.at("using", "window", "offset", "fetch", "for", "with", "tablesample", "pivot", "unpivot", "outer", "end", "when", "then", "else"))
}
