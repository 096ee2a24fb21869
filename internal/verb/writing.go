package verb

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Writing is the flags that say how to write the result.
type Writing struct {
	Flags              *pflag.FlagSet
	delimiter, quoting string
	metadata           []string
	write              spec.Write
}

// NewWriting defines the flags.
func NewWriting() *Writing {
	flags := newFlags()
	f := &Writing{Flags: flags}
	flags.StringVar(&f.write.Format, "to", "", "write as `FORMAT`: "+formatNames+" (default: from the file's name; else csv, or a table on a terminal)")
	flags.StringVar(&f.write.Compression, "compression", "", "compress with `CODEC`, such as snappy, zstd, gzip, lz4 or none (default: from the file's name or format)")
	flags.StringVar(&f.delimiter, "out-delimiter", "", "write `CHARACTER` between cells")
	flags.BoolVar(&f.write.NoHeader, "out-no-header", false, "write no header")
	flags.StringVar(&f.write.Null, "out-null", "", "write `TEXT` for null")
	flags.StringVar(&f.quoting, "out-quote", "", "put `CELLS` in quotes: all, or text, which is all but numbers (default: those that need it)")
	Offer(flags, "out-quote", "all", "text")
	flags.BoolVar(&f.write.ByteOrderMark, "out-bom", false, "begin with a byte-order mark, by which Excel knows UTF-8")
	flags.BoolVar(&f.write.SafeNames, "safe-names", false, "write names of only ASCII letters, digits and _, that begin with a letter")
	flags.BoolVar(&f.write.EscapeFormulas, "escape-formulas", false, "put ' before text that a spreadsheet would take for a formula")
	flags.IntVar(&f.write.RowGroupRows, "row-group-rows", 0, "put about `N` rows in each row group, stripe or block")
	flags.StringArrayVar(&f.metadata, "metadata", nil, "store `KEY=VALUE` in the file; repeat it for more")
	flags.StringSliceVar(&f.write.PartitionBy, "partition-by", nil, "write a folder, with a COLUMN=VALUE folder in it for each value of these `COLUMNS`")
	flags.BoolVar(&f.write.Overwrite, "overwrite", false, "replace a database's table, or an output folder and all that it holds")
	flags.BoolVar(&f.write.Append, "append", false, "add rows to a database's table, or files to the folder of --partition-by")
	flags.BoolVar(&f.write.NoOverwrite, "no-overwrite", false, "fail if an output file exists")
	return f
}

// Options returns what the flags say.
func (f *Writing) Options() (options spec.Write, err error) {
	options = f.write
	options.Format, options.Compression = strings.ToLower(options.Format), strings.ToLower(options.Compression)
	var ok bool
	if options.Quoting, ok = spec.Quotings[strings.ToLower(f.quoting)]; !ok {
		return options, diag.Errorf(diag.UsageError, "--out-quote takes all or text, and not %q", f.quoting)
	}
	for _, pair := range f.metadata {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return options, diag.Errorf(diag.UsageError, "--metadata takes KEY=VALUE, and not %q", pair)
		}
		if earlier, ok := options.Metadata[key]; ok && earlier != value {
			return options, diag.Errorf(diag.UsageError, "--metadata gives the key %s two values", diag.Quote(key))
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
