package pipeline

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/spec"
)

// This file has what sources and sinks share under Tessellate's rules.

// tessellateKeys are those of a source or a sink that its options rule out.
var tessellateKeys = []string{"schema", "partitions", "namedPartitions", "errorPath", "filename"}

func checkOneWay(owner *node) error {
	for _, key := range tessellateKeys {
		if n := owner.get(key); n != nil {
			if flagged := n.each(); len(flagged) > 0 && strings.HasPrefix(flagged[0].at.Path, "--") {
				n = flagged[0] // a flag put it there
			}
			return n.errorf("%q belongs to Tessellate's rules, and \"options\" asks for Tenon's", key).
				Hintf("leave out one of them; the options have from, to, types, bad-rows and partition-by")
		}
	}
	return nil
}

var shapes = map[string]spec.Shape{
	"csv": spec.Cells, "tsv": spec.Cells, "delimited": spec.Cells, "text": spec.Line, "regex": spec.Groups, "json": spec.JSON, "parquet": spec.Columns,
}

// recordsOf reads a source or a sink in a format. Its bad rows would go to a file of the given name.
func recordsOf(owner *node, format, errorFile string) (r *spec.Records, err error) {
	schema := owner.get("schema")
	r = &spec.Records{
		Shape: shapes[format], Pattern: schema.get("pattern").or(""), Lenient: !schema.get("strictParsing").is(true),
		Unnamed: !owner.get("namedPartitions").is(true), At: cmp.Or(schema, owner).at,
	}
	if r.Fields, err = parseDeclared(schema.get("declared")); err != nil {
		return nil, err
	}
	if r.Partitions, err = parsePartitions(owner.get("partitions")); err != nil {
		return nil, err
	}
	if n := owner.get("errorPath"); n != nil {
		folder, err := pathOf(n, n.text)
		if err != nil {
			return nil, err
		}
		r.Errors = &spec.Output{Path: strings.TrimSuffix(folder, "/") + "/" + errorFile + ".csv.gz", Options: spec.Write{NoHeader: true, Overwrite: true}}
	}
	if r.Delimiter, r.Quote = '\n', spec.NoQuote; r.Shape == spec.Cells {
		err = setMarks(r, schema, format)
	}
	return r, err
}

func setMarks(r *spec.Records, schema *node, format string) (err error) {
	if r.Delimiter, err = mark(schema.get("delimiterChar"), map[string]rune{"csv": ',', "tsv": '\t'}[format]); err != nil {
		return err
	}
	if quote := schema.get("quoteChar"); quote.or(`"`) != "" {
		r.Quote, err = mark(quote, '"')
	}
	switch {
	case err != nil:
	case r.Delimiter == 0:
		err = schema.errorf("the format delimited needs a delimiterChar")
	case r.Delimiter == r.Quote:
		err = schema.errorf("the delimiter and the quote are both %q", r.Quote)
	}
	return err
}

func mark(n *node, usual rune) (rune, error) {
	if n == nil {
		return usual, nil
	}
	if len(n.text) != 1 || n.text[0] >= utf8.RuneSelf || strings.Contains("\x00\r\n", n.text) {
		return 0, n.errorf("%q must be one ASCII character within a line, and not %q", n.key, n.text)
	}
	return rune(n.text[0]), nil
}
