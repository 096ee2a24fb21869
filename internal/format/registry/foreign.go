package registry

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

// This file keeps other kinds of file from being read as delimited text, which almost any bytes can pass for.

// foreignExtensions name formats that Tenon lacks. Such a name must not get, or be read as, plain CSV.
var foreignExtensions = []string{".xls", ".xlsb", ".ods", ".zip", ".7z", ".tar", ".tgz"}

const (
	unpackHint = "unpack it"
	exportHint = "save its table as CSV or xlsx"
)

// foreignMarks are the bytes, at an offset, by which such files are known.
var foreignMarks = []struct {
	offset           int
	mark, what, hint diag.Text
}{
	{257, "ustar\x00", "a tar archive", unpackHint},
	{257, "ustar  \x00", "a tar archive", unpackHint},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", unpackHint},
	{0, "Rar!\x1a\x07", "a RAR archive", unpackHint},
	{0, "%PDF-1.", "a PDF document", exportHint},
	{0, "SQLite format 3\x00", "an SQLite database", "end its name with .sqlite"},
}

var markup = regexp.MustCompile(`^(?i)\x{feff}?\s*<(!doctype html|html[\s>]|\?xml\s)`)

// checkDelimited refuses an input that is plainly not delimited text. One that lacks the compression that its name
// promises is held to more: it must have no control characters.
func checkDelimited(ctx context.Context, in *storage.Input, lacked *compression) error {
	const reach = 512 // past every mark
	head, err := in.Peek(ctx, reach)
	if err != nil {
		return err
	}
	refuse := func(what, hint diag.Text) error {
		return diag.Errorf(diag.DataError, "this is %s, and not delimited text", what).In(in.Path).
			Hintf("%s; to read it as text all the same, %v", hint, opt.From.Pass("csv"))
	}
	for _, foreign := range foreignMarks {
		if bytes.HasPrefix(head[min(foreign.offset, len(head)):], []byte(foreign.mark)) {
			return refuse(foreign.what, foreign.hint)
		}
	}
	switch {
	case markup.Match(head):
		return refuse("HTML or XML", "if it was downloaded, the server may have sent a page in the file's place")
	case markedCompression(head) != nil:
		return refuse("compressed twice", "decompress it once")
	case lacked != nil && !format.MayBeUTF16(head) && slices.ContainsFunc(head, func(c byte) bool { return c < '\t' }):
		return refuse(diag.Textf("not the %s that its name says", lacked.name), "it may be damaged")
	}
	return nil
}
