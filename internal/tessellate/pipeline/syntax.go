package pipeline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// syntax parses the fields and statements of one string. After its first error, it reads nothing.
type syntax struct {
	scanner
	of  *node
	err *diag.Error
}

func newSyntax(n *node) *syntax { return &syntax{scanner: scanner{text: n.text}, of: n} }

func (s *syntax) failf(format string, args ...any) *diag.Error {
	err := s.of.errorf(format, args...)
	if s.err == nil {
		s.sees("")
		err.Problem = diag.Textf("in %s, at character %d: %s", diag.Quote(s.text), utf8.RuneCountInString(s.text[:s.at])+1, err.Problem)
		s.err, s.at = err, len(s.text)
	}
	return err
}

func (s *syntax) expect(mark string) {
	if !s.take(mark) {
		_ = s.failf("%s is missing", mark)
	}
}

// end returns the first error, if there was one or text is left.
func (s *syntax) end() error {
	if !s.atEnd() {
		hint := "a name with a space, a dot or a dash needs single quotes"
		if strings.HasPrefix(s.text[max(s.at-1, 0):], "~/") {
			hint = "~/ needs a space before it"
		}
		_ = s.failf("%s is not expected here", diag.Quote(s.rest())).Hintf("%s", hint)
	}
	if s.err == nil {
		return nil
	}
	return s.err
}

func (s *syntax) quotedText() (text string, isQuoted bool) {
	text, isQuoted, err := s.quoted()
	if err != nil {
		_ = s.failf("%v", err)
	}
	return text, isQuoted
}

// field reads a reference and any type. Its parameters end at the given marks too.
func (s *syntax) field(ends ...string) spec.Field {
	f, isQuoted := spec.Field{At: s.of.at}, false
	if f.Name, isQuoted = s.quotedText(); !isQuoted {
		f.Name = s.run(func(c rune) bool { return isLetterOrDigit(c) || strings.ContainsRune("~@#$%^&_", c) })
		if ordinal, err := strconv.Atoi(f.Name); err == nil {
			f.Name, f.Ordinal = "", &ordinal
		} else if f.Name == "" || f.Name[0] >= '0' && f.Name[0] <= '9' {
			s.at -= len(f.Name)
			_ = s.failf("a column's name or position is expected").Hintf("put a name that begins with a digit or a mark in single quotes")
		}
	}
	if !s.take("|") {
		return f
	}
	if f.Type = s.run(unicode.IsLetter); f.Type == "" {
		_ = s.failf("a type is expected")
	}
	for range 2 {
		if s.take("|") {
			f.Type += "|" + s.upTo(append(ends, "|", "+", "->", " ^", " ~/")...)
		}
	}
	return f
}

// fields reads one or more, with + between.
func (s *syntax) fields(ends ...string) []spec.Field {
	fields := []spec.Field{s.field(ends...)}
	for !s.sees("+>") && s.take("+") {
		fields = append(fields, s.field(ends...))
	}
	return fields
}

// literal reads a constant, which is bare or in quotes.
func (s *syntax) literal() (value string, found bool) {
	if value, found = s.quotedText(); found {
		return value, true
	}
	start := s.at
	value = s.upTo("=>", "->", "+>", ",", ":", "{", "}", " ", "\t", "\n")
	s.at = start + len(value)
	return value, value != ""
}

// lookup is a statement that joins.
type lookup struct {
	spec.Lookup
	table, main string
}

// parseStatement returns a statement, or else a join.
func parseStatement(n *node) (_ spec.Statement, _ *lookup, err error) {
	s := newSyntax(n)
	if name := s.run(isLetterOrDigit); name != "" && s.sees("(") {
		s.at = 0
		return spec.Statement{}, s.join(), s.end()
	}
	s.at = 0
	statement := spec.Statement{At: n.at}
	if value, found := s.literal(); s.take("=>") {
		if statement.Results = []spec.Field{s.field()}; found {
			statement.Value = &value
		}
		return statement, nil, s.end()
	}
	s.at, s.err = 0, nil
	if !s.seesCall() {
		statement.Arguments = s.fields()
	}
	switch {
	case s.take("^"):
		s.call(&statement)
	case s.take("~/"):
		pattern, err := s.doubled("/")
		if err != nil {
			_ = s.failf("%v", err)
		}
		statement.Operation, statement.Value = spec.Match, &pattern
	default:
		s.copying(&statement)
	}
	return statement, nil, s.end()
}

// seesCall tells a function from a name that begins with its mark.
func (s *syntax) seesCall() bool {
	ahead := s.scanner
	return ahead.take("^") && ahead.run(isLetterOrDigit) != "" && !ahead.sees("|") && !ahead.sees("+>") && !ahead.sees("->")
}

// results reads "+> fields" or "-> fields", either of which may have none, and reports whether there was an operator.
func (s *syntax) results() (fields []spec.Field, replaces, found bool) {
	if replaces = s.take("->"); !replaces && !s.take("+>") {
		return nil, false, false
	}
	if !s.atEnd() {
		fields = s.fields()
	}
	return fields, replaces, true
}

func (s *syntax) copying(statement *spec.Statement) {
	argument, hasOperator := statement.Arguments[0], false
	statement.Operation = spec.Copy
	statement.Results, statement.Replaces, hasOperator = s.results()
	switch {
	case !s.atEnd():
	case len(statement.Arguments) > 1 || len(statement.Results) > 1:
		_ = s.failf("without a function, a statement takes one column").Hintf("write a statement for each")
	case !hasOperator && argument.Type == "":
		_ = s.failf("a column alone does nothing").Hintf("give it a |type, or follow it with ->, +> or ~/regex/")
	case !hasOperator:
		statement.Results, statement.Replaces = []spec.Field{argument}, true
		statement.Arguments[0].Type = ""
	case statement.Results == nil && statement.Replaces:
		statement.Operation = spec.Drop
	case statement.Results == nil:
		_ = s.failf("the name of the copy is missing")
	}
}

func (s *syntax) call(statement *spec.Statement) {
	statement.Operation, statement.Function, statement.Parameters = spec.Call, s.run(isLetterOrDigit), map[string]string{}
	s.expect("{")
	for more := !s.sees("}"); more; more = s.take(",") {
		name := s.run(isLetterOrDigit)
		s.expect(":")
		if value, found := s.literal(); found {
			statement.Parameters[name] = value
		}
	}
	s.expect("}")
	var hasOperator bool
	if statement.Results, statement.Replaces, hasOperator = s.results(); !hasOperator {
		_ = s.failf("+> or -> is missing")
	}
}

func (s *syntax) relation() (name string, keys []spec.Field) {
	name = s.run(isLetterOrDigit)
	s.expect("(")
	keys = s.fields(")")
	s.expect(")")
	return name, keys
}

var joinKinds = map[string]spec.JoinKind{"inner": spec.Inner, "left": spec.Left, "right": spec.Right, "outer": spec.Full}

func (s *syntax) join() *lookup {
	l := new(lookup)
	l.table, l.TableKeys = s.relation()
	l.main, l.MainKeys = s.relation()
	if len(l.TableKeys) != len(l.MainKeys) {
		_ = s.failf("%s has %s and %s has %d, and they must pair off", l.table, diag.Count(int64(len(l.TableKeys)), "key"), l.main, len(l.MainKeys))
	}
	if !s.take("+") {
		_ = s.failf("two relations must be followed by +inner{}, +left{}, +right{} or +outer{}")
	}
	name := s.run(isLetterOrDigit)
	if l.Kind = joinKinds[name]; l.Kind == "" {
		s.at -= len(name)
		_ = s.failf("%q is not a kind of join", name).Hintf("%s", diag.Closest(name, []string{"inner", "left", "right", "outer"}))
	}
	s.expect("{")
	s.expect("}")
	fields, replaces, hasOperator := s.results()
	l.Fields, l.KeepsKeys = fields, hasOperator && !replaces
	return l
}

// parseDeclared returns the fields of a list. Two of Cascading's words for any fields declare none.
func parseDeclared(declared *node) (fields []spec.Field, _ error) {
	for _, n := range declared.each() {
		if slices.Contains([]string{"ALL", "UNKNOWN"}, n.text) {
			continue
		}
		s := newSyntax(n)
		for more := true; more; more = s.take(",") {
			fields = append(fields, s.fields()...)
		}
		if err := s.end(); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// parsePartitions reads each as one field, or as two with an operator between.
func parsePartitions(entries *node) (partitions []spec.Partition, _ error) {
	for _, n := range entries.each() {
		s := newSyntax(n)
		p := spec.Partition{From: s.field()}
		if s.take("+>") || s.take("->") {
			p.To = s.field()
		} else {
			p.To, p.From.Type = p.From, ""
		}
		if err := s.end(); err != nil {
			return nil, err
		}
		partitions = append(partitions, p)
	}
	return partitions, nil
}
