package pipeline

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// Surroundings are what a file needs to become a job.
type Surroundings struct {
	Chain   *verb.Chain // with no verb yet
	Running *verb.Running
}

type builder struct {
	*File
	Surroundings
	main    *node // the source of the main rows
	sources map[*node]source
	lot     string // of the first manifest that was read
	// rewrite is the query so far, if further statements can join it.
	rewrite *spec.Rewrite
	// asRead says that each row so far is still known to come from a file.
	asRead bool
}

// step is an entry of the transform: a verb, or else a join, or else a statement.
type step struct {
	*node
	verb      *node
	lookup    *lookup
	statement spec.Statement
}

// Job returns the work that the file asks for. It reads no input but manifests.
func (f *File) Job(s Surroundings) (job spec.Job, err error) {
	b := &builder{File: f, Surroundings: s, sources: map[*node]source{}}
	sink := cmp.Or(f.root.get("sink"), &node{at: f.root.at})
	if err = b.transform(); errors.Is(err, errNoInput) {
		job = spec.Job{Query: &spec.Values{Schema: column.Schema{{Name: "nothing"}}, Rows: new(column.Batch)}, Output: &spec.Output{Writer: io.Discard}}
	} else if err != nil {
		return job, err
	} else if job, err = b.finish(sink); err != nil {
		return job, sink.blame(err)
	} else if template := sink.get("manifestTemplate"); template != nil && (job.Output == nil || job.Output.Writer != nil) {
		return job, template.errorf("a manifest lists files, so the sink needs an output")
	}
	job.Manifest, err = b.manifestOf(sink)
	return job, err
}

func (b *builder) transform() (err error) {
	var steps []step
	for _, n := range b.root.get("transform").each() {
		s := step{node: n}
		if n.kind == object {
			s.verb = n.items[0]
		} else if s.statement, s.lookup, err = parseStatement(n); err != nil {
			return err
		}
		steps = append(steps, s)
	}
	if err := b.start(steps); err != nil {
		return err
	}
	for _, s := range steps {
		switch err = b.Chain.CheckOpen(); {
		case err != nil:
		case s.verb != nil:
			err = b.addVerb(s.verb)
		case s.lookup != nil:
			err = b.addLookup(s)
		default:
			err = b.addStatement(s)
		}
		if err != nil {
			return s.blame(err)
		}
		b.asked[b.Chain.Rows.Query] = cmp.Or(b.asked[b.Chain.Rows.Query], s.node)
	}
	return nil
}

// start finds the main rows: the source's or, without one, those of the source that every join names last.
func (b *builder) start(steps []step) (err error) {
	b.main = b.root.get("source")
	for _, s := range steps {
		if s.lookup == nil || b.root.get("source") != nil {
			continue
		}
		named, err := b.named(s.node, s.lookup.main)
		if err != nil {
			return err
		}
		if b.main = cmp.Or(b.main, named); b.main != named {
			return s.errorf(`with no "source", every join must name the same main rows, and an earlier one names %q`, b.main.key)
		}
	}
	if b.main == nil && len(steps) > 0 && (steps[0].verb.get(withKey) != nil || steps[0].verb != nil && verbNamed(steps[0].verb.key).Argument != "") {
		return nil
	}
	if b.main == nil {
		return b.root.errorf("the pipeline has no source").Hintf(`give it a "source", or pass --input`)
	}
	b.Chain.Rows.Query, err = b.rowsOf(b.main)
	b.Chain.Rows.Name, b.asRead = cmp.Or(b.mainName, b.main.key), true
	b.rewrite, _ = b.Chain.Rows.Query.(*spec.Rewrite)
	return err
}

// named returns the source that something refers to.
func (b *builder) named(asker *node, name string) (*node, error) {
	if n := b.root.get("sources", name); n != nil {
		return n, nil
	}
	return nil, asker.errorf(`%q is not a key of "sources"`, name).Hintf("%s", diag.Closest(name, b.root.get("sources").keys()))
}

func (b *builder) further(asker *node, name string) (spec.Query, error) {
	n, err := b.named(asker, name)
	if err != nil {
		return nil, err
	}
	b.rewrite, b.asRead = nil, false
	rows, err := b.rowsOf(n)
	if errors.Is(err, errNoInput) {
		return nil, n.errorf("the manifest of %q is empty, so its columns are not known", name)
	}
	return rows, err
}

func (b *builder) addStatement(s step) error {
	if s.statement.Function == "sourcePath" && !b.asRead {
		return s.errorf("after a join or a verb, a row has no one file").Hintf("move ^sourcePath before them")
	}
	if s.statement.Function == "sourcePath" && b.sources[b.main].scan.Reader != nil {
		return s.errorf("standard input is no file, so it has no path")
	}
	if b.rewrite == nil {
		b.rewrite = &spec.Rewrite{Input: b.Chain.Rows.Query}
	}
	b.rewrite.Statements, b.Chain.Rows.Query = append(b.rewrite.Statements, s.statement), b.rewrite
	return nil
}

func (b *builder) addLookup(s step) (err error) {
	join := &s.lookup.Lookup
	join.Main = b.Chain.Rows.Query
	join.Table, err = b.further(s.node, s.lookup.table)
	b.Chain.Rows = verb.Input{Query: join}
	return err
}

func verbNamed(name string) *verb.Verb {
	verbs := verb.All()
	return verbs[slices.IndexFunc(verbs, func(v *verb.Verb) bool { return v.Name() == name })]
}

func (b *builder) addVerb(n *node) error {
	call := verbNamed(n.key).Call()
	if err := setFlags(call.Flags, n); err != nil {
		return err
	}
	var inputs []verb.Input
	for _, name := range texts(n.get(withKey)) {
		rows, err := b.further(n.get(withKey), name)
		if err != nil {
			return err
		}
		inputs = append(inputs, verb.Input{Name: name, Query: rows})
	}
	b.rewrite, b.asRead = nil, false
	return b.Chain.Add(call, inputs)
}

// Explain tells an error of the job's where in the file its cause was asked for.
func (f *File) Explain(failure *diag.Error) {
	for _, query := range failure.Within {
		if n := f.asked[query.(spec.Query)]; n != nil {
			_ = n.blame(failure)
		}
	}
	hasJoinVerb := slices.ContainsFunc(f.root.get("transform").each(), func(n *node) bool { return n.get("join") != nil })
	switch { // the hints that mention an option for which this file has no place
	case failure.Hint.Mentions(opt.NoOverwrite) && f.root.get("sink", "options") == nil:
		failure.Hint = `remove it, or name another; only a sink with "options" replaces a file`
	case failure.Hint.Mentions(opt.KeyType) && !hasJoinVerb:
		failure.Hint = "give the join's keys a type, as in (id|long) or (id|string)"
	case failure.Hint.Mentions(opt.Null) && failure.Place.Line > 0 && f.root.get("source") != nil && f.root.get("source", "options") == nil:
		failure.Hint = diag.Textf("to read it as null, give the column a type with a token, such as Long|%s", failure.Value)
	}
}
