package syntax

import (
	"cmp"
	"strings"
)

// Binding powers, from loosest to tightest.
const (
	OrPower = iota + 1
	AndPower
	NotPower
	IsPower
	ComparePower
	BitPower
	AddPower
	MultiplyPower
	SignPower
	CastPower
)

var infixPowers = map[string]int{
	"or": OrPower, "and": AndPower, "is": IsPower,
	"=": ComparePower, "==": ComparePower, "<>": ComparePower, "!=": ComparePower, "<": ComparePower, "<=": ComparePower,
	">": ComparePower, ">=": ComparePower, "~": ComparePower, "!~": ComparePower, "not": ComparePower,
	"between": ComparePower, "in": ComparePower, "like": ComparePower, "ilike": ComparePower, "regexp": ComparePower,
	"similar": ComparePower, "isnull": IsPower, "notnull": IsPower, "->": BitPower, "->>": BitPower, "collate": SignPower,
	"||": BitPower, "&": BitPower, "|": BitPower, "^": BitPower, "<<": BitPower, ">>": BitPower,
	"+": AddPower, "-": AddPower, "*": MultiplyPower, "/": MultiplyPower, "//": MultiplyPower, "%": MultiplyPower,
	"at": SignPower, "::": CastPower, "[": CastPower, ".": CastPower,
}

// InfixPower returns the binding power of an infix operator, and 0 for anything else.
func InfixPower(operator string) int { return infixPowers[operator] }

var synonyms = map[string]string{
	"==": "=", "!=": "<>", "~": "regexp_matches", "regexp": "regexp_matches",
	"similar": "regexp_full_match", "->": "json_extract", "->>": "json_extract_string",
}

func (p *parser) call(start Span, name string, args ...*Node) *Node {
	return &Node{Kind: CallNode, Text: name, Args: args, Span: p.since(start)}
}

func (p *parser) expression(weakest int) *Node {
	defer p.nest()()
	start := p.peek().Span
	left := p.prefix()
	for ; infixPowers[p.peek().spelling()] > weakest; p.depth++ {
		left = p.infix(start, left, p.next().spelling())
	}
	return left
}

func (p *parser) infix(start Span, left *Node, operator string) *Node {
	switch operator {
	case "::":
		return &Node{Kind: CastNode, Text: p.typeName(), Args: []*Node{left}, Span: p.since(start)}
	case "[":
		position := p.expression(0)
		p.expect("]")
		return p.call(start, "list_extract", left, position)
	case ".":
		name := p.identifier()
		return p.call(start, "list_extract", left, &Node{Kind: StringNode, Text: name.text, Span: name.Span})
	case "at":
		p.expect("time")
		p.expect("zone")
		return p.call(start, "timezone", p.expression(SignPower), left)
	case "is":
		return p.is(start, left)
	case "isnull":
		return p.call(start, "is null", left)
	case "notnull":
		return p.call(start, "not", p.call(start, "is null", left))
	case "collate":
		p.fail(p.last.Errorf("collate is not supported").Hintf("use lower or strip_accents"))
	case "similar":
		p.expect("to")
	case "=", "==", "<>", "!=", "<", "<=", ">", ">=":
		return p.comparison(start, left, cmp.Or(synonyms[operator], operator))
	case "!~":
		return p.call(start, "not", p.infix(start, left, "~"))
	case "not":
		if p.accept("null") {
			return p.infix(start, left, "notnull")
		}
		if !p.at("between", "in", "like", "ilike", "regexp", "similar") {
			p.expected("between, in, like or regexp")
		}
		return p.call(start, "not", p.infix(start, left, p.next().spelling()))
	case "between":
		low := p.call(start, ">=", left, p.expression(ComparePower))
		p.expect("and")
		return p.call(start, "and", low, p.call(start, "<=", left, p.expression(ComparePower)))
	case "in":
		return p.in(start, left)
	}
	p.refuseAmbiguous(p.last.Span, operator, 2)
	args := []*Node{left, p.expression(infixPowers[operator])}
	if strings.HasSuffix(operator, "like") && p.accept("escape") {
		args = append(args, p.expression(ComparePower))
	}
	return p.call(start, cmp.Or(synonyms[operator], operator), args...)
}

func (p *parser) is(start Span, left *Node) (test *Node) {
	negated := p.accept("not")
	switch word := p.peek().spelling(); word {
	case "null", "unknown":
		p.next()
		test = p.call(start, "is null", left)
	case "true", "false":
		test = p.call(start, "is not distinct from", left, p.prefix())
	default:
		p.expect("distinct")
		p.expect("from")
		test, negated = p.call(start, "is not distinct from", left, p.expression(IsPower)), !negated
	}
	if negated {
		return p.call(start, "not", test)
	}
	return test
}

// arguments reads what follows an opening bracket.
func (p *parser) arguments() (args []*Node) {
	if !p.at(")") {
		args = p.expressions()
	}
	p.expect(")")
	return args
}

// expressions reads one or more, with commas between them.
func (p *parser) expressions() (list []*Node) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression(0))
	}
	return list
}

func (p *parser) prefix() *Node {
	t := p.peek()
	if t.kind == endToken || t.kind == symbolToken && !p.at("(", "[", "-", "+", "~", "?") || p.at("and", "or", "when", "then", "else", "as") || p.atClause() {
		p.expected("a value")
		return p.call(t.Span, "null")
	}
	switch p.next(); t.kind {
	case stringToken:
		return &Node{Kind: StringNode, Text: t.text, Span: t.Span}
	case numberToken:
		return &Node{Kind: NumberNode, Text: t.text, Span: t.Span}
	case quotedToken:
		return p.name(t)
	case parameterToken:
		return p.parameter(t)
	}
	switch t.text {
	case "(":
		if p.atQuery() {
			return p.subquery(t.Span, "")
		}
		inner := p.expressions()
		if p.expect(")"); len(inner) > 1 {
			return p.call(t.Span, row, inner...)
		}
		return inner[0]
	case "[":
		var elements []*Node
		if !p.at("]") {
			elements = p.expressions()
		}
		p.expect("]")
		return p.call(t.Span, "list_value", elements...)
	case "-", "+", "~":
		return p.call(t.Span, "unary "+t.text, p.expression(SignPower))
	case "?":
		return p.parameter(t)
	}
	return p.word(t)
}

// word reads what begins with a bare word. Words such as "date" and "end" are names unless what follows says otherwise.
func (p *parser) word(t token) *Node {
	switch word, following := t.spelling(), p.peek(); {
	case word == "null" || word == "true" || word == "false":
		return p.call(t.Span, word)
	case word == "not":
		return p.call(t.Span, word, p.expression(NotPower))
	case word == "case":
		return p.cases(t.Span)
	case word == "interval" && (following.kind == stringToken || following.kind == numberToken || p.at("(")):
		return p.interval(t.Span)
	case following.kind == stringToken && word == "timestamptz":
		return &Node{Kind: CastNode, Text: standardTypes[word], Args: []*Node{p.prefix()}, Span: p.since(t.Span)}
	case following.kind == stringToken && (word == "date" || word == "time" || word == "timestamp"):
		return p.call(t.Span, word+" literal", p.prefix())
	case !p.accept("("):
		return p.name(t)
	case word == "cast" || word == "try_cast":
		cast := &Node{Kind: CastNode, Qualifier: word, Args: []*Node{p.expression(0)}}
		p.expect("as")
		cast.Text = p.typeName()
		p.expect(")")
		cast.Span = p.since(t.Span)
		return cast
	case word == "exists" && p.statement != nil:
		return p.subquery(t.Span, word)
	default:
		if call := p.keywordCall(t.Span, word); call != nil {
			return call
		}
		return p.function(t.Span, word)
	}
}

// function reads what follows a function's opening bracket, with the words that an aggregate may have there.
func (p *parser) function(start Span, name string) *Node {
	var marks Marks
	if following := p.tokens[min(1, len(p.tokens)-1)]; following.spelling() == ")" {
		marks.Star = p.accept("*")
	} else if p.statement != nil || following.kind == wordToken || following.kind == quotedToken || following.spelling() == "(" {
		marks.Distinct = (p.statement == nil || !p.accept("all")) && p.accept("distinct")
	}
	var args []*Node
	for more := p.peek().spelling() != ")"; more; more = p.accept(",") {
		args = append(args, p.expression(0))
		p.nullMarks(&marks)
	}
	if p.accept("order") {
		for p.expect("by"); marks.Directions == "" || p.accept(","); marks.Directions += p.direction() {
			args = append(args, p.expression(0))
		}
		p.nullMarks(&marks)
	}
	p.expect(")")
	if p.refuseAmbiguous(start, name, len(args)-len(marks.Directions)); p.accept("within", "group", "(") {
		name, args = p.withinGroup(start, name, args)
	}
	if p.nullMarks(&marks); p.accept("filter", "(") {
		p.expect("where")
		args, marks.Filtered = append(args, p.expression(0)), true
		p.expect(")")
	}
	var over *Window
	if p.statement != nil && p.accept("over") {
		over = p.over()
	}
	call := p.call(start, name, args...)
	call.Marks, call.Over = marks, over
	return call
}

func (p *parser) direction() string {
	var bits byte
	if !p.accept("asc") && p.accept("desc") {
		bits = Descending
	}
	if p.accept("nulls") && !p.accept("last") {
		p.expect("first")
		bits |= NullsFirst
	}
	return string([]byte{bits})
}

func (p *parser) nullMarks(marks *Marks) {
	if word := p.peek().spelling(); word == "ignore" || word == "respect" {
		marks.IgnoreNulls, marks.RespectNulls = word == "ignore", word == "respect"
		p.next()
		p.expect("nulls")
	}
}

func (p *parser) name(first token) *Node {
	n := &Node{Kind: NameNode, Text: first.text, Span: p.since(first.Span)}
	for p.accept(".") {
		if kind := p.peek().kind; kind != wordToken && kind != quotedToken {
			p.expected("a column's name")
		}
		qualifier := n.Text
		if n.Owner != nil {
			qualifier = n.Qualifier + "." + n.Text
		}
		n = &Node{Kind: NameNode, Qualifier: qualifier, Text: p.next().text, Owner: n}
		n.Span = p.since(first.Span)
	}
	return n
}

// cases returns a call whose arguments are conditions and results in turn, and last the result for no condition.
func (p *parser) cases(start Span) *Node {
	var subject *Node
	if p.peek().spelling() != "when" {
		subject = p.expression(0)
	}
	var args []*Node
	for p.expect("when"); len(args) == 0 || p.accept("when"); {
		condition := p.expression(0)
		if subject != nil {
			condition = p.call(condition.Span, "=", subject, condition)
		}
		p.expect("then")
		args = append(args, condition, p.expression(0))
	}
	otherwise := p.call(start, "null")
	if p.accept("else") {
		otherwise = p.expression(0)
	}
	p.expect("end")
	return p.call(start, "case", append(args, otherwise)...)
}

// parse reads all of source with rule, and checks that it has a question mark for each of its parameters.
func parse[T any](source string, parameters int, rule func(*parser) T) (result T, err error) {
	tokens, err := lex(Span{source: source})
	if err != nil {
		return result, err
	}
	p := &parser{tokens: tokens}
	if result = rule(p); p.peek().kind != endToken {
		p.expected("an operator or the end; a new column's name follows \"as\"")
	}
	if p.err == nil && p.parameters != parameters {
		p.err = p.peek().Errorf("there are %d question marks for %d parameters", p.parameters, parameters)
	}
	return result, p.err
}
