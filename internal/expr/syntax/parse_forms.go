package syntax

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

// This file has the forms that the standard spells with words, where others have commas or signs, and those that hold a query.

// keywordCall reads the arguments of a function that has words between them, or else returns nil.
func (p *parser) keywordCall(start Span, name string) *Node {
	var args []*Node
	switch name {
	case "extract":
		part := p.next()
		p.expect("from")
		name, args = "date_part", []*Node{{Kind: StringNode, Text: part.text, Span: part.Span}, p.expression(0)}
	case "position":
		part := p.expression(ComparePower)
		p.expect("in")
		name, args = "strpos", []*Node{p.expression(0), part}
	case "substring":
		if args = p.expressions(); len(args) == 1 && p.at("from", "for") {
			args = append(args, cmp.Or(p.clause("from"), &Node{Kind: NumberNode, Text: "1", Span: start}))
			if length := p.clause("for"); length != nil {
				args = append(args, length)
			}
		}
	case "trim":
		if end, ok := map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "trim"}[p.ahead(0)]; ok && (p.tokens[1].kind != symbolToken || p.ahead(1) == "(") {
			name, _ = end, p.next()
		}
		if !p.at("from") {
			args = p.expressions()
		}
		if text := p.clause("from"); text != nil {
			args = slices.Insert(args, 0, text)
		}
	default:
		return nil
	}
	p.expect(")")
	return p.call(start, name, args...)
}

// standardTypes has Tenon's name for each of the standard's, and DuckDB's.
var standardTypes = map[string]string{
	"tinyint": "int8", "smallint": "int16", "int2": "int16", "int4": "int32", "hugeint": "decimal(38,0)", "real": "float32", "float4": "float32",
	"utinyint": "uint8", "usmallint": "uint16", "uinteger": "uint32", "ubigint": "uint64", "float8": "float64", "double precision": "float64",
	"numeric": "decimal", "dec": "decimal", "char": "text", "character": "text", "character varying": "text", "varchar": "text", "nvarchar": "text",
	"blob": "binary", "bytea": "binary", "varbinary": "binary", "datetime": "timestamp", "timestamptz": "timestamp(utc)", "interval": "duration",
}

func (p *parser) typeName() string {
	if p.peek().kind != wordToken {
		p.expected("a type")
	}
	name, parameters := p.next().spelling(), ""
	if standardTypes[name+" "+p.ahead(0)] != "" {
		name += " " + p.next().spelling()
	}
	if start := p.peek().Span; p.accept("(") {
		for p.peek().kind != endToken && !p.at(")") {
			p.next()
		}
		p.expect(")")
		parameters = p.since(start).String()
	}
	if name == "timestamp" && p.accept("with", "time", "zone") {
		name = "timestamptz"
	}
	p.accept("without", "time", "zone")
	switch own := cmp.Or(standardTypes[name], name); {
	case own == "text": // which is never cut
		return own
	case own == "decimal" && parameters == "" && p.statement != nil:
		return "decimal(18,3)"
	default:
		return own + parameters
	}
}

// interval reads a length of time that is a constant, or a number in brackets with its unit.
func (p *parser) interval(start Span) *Node {
	length, factor := &Node{Kind: StringNode, Text: "1", Span: p.peek().Span}, (*Node)(nil)
	if p.at("(") {
		factor = p.prefix()
	} else {
		length.Text = p.next().text
	}
	if _, isUnit := column.PeriodOf(p.ahead(0)); isUnit {
		length.Text += " " + p.next().text
	} else if factor != nil {
		return p.call(start, "interval", factor)
	}
	if factor == nil {
		return p.call(start, "interval", length)
	}
	return p.call(start, "*", p.call(start, "interval", length), factor)
}

// subquery reads a query and its closing bracket.
func (p *parser) subquery(start Span, test string, args ...*Node) *Node {
	q := p.query()
	p.expect(")")
	return &Node{Kind: SubqueryNode, Text: test, Query: q, Args: args, Span: p.since(start)}
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// comparison reads what follows the sign. To hold for all is to fail for none.
func (p *parser) comparison(start Span, left *Node, sign string) *Node {
	if p.statement == nil || !p.at("any", "some", "all") || p.ahead(1) != "(" {
		return p.compare(start, sign, left, p.expression(ComparePower))
	}
	all := p.next().spelling() == "all"
	if p.next(); !p.atQuery() {
		p.fail(p.peek().Errorf("any and all take a query").Hintf("for a list, use in or list_contains"))
	}
	if !all {
		return p.subquery(start, sign, left.Members()...)
	}
	return p.call(start, "not", p.subquery(start, opposites[sign], left.Members()...))
}

// compare takes rows such as (a, b) a member at a time.
func (p *parser) compare(start Span, sign string, left, right *Node) *Node {
	a, b := left.Members(), right.Members()
	if len(a) == 1 || len(a) != len(b) {
		return p.call(start, sign, left, right)
	}
	last := len(a) - 1
	result := p.compare(start, sign, a[last], b[last])
	defer p.nest()()
	for i := last - 1; i >= 0; i-- {
		p.deepen()
		if sign != "<>" {
			result = p.call(start, "and", p.compare(start, "=", a[i], b[i]), result)
		}
		if sign != "=" {
			result = p.call(start, "or", p.compare(start, strings.TrimSuffix(sign, "="), a[i], b[i]), result)
		}
	}
	return result
}

// in reads what follows that word.
func (p *parser) in(start Span, left *Node) *Node {
	if p.expect("("); p.atQuery() {
		return p.subquery(start, "=", left.Members()...)
	}
	list := p.arguments()
	if list == nil {
		return p.call(start, "false")
	} else if len(left.Members()) == 1 {
		return p.call(start, "in", append([]*Node{left}, list...)...)
	}
	var oneOf func(rows []*Node) *Node
	oneOf = func(rows []*Node) *Node {
		if len(rows) == 1 {
			return p.compare(start, "=", left, rows[0])
		}
		return p.call(start, "or", oneOf(rows[:len(rows)/2]), oneOf(rows[len(rows)/2:]))
	}
	return oneOf(list)
}

// withinGroup reads the order of an aggregate such as percentile_cont(0.5), whose key is its first argument.
func (p *parser) withinGroup(start Span, name string, args []*Node) (string, []*Node) {
	order := p.orderBy()
	p.expect(")")
	own, ok := map[string]string{"percentile_cont": "quantile_cont", "percentile_disc": "quantile_disc", "mode": "mode"}[name]
	if !ok || len(order) != 1 || order[0].Descending {
		p.fail(p.since(start).Errorf("within group is supported for percentile_cont, percentile_disc and mode, with one ascending key"))
		return name, args
	}
	return own, slices.Insert(args, 0, order[0].Value)
}

// refuseAmbiguous refuses, in a statement, what has one meaning in Tenon's expressions and another in DuckDB's.
func (p *parser) refuseAmbiguous(at Span, name string, args int) {
	var hint string
	switch {
	case p.statement == nil:
	case name == "^":
		hint = "write pow(a, b) for a power, or xor(a, b) for bits"
	case name == "~":
		hint = "write regexp_matches to find a pattern anywhere, or regexp_full_match to match all of the text"
	case name == "quantile" && args < 3:
		hint = "write quantile_cont to interpolate, or quantile_disc for one of the values"
	case name == "regexp_replace" && args == 3:
		hint = "add the flags 'g' to replace every match, or '' to replace the first"
	}
	if hint != "" {
		p.fail(at.Errorf("%s means different things in different engines", name).Hintf("%s", hint))
	}
}

// parameter reads ? or $name.
func (p *parser) parameter(t token) *Node {
	number := p.parameters
	if t.kind != parameterToken {
		p.parameters++
		t.text = strconv.Itoa(p.parameters)
	} else if p.statement == nil {
		p.fail(t.Errorf("this means nothing here").Hintf("put a column's name in double quotes, and text in single quotes"))
	}
	if s := p.statement; s != nil {
		if number = slices.IndexFunc(s.Parameters, func(n Name) bool { return n.Text == t.text }); number < 0 {
			number, s.Parameters = len(s.Parameters), append(s.Parameters, Name{t.text, t.Span})
		}
	}
	return &Node{Kind: ParameterNode, Text: strconv.Itoa(number), Span: t.Span}
}
