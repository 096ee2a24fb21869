package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/verb"
)

// errNoInput says that a source's manifest is empty, so that there is nothing to do.
var errNoInput = errors.New("the manifest is empty")

// source is one that has been read from the file.
type source struct {
	scan    *spec.Scan
	records *spec.Records // nil under Tenon's rules
}

// rowsOf returns the rows of a source. Each call gives a query of its own, and only the first writes the bad rows.
func (b *builder) rowsOf(n *node) (spec.Query, error) {
	s, isKnown := b.sources[n]
	if !isKnown {
		paths, err := b.inputsOf(n)
		if err == nil {
			s, err = b.readSource(n, paths)
		}
		if err != nil {
			return nil, n.blame(err)
		}
		if len(paths) > 1 || n.get("manifest") != nil {
			s.scan.More = paths[1:]
		}
		b.sources[n], b.asked[s.scan] = s, n
	}
	if s.records == nil {
		return s.scan, nil
	}
	records := *s.records
	if isKnown && records.Errors != nil {
		records.Errors = &spec.Output{Path: records.Errors.Path, Writer: io.Discard}
	}
	return &spec.Rewrite{Input: s.scan, Source: &records}, nil
}

// inputsOf returns a source's paths, which are at least one.
func (b *builder) inputsOf(n *node) (paths []string, err error) {
	for _, input := range n.get("inputs").each() {
		path, err := b.inputPath(n, input)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	if manifest := n.get("manifest"); manifest != nil {
		listed, err := b.readManifest(n, manifest)
		if paths = append(paths, listed...); err != nil {
			return nil, manifest.blame(err)
		} else if paths == nil {
			return nil, errNoInput
		}
	}
	switch {
	case paths == nil:
		return nil, n.errorf("the source has no inputs").Hintf(`list them in "inputs", or pass --input`)
	case len(paths) > 1 && slices.Contains(paths, verb.StandardStream):
		return nil, n.errorf("standard input must be a source's only input")
	}
	return paths, nil
}

// inputPath looks for a named source's file from the working folder, and then from the pipeline's.
func (b *builder) inputPath(source, input *node) (string, error) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		path, _ = storage.SplitPart(path)
		matches, _ := filepath.Glob(path)
		return err == nil || matches != nil
	}
	if beside := from(b.folder, input.text); source != b.root.get("source") && !exists(input.text) && exists(beside) {
		return beside, nil
	}
	return pathOf(input, input.text)
}

// readManifest needs nothing of one whose path says that it is empty, but takes its lot if it can.
func (b *builder) readManifest(source, n *node) (paths []string, _ error) {
	path, err := b.inputPath(source, n)
	if err != nil {
		return nil, err
	}
	var manifest struct {
		State string   `json:"state"`
		Lot   string   `json:"lotId"`
		URIs  []string `json:"uris"`
	}
	content, err := b.Chain.ReadFile(path)
	if err == nil && (json.Unmarshal(content, &manifest) != nil || manifest.URIs == nil && manifest.State != "empty") {
		err = diag.Errorf(diag.DataError, `this is no manifest, which is a JSON object with a list of "uris"`).In(path)
	}
	b.lot = cmp.Or(b.lot, manifest.Lot)
	if plain, _ := url.PathUnescape(n.text); strings.Contains(n.text+plain, "state=empty") {
		return nil, errNoInput
	} else if err != nil {
		return nil, err
	}
	for _, uri := range manifest.URIs {
		if path, err = pathOf(n, uri); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (b *builder) readSource(n *node, paths []string) (s source, err error) {
	var options spec.Read
	if given := n.get("options"); given != nil {
		reading := verb.NewReading()
		if err := cmp.Or(checkOneWay(n), setFlags(reading.Flags, given)); err != nil {
			return s, err
		}
		options, err = reading.Options()
	} else if s.records, err = b.sourceRecords(n, paths); err == nil {
		options = literally(s.records, n.get("schema"))
	}
	if err == nil {
		s.scan, err = b.Chain.Scan(paths[0], options)
	}
	return s, err
}

var formatsByExtension = map[string]string{".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".json": "json", ".jsonl": "json", ".log": "regex"}

// formatOf returns the format that a path's extension gives, before any of compression, or "".
func formatOf(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(formatsByExtension[path.Ext(name)], formatsByExtension[path.Ext(strings.TrimSuffix(name, path.Ext(name)))])
}

func (b *builder) sourceRecords(n *node, paths []string) (*spec.Records, error) {
	schema, errorFile := n.get("schema"), "errors-source"
	format := schema.get("format").or(formatOf(paths[0]))
	if format == "" {
		return nil, cmp.Or(schema, n).errorf("the name %s does not tell the format", diag.Quote(paths[0])).
			Hintf(`give the schema a "format" or, to read any of Tenon's formats by its rules, give the source "options": {}`)
	}
	if n != b.main {
		errorFile += "-" + url.PathEscape(n.key)
	}
	r, err := recordsOf(n, format, errorFile)
	if err != nil {
		return nil, err
	}
	r.Roots, r.Ragged = paths, r.Shape == spec.Cells && r.Fields == nil && !schema.get("embedsSchema").is(false)
	switch {
	case r.Shape == spec.Groups && r.Pattern == "":
		return nil, cmp.Or(schema, n).errorf(`the format regex needs a "pattern"`).Hintf(`give one, or "name": %q`, accessLogName)
	case r.Fields == nil && r.Shape == spec.Line:
		r.Fields = []spec.Field{{Name: "line"}}
	case r.Fields == nil && r.Shape == spec.JSON:
		r.Fields = []spec.Field{{Name: "json"}}
	}
	return r, nil
}

// literally returns how to read a source's files.
func literally(r *spec.Records, schema *node) spec.Read {
	if r.Shape == spec.Columns {
		return spec.Read{Format: "parquet", Literal: new(spec.Literal)}
	}
	literal := &spec.Literal{Width: 1, Brotli: schema.get("compression").or("") == "brotli"}
	if r.Shape == spec.Cells {
		literal.Width = len(r.Fields)
	}
	return spec.Read{Format: "csv", Delimiter: r.Delimiter, Quote: r.Quote, NoHeader: !schema.get("embedsSchema").is(false), Literal: literal}
}
