package verb

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/spec"
)

const formatNames = "csv, tsv, parquet, arrow, jsonl, json, avro, orc or xlsx"

// Reading is the flags that say how to read an input.
type Reading struct {
	Flags                     *pflag.FlagSet
	read                      spec.Read
	delimiter, quote, badRows string
	decimalComma              bool
	types                     []string
}

// NewReading defines the flags.
func NewReading() *Reading {
	flags := newFlags()
	f := &Reading{Flags: flags}
	flags.StringVar(&f.read.Format, "from", "", "read as `FORMAT`: "+formatNames+" (default: from the file's start or name)")
	flags.StringVarP(&f.delimiter, "delimiter", "d", "", "the `CHARACTER` between cells, or tab (default: detected)")
	flags.StringVar(&f.quote, "quote", "", "the `CHARACTER` that quotes cells, or none (default: \")")
	flags.BoolVar(&f.read.NoHeader, "no-header", false, "the first line is data; columns are named column1, column2, ...")
	flags.IntVar(&f.read.SkipLines, "skip-lines", 0, "skip `N` lines before the header; 0 says that the first line is the header (default: a preamble is detected)")
	flags.BoolVar(&f.read.KeepEmptyRows, "keep-empty-rows", false, "read blank lines, and rows of separators only, as nulls")
	flags.StringVar(&f.read.Encoding, "encoding", "", "the text's `ENCODING`, such as utf-8, utf-16 or windows-1252, unless it has a byte-order mark (default: UTF-8)")
	flags.BoolVar(&f.decimalComma, "decimal-comma", false, "numbers are spelt like 1.299,99; with =false, like 1,299.99 (default: as the column shows)")
	flags.StringVar(&f.read.DateFormat, "date-format", "", "dates are spelt in `PATTERN`, such as DD/MM/YYYY (default: as the column shows)")
	flags.StringVar(&f.read.Sheet, "sheet", "", "read the workbook's sheet of this `NAME` (default: the first)")
	flags.StringVar(&f.read.Records, "records", "", "read the rows at `PATH` within JSON, as in data.items")
	flags.StringVar(&f.read.SourceColumn, "source-column", "", "add a column `NAME` that tells which file or sheet each row came from")
	flags.StringVar(&f.badRows, "bad-rows", "", "write rows of the wrong width to `FILE`, and go on")
	flags.StringArrayVar(&f.read.Nulls, "null", nil, "read cells that are `TOKEN` as null; repeat it for more")
	flags.StringArrayVar(&f.types, "types", nil, "give columns `TYPES`, as in 'a:int64,b:decimal(12,2)'")
	return f
}

// Options returns what the flags say.
func (f *Reading) Options() (options spec.Read, err error) {
	options = f.read
	options.Format = strings.ToLower(options.Format)
	options.NoPreamble = f.Flags.Changed("skip-lines")
	if f.Flags.Changed("delimiter") {
		if options.Delimiter, err = character("--delimiter", f.delimiter); err != nil {
			return options, err
		}
	}
	if f.quote == "none" || f.quote == "" && f.Flags.Changed("quote") {
		options.Quote = spec.NoQuote
	} else if f.quote != "" {
		if options.Quote, err = character("--quote", f.quote); err != nil {
			return options, err
		}
	}
	if f.Flags.Changed("decimal-comma") {
		options.DecimalComma = &f.decimalComma
	}
	if f.badRows != "" {
		options.BadRows = &spec.Output{Path: f.badRows}
	}
	options.Types, err = columnTypes(f.types)
	return options, err
}

func columnTypes(lists []string) (types []spec.ColumnType, err error) {
	for _, list := range lists {
		name := ""
		for _, item := range column.SplitOutside(list, ',') {
			parts := column.SplitOutside(item, ':')
			colon := len(item) - len(parts[len(parts)-1]) - 1
			if colon < 0 { // the comma was part of a name
				name += item + ","
				continue
			}
			if _, err := column.ParseType(item[colon+1:]); err != nil && strings.ContainsAny(item, "/@?") {
				// It may be a URL, whose secrets a message can hide only while it is whole.
				return nil, lacksType(list)
			}
			name += item[:colon]
			types, name = append(types, spec.ColumnType{Column: strings.TrimSpace(name), Type: item[colon+1:]}), ""
		}
		if name != "" {
			return nil, lacksType(strings.TrimSuffix(name, ","))
		}
	}
	return types, nil
}

func lacksType(item string) error {
	return diag.Errorf(diag.UsageError, "%s in --types has no type", diag.Quote(item)).Hintf("write COLUMN:TYPE, as in id:int64")
}

// CheckTypes refuses two types for one column. Options takes the later, since a side's flags are laid over the others.
func (f *Reading) CheckTypes() error {
	types, err := columnTypes(f.types)
	given := map[string]string{}
	for _, t := range types {
		if earlier, ok := given[t.Column]; ok && earlier != t.Type {
			return diag.Errorf(diag.UsageError, "--types gives the column %s two types: %s and %s", diag.Quote(t.Column), diag.Quote(earlier), diag.Quote(t.Type))
		}
		given[t.Column] = t.Type
	}
	return err
}

// With returns what the flags say, with a statement's options for one file laid over them. Those have _ in place of -.
func (f *Reading) With(options []syntax.Option) (read spec.Read, err error) {
	own := NewReading()
	for _, setting := range Given(f.Flags) {
		if err := setting.Apply(own.Flags); err != nil {
			return read, err
		}
	}
	for _, option := range options {
		name := strings.ReplaceAll(strings.ToLower(option.Name.Text), "_", "-")
		switch flag := own.Flags.Lookup(name); {
		case flag == nil:
			var names []string
			own.Flags.VisitAll(func(flag *pflag.Flag) { names = append(names, strings.ReplaceAll(flag.Name, "-", "_")) })
			return read, option.Name.Errorf("there is no option %s", option.Name.Text).Hintf("%s", diag.Closest(option.Name.Text, names))
		case len(option.Values) > 1 && !Repeats(flag):
			return read, option.Name.Errorf("%s takes one value", option.Name.Text)
		case Setting{name, option.Values}.Apply(own.Flags) != nil:
			return read, option.Name.Errorf("%s cannot be %s", option.Name.Text, diag.Quote(option.Values[0]))
		}
	}
	return own.Options()
}
