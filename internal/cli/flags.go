package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
)

const formatNames = "csv, tsv, parquet, arrow, jsonl, json, avro, orc or xlsx"

// readFlags say how to read every input or, with a prefix, one side's.
type readFlags struct {
	set                                  *pflag.FlagSet
	prefix                               string
	format, delimiter, quote             string
	noHeader, keepEmptyRows              bool
	skipLines                            int
	encoding, dateFormat, sheet, badRows string
	decimalComma                         bool
	nulls, types                         []string
}

func (f *readFlags) register(flags *pflag.FlagSet, prefix string) {
	f.set, f.prefix = flags, prefix
	own, short := pflag.NewFlagSet("", pflag.ContinueOnError), "d"
	if own.SortFlags = false; prefix != "" {
		short = ""
	}
	own.StringVar(&f.format, prefix+"from", "", "read as `FORMAT`: "+formatNames+" (default: from the file's start or name)")
	own.StringVarP(&f.delimiter, prefix+"delimiter", short, "", "the `CHARACTER` between cells, or tab (default: detected)")
	own.StringVar(&f.quote, prefix+"quote", "", "the `CHARACTER` that quotes cells, or none (default: \")")
	own.BoolVar(&f.noHeader, prefix+"no-header", false, "the first line is data; columns are named column1, column2, ...")
	own.IntVar(&f.skipLines, prefix+"skip-lines", 0, "skip `N` lines before the header")
	own.BoolVar(&f.keepEmptyRows, prefix+"keep-empty-rows", false, "read blank lines, and rows of separators only, as nulls")
	own.StringVar(&f.encoding, prefix+"encoding", "", "the text's `ENCODING`, such as utf-8, utf-16 or windows-1252 (default: detected)")
	own.BoolVar(&f.decimalComma, prefix+"decimal-comma", false, "numbers are spelt like 1.299,99; with =false, like 1,299.99 (default: as the column shows)")
	own.StringVar(&f.dateFormat, prefix+"date-format", "", "dates are spelt in `PATTERN`, such as DD/MM/YYYY (default: as the column shows)")
	own.StringVar(&f.sheet, prefix+"sheet", "", "read the workbook's sheet of this `NAME` (default: the first)")
	own.StringVar(&f.badRows, prefix+"bad-rows", "", "write rows of the wrong width to `FILE`, and go on")
	own.StringArrayVar(&f.nulls, prefix+"null", nil, "read cells that are `TOKEN` as null; repeat it for more")
	own.StringArrayVar(&f.types, prefix+"types", nil, "give columns `TYPES`, as in 'a:int64,b:decimal(12,2)'")
	own.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = prefix != ""
		flags.AddFlag(flag)
	})
}

// options returns base with the flags that were given laid over it.
func (f *readFlags) options(base spec.Read, shared bool) (_ spec.Read, err error) {
	given := func(name string) bool { return f.set.Changed(f.prefix + name) }
	base.Format = cmp.Or(strings.ToLower(f.format), base.Format)
	if given("delimiter") {
		if base.Delimiter, err = character("--"+f.prefix+"delimiter", f.delimiter); err != nil {
			return base, err
		}
	}
	if f.quote == "none" || f.quote == "" && given("quote") {
		base.Quote = spec.NoQuote
	} else if given("quote") {
		if base.Quote, err = character("--"+f.prefix+"quote", f.quote); err != nil {
			return base, err
		}
	}
	if given("no-header") {
		base.NoHeader = f.noHeader
	}
	if given("skip-lines") {
		base.SkipLines = f.skipLines
	}
	if given("keep-empty-rows") {
		base.KeepEmptyRows = f.keepEmptyRows
	}
	if given("decimal-comma") {
		base.DecimalComma = &f.decimalComma
	}
	if f.badRows != "" {
		base.BadRows = &spec.Output{Path: f.badRows}
	}
	base.Encoding, base.DateFormat, base.Sheet = cmp.Or(f.encoding, base.Encoding), cmp.Or(f.dateFormat, base.DateFormat), cmp.Or(f.sheet, base.Sheet)
	types, err := columnTypes(f.types, shared)
	base.Nulls, base.Types = slices.Concat(base.Nulls, f.nulls), slices.Concat(base.Types, types)
	return base, err
}

func columnTypes(lists []string, shared bool) (types []spec.ColumnType, err error) {
	for _, list := range lists {
		name := ""
		for _, item := range column.SplitOutside(list, ',') {
			parts := column.SplitOutside(item, ':')
			colon := len(item) - len(parts[len(parts)-1]) - 1
			if colon < 0 { // the comma was part of a name
				name += item + ","
				continue
			}
			name += item[:colon]
			types, name = append(types, spec.ColumnType{Column: strings.TrimSpace(name), Type: item[colon+1:], Shared: shared}), ""
		}
		if name != "" {
			return nil, spec.Errorf(spec.UsageError, "%q in --types has no type", strings.TrimSuffix(name, ",")).
				Hintf("write COLUMN:TYPE, as in id:int64")
		}
	}
	return types, nil
}

func character(flag, text string) (rune, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	if c, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		return c, nil
	}
	return 0, spec.Errorf(spec.UsageError, "%s takes one character, not %q", flag, text)
}

type writeFlags struct {
	path, delimiter string
	metadata        []string
	write           spec.Write
}

func (f *writeFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&f.path, "output", "o", "", "write to `FILE`, in the format of its name (default: standard output)")
	flags.StringVar(&f.write.Format, "to", "", "write as `FORMAT`: "+formatNames)
	flags.StringVar(&f.write.Compression, "compression", "", "compress with `CODEC`, such as snappy, zstd, gzip, lz4 or none (default: from the file's name or format)")
	flags.StringVar(&f.delimiter, "out-delimiter", "", "write `CHARACTER` between cells")
	flags.BoolVar(&f.write.NoHeader, "out-no-header", false, "write no header")
	flags.StringVar(&f.write.Null, "out-null", "", "write `TEXT` for null")
	flags.BoolVar(&f.write.EscapeFormulas, "escape-formulas", false, "put ' before text that a spreadsheet would take for a formula")
	flags.IntVar(&f.write.RowGroupRows, "row-group-rows", 0, "put about `N` rows in each row group, stripe or block")
	flags.StringArrayVar(&f.metadata, "metadata", nil, "store `KEY=VALUE` in the file; repeat it for more")
	flags.StringSliceVar(&f.write.PartitionBy, "partition-by", nil, "write a folder, with a COLUMN=VALUE folder in it for each value of these `COLUMNS`")
	flags.BoolVar(&f.write.Overwrite, "overwrite", false, "replace an output folder, and all that it holds, if it is not empty")
	flags.BoolVar(&f.write.NoOverwrite, "no-overwrite", false, "fail if an output file exists")
}

func (f *writeFlags) options() (options spec.Write, err error) {
	options = f.write
	options.Format, options.Compression = strings.ToLower(options.Format), strings.ToLower(options.Compression)
	for _, pair := range f.metadata {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return options, spec.Errorf(spec.UsageError, "--metadata takes KEY=VALUE, and not %q", pair)
		}
		if options.Metadata == nil {
			options.Metadata = map[string]string{}
		}
		options.Metadata[key] = value
	}
	if f.delimiter != "" {
		options.Delimiter, err = character("--out-delimiter", f.delimiter)
	}
	return options, err
}

type runFlags struct {
	base                    spec.Settings
	memoryLimit, report     string
	quiet, explain, analyze bool
}

func (f *runFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "use at most `SIZE`, such as 256MB (default: 80% of memory)")
	flags.StringVar(&f.base.TempDir, "tmp-dir", "", "keep temporary files in `FOLDER`")
	flags.IntVar(&f.base.Threads, "threads", 0, "work on `N` threads (default: one for each processor)")
	flags.StringVar(&f.report, "report", "", "write the counts and notes to `FILE` as JSON")
	flags.BoolVar(&f.explain, "explain", false, "print the plan, with each algorithm's bid, and do not run it")
	flags.BoolVar(&f.analyze, "analyze", false, "run, and print the plan with each step's rows, time and spill; rows go only to -o")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no notes and no summary")
}

func (f *runFlags) settings() (settings spec.Settings, err error) {
	if settings = f.base; f.memoryLimit != "" {
		if settings.MemoryLimit, err = memory.ParseSize(f.memoryLimit); err != nil {
			return settings, spec.Errorf(spec.UsageError, "--memory-limit: %v", err)
		}
	}
	return settings, nil
}

// listFlag is text that may be given several times. Each is put in the format, and they are joined by the separator.
type listFlag struct {
	text              *string
	format, separator string
	given             []string
}

func (f *listFlag) String() string { return *f.text }
func (f *listFlag) Type() string   { return "string" }

func (f *listFlag) Set(value string) error {
	f.given, *f.text = append(f.given, fmt.Sprintf(f.format, value)), value
	if len(f.given) > 1 {
		*f.text = strings.Join(f.given, f.separator)
	}
	return nil
}

// whereFlag defines --where. Given several times, it asks for all.
func whereFlag(flags *pflag.FlagSet, where *string, usage string) *string {
	flags.Var(&listFlag{text: where, format: "(%s)", separator: " and "}, "where", usage)
	return where
}
