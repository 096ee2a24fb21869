package registry

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// compression is one around a whole file.
type compression struct {
	name       string
	codec      codec.Codec
	extensions []string
	magic      string // empty if only the name tells
	writable   bool
}

var compressions = []compression{
	{"gzip", codec.Gzip, []string{".gz", ".gzip"}, "\x1f\x8b", true},
	{"zstd", codec.Zstd, []string{".zst", ".zstd"}, "\x28\xb5\x2f\xfd", true},
	{"snappy", codec.SnappyFrames, []string{".sz", ".snappy"}, "\xff\x06\x00\x00sNaPpY", true},
	{"lz4", codec.LZ4Frames, []string{".lz4"}, "\x04\x22\x4d\x18", true},
	{"bzip2", codec.Bzip2, []string{".bz2"}, "BZh", false},
	{"xz", codec.XZ, []string{".xz"}, "\xfd7zXZ\x00", false},
	{"brotli", codec.Brotli, []string{".br"}, "", false},
}

// splitCompression returns a name without the extension of its compression, and that compression, or nil.
func splitCompression(name string) (string, *compression) {
	extension := path.Ext(name)
	if at := slices.IndexFunc(compressions, func(w compression) bool { return slices.Contains(w.extensions, strings.ToLower(extension)) }); at >= 0 {
		return strings.TrimSuffix(name, extension), &compressions[at]
	}
	return name, nil
}

// markedCompression returns the compression whose magic number head begins with, or nil.
func markedCompression(head []byte) *compression {
	for i, w := range compressions {
		marked := w.magic != "" && bytes.HasPrefix(head, []byte(w.magic))
		if w.codec == codec.Bzip2 { // whose first letters could also begin a header
			marked = marked && len(head) > 4 && (strings.HasPrefix(bzip2Block, string(head[4:min(len(head), 10)])) || head[4] == 0x17)
		}
		if w.codec == codec.Zstd && len(head) >= 4 { // which may begin with a frame to skip, as pzstd writes
			marked = marked || head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
		}
		if marked {
			return &compressions[i]
		}
	}
	return nil
}

// bzip2Block follows bzip2's magic number and one digit, unless there are no data.
const bzip2Block = "1AY&SY"

// endsInMagic reports whether a whole file is too short for markedCompression to know it, and agrees with the magic number.
func (w *compression) endsInMagic(file []byte) bool {
	if w.codec == codec.Bzip2 && len(file) == len(w.magic)+1 {
		file = file[:len(w.magic)]
	}
	return strings.HasPrefix(w.magic, string(file))
}

// unwrap decompresses an input that begins with head, if that or, for want of a magic number, its name says so.
func unwrap(in *storage.Input, head []byte, named *compression) {
	w := markedCompression(head)
	if w == nil && named != nil && named.magic == "" {
		w = named
	}
	if w != nil && !in.IsDecoded() {
		in.Decode(w.name+" compression", func(raw io.Reader) (io.Reader, error) { return codec.NewReader(raw, w.codec) })
	}
}

// wrapped returns a format that writes text in the compression that the options or, failing those, the file's name gives.
func wrapped(f format.Format, output *spec.Output, named *compression) (format.Format, error) {
	asked := output.Options.Compression
	at := slices.IndexFunc(compressions, func(w compression) bool {
		return w.name == asked || asked == "" && named != nil && w.name == named.name
	})
	switch {
	case !f.Text && named != nil:
		return f, diag.Errorf(diag.UsageError, "%s is compressed within the file, and not around it", f.Name).In(output.Path).
			Hintf("leave %s out of the name, and %v", path.Ext(output.Path), opt.Compression.Pass())
	case named != nil && (at < 0 || compressions[at].name != named.name):
		return f, diag.Errorf(diag.UsageError, "the name says %s, and %v says %s", named.name, opt.Compression, asked).In(output.Path)
	case !f.Text || at < 0 && (asked == "" || asked == "none"):
		return f, nil
	case at < 0 || !compressions[at].writable:
		return f, diag.Errorf(diag.UsageError, "%s cannot be written around text", cmp.Or(asked, path.Ext(output.Path))).Hintf("use gzip, zstd, snappy or lz4")
	}
	plain, w := f, compressions[at]
	f.Extensions = []string{f.Extensions[0] + w.extensions[0]}
	f.Check = func(schema column.Schema, options spec.Write) error {
		options.Compression = ""
		return plain.Check(schema, options)
	}
	f.Create = func(env format.Env, out io.Writer, schema column.Schema, order []key.SortKey, options spec.Write) format.Writer {
		stream := w.writer(env, out)
		return compressing{plain.Create(env, stream, schema, order, options), stream}
	}
	if plain.CreateCells != nil {
		f.CreateCells = func(env format.Env, out io.Writer, options spec.Write) format.Writer {
			stream := w.writer(env, out)
			return compressing{plain.CreateCells(env, stream, options), stream}
		}
	}
	return f, nil
}

func (w compression) writer(env format.Env, out io.Writer) *codec.Writer {
	const threadBytes = 16 << 20 // of the limit, for each thread's blocks and tables
	return codec.NewWriter(out, w.codec, int(min(int64(env.Settings.Threads), 1+env.Pool.Limit()/threadBytes)))
}

type compressing struct {
	format.Writer
	stream *codec.Writer
}

func (c compressing) Close() error {
	if err := c.Writer.Close(); err != nil {
		return err
	}
	return c.stream.Close()
}

// Extension returns that of a path, in lower case and less any of a compression.
func Extension(name string) string {
	name, _ = splitCompression(name)
	return strings.ToLower(filepath.Ext(name))
}
