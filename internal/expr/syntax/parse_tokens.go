package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// parser keeps its first error, and from then on sees the end of the text.
type parser struct {
	tokens            []token
	last              token
	parameters, depth int
	statement         *statement
	err               error
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	if p.last = p.tokens[0]; len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return p.last
}

// spelling returns a word in lower case, or a symbol, and nothing for other tokens.
func (t token) spelling() string {
	if t.kind == wordToken || t.kind == symbolToken {
		return strings.ToLower(t.text)
	}
	return ""
}

// ahead returns the spelling of the token that is so many after the next.
func (p *parser) ahead(n int) string { return p.tokens[min(n, len(p.tokens)-1)].spelling() }

// at reports whether the next token has one of some spellings.
func (p *parser) at(spellings ...string) bool { return slices.Contains(spellings, p.ahead(0)) }

// accept passes over some tokens if all come next, in that order.
func (p *parser) accept(spellings ...string) bool {
	for i, spelling := range spellings {
		if p.ahead(i) != spelling {
			return false
		}
	}
	for range spellings {
		p.next()
	}
	return true
}

func (p *parser) expect(spelling string) {
	if !p.accept(spelling) {
		p.expected(strconv.Quote(spelling))
	}
}

func (p *parser) expected(what string) { p.fail(p.peek().Errorf("expected %s", what)) }

func (p *parser) unsupported(what string) { p.fail(p.peek().Errorf("%s is not supported", what)) }

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

// maxDepth keeps the recursion of parsing, binding and evaluating far from the stack's limit.
const maxDepth = 2000

// deepen counts a level of the tree.
func (p *parser) deepen() {
	if p.depth++; p.depth > maxDepth {
		p.expected("a shorter expression, since operators and brackets nest at most " + diag.Thousands(maxDepth) + " deep")
	}
}

// nest deepens, and returns the function that goes back to the present level.
func (p *parser) nest() func() {
	depth := p.depth
	p.deepen()
	return func() { p.depth = depth }
}

// since returns the span from start to the latest token.
func (p *parser) since(start Span) Span {
	start.end = max(start.start, p.last.end)
	return start
}
