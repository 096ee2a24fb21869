package output

import (
	"path/filepath"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/spec"
)

// formatOption is one that only some formats take.
type formatOption struct {
	sample spec.Write // which all of those accept
	assign func(to *spec.Write, from spec.Write)
}

var (
	escapeFormulas = formatOption{spec.Write{EscapeFormulas: true}, func(to *spec.Write, from spec.Write) { to.EscapeFormulas = from.EscapeFormulas }}
	outDelimiter   = formatOption{spec.Write{Delimiter: ';'}, func(to *spec.Write, from spec.Write) { to.Delimiter = from.Delimiter }}
	formatOptions  = []formatOption{
		escapeFormulas,
		{spec.Write{NoHeader: true}, func(to *spec.Write, from spec.Write) { to.NoHeader = from.NoHeader }},
		{spec.Write{Null: "NA"}, func(to *spec.Write, from spec.Write) { to.Null = from.Null }},
		{spec.Write{Quoting: spec.QuoteAll}, func(to *spec.Write, from spec.Write) { to.Quoting = from.Quoting }},
		{spec.Write{ByteOrderMark: true}, func(to *spec.Write, from spec.Write) { to.ByteOrderMark = from.ByteOrderMark }},
		{spec.Write{RowGroupRows: 1}, func(to *spec.Write, from spec.Write) { to.RowGroupRows = from.RowGroupRows }},
		{spec.Write{Metadata: map[string]string{"k": "v"}}, func(to *spec.Write, from spec.Write) { to.Metadata = from.Metadata }},
	}
)

// takes reports whether an output's format accepts some options. One that has no format is refused when it is added.
func takes(output *spec.Output, options spec.Write) bool {
	f, err := FormatOf(output)
	return err == nil && f.Check(column.Schema{{Name: "a", Type: column.Of(column.Int64)}}, options) == nil
}

// ShareOptions gives a command's writing options to each output that has a use for them. The result, which may be nil, has
// them all already, and keeps any that no output takes, so as to refuse it. The other tables keep the format, TSV's tabs and
// the compression around text, that their names give. Bad rows are lines and not cells, and take only the escaping of formulas.
func ShareOptions(options spec.Write, result *spec.Output, tables, badRows []*spec.Output) {
	give := func(output *spec.Output, option formatOption) {
		if option.assign(&output.Options, options); result != nil && !takes(result, option.sample) {
			option.assign(&result.Options, spec.Write{})
		}
	}
	for _, table := range tables {
		table.Options.Overwrite, table.Options.SafeNames, table.Options.Append = options.Overwrite, options.SafeNames, options.Append && isTable(table)
		if filepath.Ext(table.Path) == "" && !isTable(table) {
			table.Options.Format = options.Format
		}
		f, _ := FormatOf(table)
		if takes(table, outDelimiter.sample) && (f.Name != "tsv" || table.Options.Format != "") {
			give(table, outDelimiter)
		}
		if !f.Text && takes(table, spec.Write{Compression: options.Compression}) {
			table.Options.Compression = options.Compression
		}
		for _, option := range formatOptions {
			if takes(table, option.sample) {
				give(table, option)
			}
		}
	}
	for _, lines := range badRows {
		lines.Options.Overwrite = options.Overwrite
		give(lines, escapeFormulas)
	}
}
