package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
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
	"||": BitPower, "&": BitPower, "|": BitPower, "^": BitPower, "<<": BitPower, ">>": BitPower,
	"+": AddPower, "-": AddPower, "*": MultiplyPower, "/": MultiplyPower, "//": MultiplyPower, "%": MultiplyPower,
	"at": SignPower, "::": CastPower, "[": CastPower, ".": CastPower,
}

// InfixPower returns the binding power of an infix operator, and 0 for anything else.
func InfixPower(operator string) int { return infixPowers[operator] }

var synonyms = map[string]string{"==": "=", "!=": "<>", "~": "regexp_matches", "regexp": "regexp_matches"}

// maxDepth keeps the recursion of parsing, binding and evaluating far from the stack's limit.
const maxDepth = 2000

func (p *parser) call(start Span, name string, args ...*Node) *Node {
	return &Node{Kind: CallNode, Text: name, Args: args, Span: p.since(start)}
}

func (p *parser) expression(weakest int) *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	if p.depth++; p.depth > maxDepth {
		p.expected("a shorter expression, since operators and brackets nest at most " + diag.Thousands(maxDepth) + " deep")
	}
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
	case "!~":
		return p.call(start, "not", p.infix(start, left, "~"))
	case "not":
		if !slices.Contains([]string{"between", "in", "like", "ilike", "regexp"}, p.peek().spelling()) {
			p.expected("between, in, like or regexp")
		}
		return p.call(start, "not", p.infix(start, left, p.next().spelling()))
	case "between":
		low := p.call(start, ">=", left, p.expression(ComparePower))
		p.expect("and")
		return p.call(start, "and", low, p.call(start, "<=", left, p.expression(ComparePower)))
	case "in":
		p.expect("(")
		return p.call(start, "in", append([]*Node{left}, p.arguments()...)...)
	}
	args := []*Node{left, p.expression(infixPowers[operator])}
	if strings.HasSuffix(operator, "like") && p.accept("escape") {
		args = append(args, p.expression(ComparePower))
	}
	if synonym, ok := synonyms[operator]; ok {
		operator = synonym
	}
	return p.call(start, operator, args...)
}

func (p *parser) is(start Span, left *Node) (test *Node) {
	negated := p.accept("not")
	switch word := p.peek().spelling(); word {
	case "null":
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
	for more := p.peek().spelling() != ")"; more; more = p.accept(",") {
		args = append(args, p.expression(0))
	}
	p.expect(")")
	return args
}

func (p *parser) typeName() string {
	start := p.peek()
	if start.kind != wordToken {
		p.expected("a type")
	}
	if p.next(); p.accept("(") {
		for p.peek().kind != endToken && p.peek().spelling() != ")" {
			p.next()
		}
		p.expect(")")
	}
	return p.since(start.Span).String()
}

func (p *parser) prefix() *Node {
	t := p.peek()
	if t.kind == endToken || t.kind == symbolToken && !strings.Contains("( - + ~ ?", t.text) ||
		slices.Contains([]string{"and", "or", "when", "then", "else", "as"}, t.spelling()) {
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
	}
	switch t.text {
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "-", "+", "~":
		return p.call(t.Span, "unary "+t.text, p.expression(SignPower))
	case "?":
		p.parameters++
		return &Node{Kind: ParameterNode, Text: strconv.Itoa(p.parameters - 1), Span: t.Span}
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
	case word == "interval" && (following.kind == stringToken || following.kind == numberToken):
		text := p.next().text
		if _, isUnit := column.PeriodOf(p.peek().spelling()); isUnit && p.peek().kind == wordToken {
			text += " " + p.next().text
		}
		return p.call(t.Span, word, &Node{Kind: StringNode, Text: text, Span: following.Span})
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
	case word == "extract":
		part := p.next()
		p.expect("from")
		return p.call(t.Span, "date_part", append([]*Node{{Kind: StringNode, Text: part.text, Span: part.Span}}, p.arguments()...)...)
	default:
		return p.function(t.Span, word)
	}
}

// function reads what follows a function's opening bracket, with the words that an aggregate may have there.
func (p *parser) function(start Span, name string) *Node {
	var marks Marks
	if following := p.tokens[min(1, len(p.tokens)-1)]; following.spelling() == ")" {
		marks.Star = p.accept("*")
	} else if following.kind == wordToken || following.kind == quotedToken || following.spelling() == "(" {
		marks.Distinct = p.accept("distinct")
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
	if p.nullMarks(&marks); p.accept("filter") {
		p.expect("(")
		p.expect("where")
		args, marks.Filtered = append(args, p.expression(0)), true
		p.expect(")")
	}
	call := p.call(start, name, args...)
	call.Marks = marks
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
	tokens, err := lex(source)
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
