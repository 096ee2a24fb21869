package avro

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
)

// compressions gives the header's name for each that can be written.
var compressions = map[string]string{"": "snappy", "snappy": "snappy", "deflate": "deflate", "zstd": "zstandard", "none": "null"}

const nameRule = "Avro's names have only ASCII letters, digits and _, and do not begin with a digit"

func checkWrite(schema column.Schema, options spec.Write) error {
	if err := format.CheckCompression(title, compressions, options.Compression); err != nil {
		return err
	}
	if err := format.CheckOptions(title, options, opt.RowGroupRows, opt.Metadata); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(options.Metadata)) {
		if strings.HasPrefix(key, "avro.") || !utf8.ValidString(key) {
			return diag.Errorf(diag.UsageError, "%q cannot be a key of %v in Avro", key, opt.Metadata).Hintf("use UTF-8 that does not begin with avro.")
		}
	}
	for _, field := range schema {
		if !isName(field.Name) {
			return diag.Errorf(diag.DataError, "a column is named %q, and %s", field.Name, nameRule).
				Hintf("rename it with %v '\"%s\" as new_name, …', or %v", opt.Select, strings.ReplaceAll(field.Name, `"`, `""`), opt.TransposeSafeNames.Pass())
		}
		if err := checkMembers(field.Type); err != nil {
			err.Column = field.Name
			return err.Hintf("rename it in the input, or cast the column with ::text")
		}
	}
	return format.CheckNames(title, schema)
}

func checkMembers(t column.Type) *diag.Error {
	seen := map[string]bool{}
	for _, member := range t.Fields {
		switch {
		case t.Kind == column.Struct && !isName(member.Name):
			return diag.Errorf(diag.DataError, "a member is named %q, and %s", member.Name, nameRule)
		case seen[member.Name]:
			return diag.Errorf(diag.DataError, "two members are named %q, which Avro does not allow", member.Name)
		}
		seen[member.Name] = true
		if err := checkMembers(member.Type); err != nil {
			return err
		}
	}
	return nil
}

func isName(name string) bool {
	for i, c := range name {
		if c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

type writer struct {
	env       format.Env
	out       io.Writer
	header    []byte // until it has been written
	sync      [syncSize]byte
	codecName string
	blockRows int
	row       *node
	err       error // of making row
}

func create(env format.Env, out io.Writer, schema column.Schema, _ []key.SortKey, options spec.Write) format.Writer {
	w := &writer{env: env, out: out, codecName: compressions[options.Compression], blockRows: options.RowGroupRows}
	// Rows are encoded by the schema as a reader will parse it, so that the two cannot disagree.
	text, err := json.Marshal(new(describer).record("row", schema))
	if w.err = err; err == nil {
		w.row, w.err = parseSchema(text)
	}
	metadata := map[string]string{schemaKey: string(text), codecKey: w.codecName}
	maps.Copy(metadata, options.Metadata)
	rand.Read(w.sync[:])
	w.header = appendHeader(nil, metadata, w.sync)
	return w
}

func appendHeader(dst []byte, metadata map[string]string, sync [syncSize]byte) []byte {
	dst = binary.AppendVarint(append(dst, magic...), int64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		dst = appendBytes(appendBytes(dst, []byte(key)), []byte(metadata[key]))
	}
	return append(append(dst, 0), sync[:]...)
}

func (w *writer) writeHeader() error {
	if w.header != nil && w.err == nil {
		_, w.err = w.out.Write(w.header)
		w.header = nil
	}
	return w.err
}

func (w *writer) Write(part *format.Part) error {
	if err := w.writeHeader(); err != nil {
		return err
	}
	_, err := w.out.Write(part.Bytes)
	return err
}

func (w *writer) Close() error { return w.writeHeader() }
