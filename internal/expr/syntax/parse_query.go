package syntax

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// statement is what a parser gathers of a whole statement. One that reads an expression alone has none.
type statement struct {
	Statement
	visible []*CommonTable // innermost last
	open    []*CommonTable // those whose queries are being read
	// named has the windows of the current select that begin with the name of another.
	named []namedWindow
}

// ParseStatement reads one query.
func ParseStatement(text string) (*Statement, error) {
	tokens, err := lex(Span{source: text, inStatement: true})
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens, statement: new(statement)}
	p.statement.Query = p.query()
	for p.accept(";") {
		if p.peek().kind != endToken && !p.at(";") {
			p.fail(p.peek().Errorf("more than one statement is not supported"))
		}
	}
	if p.peek().kind != endToken {
		p.expected("the end of the query, or its next clause")
	}
	return &p.statement.Statement, p.err
}

var queryStarts = []string{"select", "with", "values", "from"}

// atQuery reports whether a query begins here, and not an expression or a table that only begins with one in brackets.
func (p *parser) atQuery() bool {
	if p.statement == nil {
		return false
	}
	brackets := 0
	for p.ahead(brackets) == "(" {
		brackets++
	}
	if word := p.ahead(brackets); !slices.Contains(queryStarts, word) || word == "values" && p.ahead(brackets+1) != "(" {
		return false
	}
	for i, depth := brackets, brackets; brackets > 0 && i < len(p.tokens); i++ {
		if depth += map[string]int{"(": 1, ")": -1}[p.ahead(i)]; depth >= brackets {
			continue
		}
		if brackets--; !slices.Contains([]string{")", "union", "intersect", "except", "order", "limit", "offset", "fetch"}, p.ahead(i+1)) {
			return false
		}
	}
	return true
}

func (p *parser) query() Query {
	defer p.nest()()
	if !p.accept("with") {
		start, outer := p.peek().Span, p.statement.named
		defer func() { p.statement.named = outer }()
		return p.setOperations(start, 0)
	}
	defer func(n int) { p.statement.visible = p.statement.visible[:n] }(len(p.statement.visible))
	with, recursive := new(With), p.accept("recursive")
	for more := true; more; more = p.accept(",") {
		t := &CommonTable{Name: p.newName()}
		if slices.ContainsFunc(with.Tables, func(other *CommonTable) bool { return strings.EqualFold(other.Name.Text, t.Name.Text) }) {
			p.fail(t.Name.Errorf("two tables are named %q", t.Name.Text))
		}
		t.Columns = p.optionalNames()
		p.expect("as")
		_ = p.accept("materialized") || p.accept("not", "materialized")
		if p.statement.open = append(p.statement.open, t); recursive {
			p.statement.visible = append(p.statement.visible, t)
		}
		t.Query = p.bracketedQuery()
		p.statement.open, p.statement.visible = p.statement.open[:len(p.statement.open)-1], append(p.statement.visible, t)
		with.Tables = append(with.Tables, t)
	}
	with.Body = p.query()
	return with
}

func (p *parser) bracketedQuery() Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

// setOperations reads those that bind more tightly than weakest and, if that is 0, the order and the limit of the whole.
func (p *parser) setOperations(start Span, weakest int) Query {
	defer p.nest()()
	q, windows := p.primaryQuery()
	for powers := map[string]int{"union": 1, "except": 1, "intersect": 2}; powers[p.ahead(0)] > weakest; p.deepen() {
		p.resolveWindows(windows)
		operator := p.next()
		s := &SetOperation{Operator: operator.spelling(), All: !p.accept("distinct") && p.accept("all"), ByName: p.accept("by", "name")}
		s.Span = p.since(operator.Span)
		s.Sides = [2]Query{q, p.setOperations(p.peek().Span, powers[s.Operator])}
		q = s
	}
	if weakest == 0 && p.at("order", "limit", "offset", "fetch") {
		s, ok := q.(*Select)
		if !ok || s.Order != nil || s.Limit != nil || s.Offset != nil {
			s = &Select{Items: []Item{{Span: start}}, From: &Derived{q}, Span: start}
		}
		p.orderAndLimit(s)
		q = s
	}
	p.resolveWindows(windows)
	return q
}

// primaryQuery also returns the windows that a select defines, which its order by may yet name.
func (p *parser) primaryQuery() (Query, map[string]*Window) {
	p.statement.named = nil
	switch word := p.ahead(0); word {
	case "(":
		return p.bracketedQuery(), nil
	case "values":
		return p.values(), nil
	case "select", "from":
		return p.selection()
	case "insert", "update", "delete", "create", "drop", "alter", "copy", "merge", "truncate", "set", "pragma", "attach", "install", "load", "call", "begin":
		p.fail(p.peek().Errorf("%s is not supported", word).Hintf("a statement is a select, whose rows go to the output"))
	case "explain", "describe", "summarize", "show", "pivot", "unpivot":
		p.unsupported(word)
	}
	p.expected("select")
	return new(Select), nil
}

func (p *parser) values() *Values {
	v := &Values{Span: p.next().Span}
	for more := true; more; more = p.accept(",") {
		start := p.peek().Span
		p.expect("(")
		if v.Rows = append(v.Rows, p.expressions()); len(v.Rows[len(v.Rows)-1]) != len(v.Rows[0]) {
			p.fail(p.since(start).Errorf("the first row has %s, and this has %d", diag.Count(int64(len(v.Rows[0])), "value"), len(v.Rows[len(v.Rows)-1])))
		}
		p.expect(")")
	}
	return v
}

func (p *parser) selection() (*Select, map[string]*Window) {
	s := &Select{Span: p.peek().Span}
	if s.Items = []Item{{Span: s.Span}}; p.accept("from") {
		s.From = p.tables()
	}
	if p.accept("select") {
		if s.Distinct = !p.accept("all") && p.accept("distinct"); s.Distinct && p.accept("on", "(") {
			s.DistinctOn = p.expressions()
			p.expect(")")
		}
		if p.at("top") && p.tokens[1].kind == numberToken {
			p.fail(p.peek().Errorf("top is not supported").Hintf("end the query with limit"))
		}
		s.Items = p.items()
	}
	if s.From == nil && p.accept("from") {
		s.From = p.tables()
	}
	s.Where = p.clause("where")
	if p.accept("group", "by") {
		s.Group = p.grouping()
	}
	s.Having = p.clause("having")
	windows := p.windowDefinitions(map[string]*Window{})
	if s.Qualify = p.clause("qualify"); p.at("into", "using", "tablesample", "for") {
		p.unsupported(map[string]string{"into": "select into", "using": "using sample", "tablesample": "tablesample", "for": "locking"}[p.ahead(0)])
	}
	return s, p.windowDefinitions(windows)
}

func (p *parser) clause(word string) *Node {
	if !p.accept(word) {
		return nil
	}
	return p.expression(0)
}

func (p *parser) orderAndLimit(s *Select) {
	if p.accept("order", "by", "all") {
		s.Order = []OrderKey{p.orderKey(nil)}
	} else {
		s.Order = p.orderBy()
	}
	for range 2 {
		switch {
		case s.Limit == nil && p.accept("limit"):
			if !p.accept("all") {
				s.Limit = p.expression(0)
			}
		case s.Offset == nil && p.accept("offset"):
			s.Offset = p.expression(0)
			_ = p.accept("rows") || p.accept("row")
		case s.Limit == nil && (p.accept("fetch", "first") || p.accept("fetch", "next")):
			if s.Limit = (&Node{Kind: NumberNode, Text: "1", Span: p.last.Span}); !p.at("row", "rows") {
				s.Limit = p.expression(0)
			}
			if _ = p.accept("rows") || p.accept("row"); p.at("with") {
				p.fail(p.peek().Errorf("with ties is not supported").Hintf("use qualify with rank()"))
			}
			p.expect("only")
		}
	}
}

func (p *parser) orderBy() (keys []OrderKey) {
	for more := p.accept("order", "by"); more; more = p.accept(",") {
		keys = append(keys, p.orderKey(p.expression(0)))
	}
	return keys
}

func (p *parser) orderKey(value *Node) OrderKey {
	bits := p.direction()[0]
	return OrderKey{value, bits&Descending != 0, bits&NullsFirst != 0}
}
