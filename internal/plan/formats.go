package plan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/avro"
	"github.com/tenon/tenon/internal/format/csv"
	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/format/json"
	"github.com/tenon/tenon/internal/format/orc"
	"github.com/tenon/tenon/internal/format/parquet"
	"github.com/tenon/tenon/internal/format/xlsx"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// formats lists every format. The first is the default.
func formats() []format.Format {
	return []format.Format{csv.CSV(), csv.TSV(), parquet.Format(), ipc.Format(), json.Lines(), json.Array(), avro.Format(), orc.Format(), xlsx.Format()}
}

func isWorkbook(f format.Format) bool { return f.Name == xlsx.Format().Name }

// namedFormat returns the format that name gives or, if that is empty, path's extension. The default serves if neither tells.
func namedFormat(name, path, flag string) (_ format.Format, err error) {
	extension := strings.ToLower(filepath.Ext(path))
	var names []string
	for _, f := range formats() {
		if f.Name == name || name == "" && slices.Contains(f.Extensions, extension) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	known := strings.Join(names, ", ")
	switch {
	case name != "":
		err = spec.Errorf(spec.UsageError, "%q is not a format", name).Hintf("%s takes one of %s", flag, known)
	case extension == ".xls" && flag == "--from":
		err = spec.Errorf(spec.UsageError, "Tenon does not support .xls workbooks").In(path).
			Hintf("save it as xlsx or CSV; if it only has that name, pass --from with one of %s", known)
	case slices.Contains(foreignExtensions, extension):
		err = spec.Errorf(spec.UsageError, "Tenon does not support %s files", extension).In(path).
			Hintf("the formats are %s; to use one under this name, pass %s", known, flag)
	}
	return formats()[0], err
}

// inputFormat believes a file's first bytes before its name. It decompresses an input that is compressed as a whole.
func inputFormat(ctx context.Context, in *storage.Input, options spec.Read) (format.Format, error) {
	const longestMagic = 64
	name := options.Format
	path, named := splitWrapping(in.Path)
	if options.Literal != nil && options.Literal.Brotli {
		_, named = splitWrapping(".br")
	}
	head, err := in.Peek(ctx, longestMagic)
	if err == nil {
		unwrap(in, head, named)
		head, err = in.Peek(ctx, longestMagic)
	}
	if err != nil {
		return format.Format{}, err
	}
	for _, f := range formats() {
		if name == "" && f.Recognises != nil && f.Recognises(head) && !slices.Contains(foreignExtensions, strings.ToLower(filepath.Ext(path))) {
			return f, nil
		}
	}
	lacked := lackedWrapping(in, options)
	if lacked != nil && lacked.endsInMagic(head) {
		return format.Format{}, spec.Errorf(spec.DataError, "the %s compression is cut off after %s", lacked.name, spec.Count(int64(len(head)), "byte")).
			In(in.Path).Hintf("copy or download the file again")
	}
	f, err := namedFormat(name, path, "--from")
	if err == nil && name == "" && !f.Typed && options.Literal == nil {
		err = checkDelimited(ctx, in, lacked)
	}
	return f, err
}

// lackedWrapping returns the compression that an input's name promises, if unwrap has found none. A server or a browser
// may have undone it.
func lackedWrapping(in *storage.Input, options spec.Read) *wrapping {
	if in.IsDecoded() || options.Literal != nil {
		return nil
	}
	_, named := splitWrapping(in.Path)
	return named
}

func outputFormat(output *spec.Output) (format.Format, error) {
	path, named := splitWrapping(storage.Shown(output.Path))
	f, err := namedFormat(output.Options.Format, path, "--to")
	if err == nil && output.Options.Format == "" {
		err = checkNotMisspelt(path)
	}
	if err != nil {
		return f, err
	}
	return wrapped(f, output, named)
}

// checkHeader refuses to write a header that would be refused as UTF-16, unless an input is read with any bytes allowed.
func (p *Plan) checkHeader(f format.Format, schema column.Schema, options spec.Write) error {
	at := slices.IndexFunc(schema, func(field column.Field) bool { return strings.Contains(field.Name, "\x00") })
	passesBytes := func(n *scanNode) bool { return n.spec.Options.Encoding != "" || n.spec.Options.Literal != nil }
	if at < 0 || f.Typed || options.NoHeader || slices.ContainsFunc(p.scans, passesBytes) {
		return nil
	}
	return spec.Errorf(spec.DataError, "the column name %q has a NUL, which the header of delimited text cannot hold", schema[at].Name).
		Hintf("rename the column, or write another format")
}

// checkNotMisspelt refuses to write CSV under a name such as out.parqet. Short extensions are too like others to judge.
func checkNotMisspelt(path string) error {
	var known []string
	for _, f := range formats() {
		known = append(known, f.Extensions...)
	}
	extension := strings.ToLower(filepath.Ext(path))
	if meant, near := spec.MostAlike(extension, known); near && meant != extension && len(meant) > len(".csv") && len(extension) > len(".csv") {
		return spec.Errorf(spec.UsageError, "%s names no format, and is much like %s", extension, meant).In(path).Hintf("to write CSV under this name, pass --to csv")
	}
	return nil
}
