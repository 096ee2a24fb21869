package syntax

import (
	"strconv"
	"strings"
)

// parser keeps its first error, and from then on sees the end of the text.
type parser struct {
	tokens            []token
	last              token
	parameters, depth int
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

func (p *parser) accept(spelling string) bool {
	ok := p.peek().spelling() == spelling
	if ok {
		p.next()
	}
	return ok
}

func (p *parser) expect(spelling string) {
	if !p.accept(spelling) {
		p.expected(strconv.Quote(spelling))
	}
}

func (p *parser) expected(what string) {
	if p.err == nil {
		p.err = p.peek().Errorf("expected %s", what)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

// since returns the span from start to the latest token.
func (p *parser) since(start Span) Span {
	return Span{start.source, start.start, max(start.start, p.last.end)}
}
