package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/column"
)

type nodeKind uint8

const (
	nameNode      nodeKind = iota // text, after an optional qualifier
	stringNode                    // text
	numberNode                    // text
	parameterNode                 // text is its number, from 0
	castNode                      // text is the type
	callNode                      // text is an operator, a function, or a keyword such as "null"
)

// node is parsed, but not bound. Forms such as "between" and "not like" are already spelt out in simpler ones.
type node struct {
	kind            nodeKind
	text, qualifier string
	args            []*node
	marks           Marks // of a call
	owner           *node // of a name: all before its last dot
	span
}

// Binding powers, from loosest to tightest.
const (
	orPower = iota + 1
	andPower
	notPower
	isPower
	comparePower
	bitPower
	addPower
	multiplyPower
	signPower
	castPower
)

var infixPowers = map[string]int{
	"or": orPower, "and": andPower, "is": isPower,
	"=": comparePower, "==": comparePower, "<>": comparePower, "!=": comparePower, "<": comparePower, "<=": comparePower,
	">": comparePower, ">=": comparePower, "~": comparePower, "!~": comparePower, "not": comparePower,
	"between": comparePower, "in": comparePower, "like": comparePower, "ilike": comparePower, "regexp": comparePower,
	"||": bitPower, "&": bitPower, "|": bitPower, "^": bitPower, "<<": bitPower, ">>": bitPower,
	"+": addPower, "-": addPower, "*": multiplyPower, "/": multiplyPower, "//": multiplyPower, "%": multiplyPower,
	"::": castPower,
}

var synonyms = map[string]string{"==": "=", "!=": "<>", "~": "regexp_matches", "regexp": "regexp_matches"}

// maxDepth keeps the recursion of parsing, binding and evaluating far from the stack's limit.
const maxDepth = 2000

func (p *parser) call(start span, name string, args ...*node) *node {
	return &node{kind: callNode, text: name, args: args, span: p.since(start)}
}

func (p *parser) expression(weakest int) *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	if p.depth++; p.depth > maxDepth {
		p.expected("a shorter expression")
	}
	start := p.peek().span
	left := p.prefix()
	for ; infixPowers[p.peek().spelling()] > weakest; p.depth++ {
		left = p.infix(start, left, p.next().spelling())
	}
	return left
}

func (p *parser) infix(start span, left *node, operator string) *node {
	switch operator {
	case "::":
		return &node{kind: castNode, text: p.typeName(), args: []*node{left}, span: p.since(start)}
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
		low := p.call(start, ">=", left, p.expression(comparePower))
		p.expect("and")
		return p.call(start, "and", low, p.call(start, "<=", left, p.expression(comparePower)))
	case "in":
		p.expect("(")
		return p.call(start, "in", append([]*node{left}, p.arguments()...)...)
	}
	args := []*node{left, p.expression(infixPowers[operator])}
	if strings.HasSuffix(operator, "like") && p.accept("escape") {
		args = append(args, p.expression(comparePower))
	}
	if synonym, ok := synonyms[operator]; ok {
		operator = synonym
	}
	return p.call(start, operator, args...)
}

func (p *parser) is(start span, left *node) (test *node) {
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
		test, negated = p.call(start, "is not distinct from", left, p.expression(isPower)), !negated
	}
	if negated {
		return p.call(start, "not", test)
	}
	return test
}

// arguments reads what follows an opening bracket.
func (p *parser) arguments() (args []*node) {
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
	return p.since(start.span).String()
}

func (p *parser) prefix() *node {
	t := p.peek()
	if t.kind == endToken || t.kind == symbolToken && !strings.Contains("( - + ~ ?", t.text) ||
		slices.Contains([]string{"and", "or", "when", "then", "else", "as"}, t.spelling()) {
		p.expected("a value")
		return p.call(t.span, "null")
	}
	switch p.next(); t.kind {
	case stringToken:
		return &node{kind: stringNode, text: t.text, span: t.span}
	case numberToken:
		return &node{kind: numberNode, text: t.text, span: t.span}
	case quotedToken:
		return p.name(t)
	}
	switch t.text {
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "-", "+", "~":
		return p.call(t.span, "unary "+t.text, p.expression(signPower))
	case "?":
		p.parameters++
		return &node{kind: parameterNode, text: strconv.Itoa(p.parameters - 1), span: t.span}
	}
	return p.word(t)
}

// word reads what begins with a bare word. Words such as "date" and "end" are names unless what follows says otherwise.
func (p *parser) word(t token) *node {
	switch word, following := t.spelling(), p.peek(); {
	case word == "null" || word == "true" || word == "false":
		return p.call(t.span, word)
	case word == "not":
		return p.call(t.span, word, p.expression(notPower))
	case word == "case":
		return p.cases(t.span)
	case word == "interval" && (following.kind == stringToken || following.kind == numberToken):
		text := p.next().text
		if _, isUnit := column.PeriodOf(p.peek().spelling()); isUnit && p.peek().kind == wordToken {
			text += " " + p.next().text
		}
		return p.call(t.span, word, &node{kind: stringNode, text: text, span: following.span})
	case following.kind == stringToken && (word == "date" || word == "time" || word == "timestamp"):
		return p.call(t.span, word+" literal", p.prefix())
	case !p.accept("("):
		return p.name(t)
	case word == "cast" || word == "try_cast":
		cast := &node{kind: castNode, qualifier: word, args: []*node{p.expression(0)}}
		p.expect("as")
		cast.text = p.typeName()
		p.expect(")")
		cast.span = p.since(t.span)
		return cast
	case word == "extract":
		part := p.next()
		p.expect("from")
		return p.call(t.span, "date_part", append([]*node{{kind: stringNode, text: part.text, span: part.span}}, p.arguments()...)...)
	default:
		return p.function(t.span, word)
	}
}

// function reads what follows a function's opening bracket, with the words that an aggregate may have there.
func (p *parser) function(start span, name string) *node {
	var marks Marks
	if following := p.tokens[min(1, len(p.tokens)-1)]; following.spelling() == ")" {
		marks.Star = p.accept("*")
	} else if following.kind == wordToken || following.kind == quotedToken || following.spelling() == "(" {
		marks.Distinct = p.accept("distinct")
	}
	var args []*node
	for more := p.peek().spelling() != ")"; more; more = p.accept(",") {
		args = append(args, p.expression(0))
		p.nullMarks(&marks)
	}
	p.expect(")")
	p.nullMarks(&marks)
	call := p.call(start, name, args...)
	call.marks = marks
	return call
}

func (p *parser) nullMarks(marks *Marks) {
	if word := p.peek().spelling(); word == "ignore" || word == "respect" {
		marks.IgnoreNulls, marks.RespectNulls = word == "ignore", word == "respect"
		p.next()
		p.expect("nulls")
	}
}

func (p *parser) name(first token) *node {
	n := &node{kind: nameNode, text: first.text, span: p.since(first.span)}
	for p.accept(".") {
		if kind := p.peek().kind; kind != wordToken && kind != quotedToken {
			p.expected("a column's name")
		}
		qualifier := n.text
		if n.owner != nil {
			qualifier = n.qualifier + "." + n.text
		}
		n = &node{kind: nameNode, qualifier: qualifier, text: p.next().text, owner: n}
		n.span = p.since(first.span)
	}
	return n
}

// cases returns a call whose arguments are conditions and results in turn, and last the result for no condition.
func (p *parser) cases(start span) *node {
	var subject *node
	if p.peek().spelling() != "when" {
		subject = p.expression(0)
	}
	var args []*node
	for p.expect("when"); len(args) == 0 || p.accept("when"); {
		condition := p.expression(0)
		if subject != nil {
			condition = p.call(condition.span, "=", subject, condition)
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

// item is an entry of a list of columns. A nil value stands for all of them.
type item struct {
	value *node
	name  string
}

func (p *parser) items() (items []item) {
	for more := true; more; more = p.accept(",") {
		if p.accept("*") {
			items = append(items, item{})
			continue
		}
		it := item{value: p.expression(0)}
		if p.accept("as") {
			if kind := p.peek().kind; kind != wordToken && kind != quotedToken {
				p.expected("a name")
			}
			it.name = p.next().text
		}
		items = append(items, it)
	}
	return items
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
		p.err = p.peek().errorf("there are %d question marks for %d parameters", p.parameters, parameters)
	}
	return result, p.err
}
