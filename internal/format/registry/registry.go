// Package registry lists the formats and the compressions, and finds those of an input or an output.
package registry

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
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

// Formats lists every format. The first is the default.
func Formats() []format.Format {
	return []format.Format{csv.CSV(), csv.TSV(), parquet.Format(), ipc.Format(), json.Lines(), json.Array(), avro.Format(), orc.Format(), xlsx.Format()}
}

// IsWorkbook reports whether a format has sheets.
func IsWorkbook(f format.Format) bool { return f.Name == xlsx.Format().Name }

// namedFormat returns the format that name gives or, if that is empty, path's extension. The default serves if neither tells.
func namedFormat(name, path string, flag diag.Option) (_ format.Format, err error) {
	extension := strings.ToLower(filepath.Ext(path))
	var names []string
	for _, f := range Formats() {
		if f.Name == name || name == "" && slices.Contains(f.Extensions, extension) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	known := strings.Join(names, ", ")
	switch {
	case name != "":
		err = diag.Errorf(diag.UsageError, "%q is not a format", name).Hintf("%s takes one of %s", flag, known)
	case extension == ".xls" && flag == opt.From:
		err = diag.Errorf(diag.UsageError, "Tenon does not support .xls workbooks").In(path).
			Hintf("save it as xlsx or CSV; if it only has that name, %v with one of %s", opt.From.Pass(), known)
	case slices.Contains(foreignExtensions, extension):
		err = diag.Errorf(diag.UsageError, "Tenon does not support %s files", extension).In(path).
			Hintf("the formats are %s; to use one under this name, %v", known, flag.Pass())
	}
	return Formats()[0], err
}

// ForInput believes a file's first bytes before its name. It decompresses an input that is compressed as a whole.
func ForInput(ctx context.Context, in *storage.Input, options spec.Read) (format.Format, error) {
	const longestMagic = 64
	name := options.Format
	path, named := splitCompression(in.Path)
	if options.Literal != nil && options.Literal.Brotli {
		_, named = splitCompression(".br")
	}
	head, err := in.Peek(ctx, longestMagic)
	if err == nil {
		unwrap(in, head, named)
		head, err = in.Peek(ctx, longestMagic)
	}
	if err != nil {
		return format.Format{}, err
	}
	for _, f := range Formats() {
		if name == "" && f.Recognises != nil && f.Recognises(head) && !slices.Contains(foreignExtensions, strings.ToLower(filepath.Ext(path))) {
			return f, nil
		}
	}
	lacked := lackedCompression(in, options)
	if lacked != nil && lacked.endsInMagic(head) {
		return format.Format{}, diag.Errorf(diag.DataError, "the %s compression is cut off after %s", lacked.name, diag.Count(int64(len(head)), "byte")).
			In(in.Path).Hintf("copy or download the file again")
	}
	f, err := namedFormat(name, path, opt.From)
	if err == nil && name == "" && !f.Typed && options.Literal == nil {
		err = checkDelimited(ctx, in, lacked)
	}
	return f, err
}

// lackedCompression returns the compression that an input's name promises, if unwrap has found none. A server or a browser
// may have undone it.
func lackedCompression(in *storage.Input, options spec.Read) *compression {
	if in.IsDecoded() || options.Literal != nil {
		return nil
	}
	_, named := splitCompression(in.Path)
	return named
}

// ForOutput returns the format that an output asks for, within any compression around it.
func ForOutput(output *spec.Output) (format.Format, error) {
	path, named := splitCompression(storage.Shown(output.Path))
	f, err := namedFormat(output.Options.Format, path, opt.To)
	if err == nil && output.Options.Format == "" {
		err = checkNotMisspelt(path)
	}
	if err != nil {
		return f, err
	}
	return wrapped(f, output, named)
}

// checkNotMisspelt refuses to write CSV under a name such as out.parqet. Short extensions are too like others to judge.
func checkNotMisspelt(path string) error {
	var known []string
	for _, f := range Formats() {
		known = append(known, f.Extensions...)
	}
	extension := strings.ToLower(filepath.Ext(path))
	if meant, near := diag.MostAlike(extension, known); near && meant != extension && len(meant) > len(".csv") && len(extension) > len(".csv") {
		return diag.Errorf(diag.UsageError, "%s names no format, and is much like %s", extension, meant).In(path).Hintf("to write CSV under this name, %v", opt.To.Pass("csv"))
	}
	return nil
}

// Notes tells how an input that has been through ForInput belies its name.
func Notes(in *storage.Input, options spec.Read) []diag.Text {
	if lacked := lackedCompression(in, options); lacked != nil {
		return []diag.Text{diag.Textf("%s: read as it is, since it is not the %s that its name says", in.Path, lacked.name)}
	}
	return nil
}
