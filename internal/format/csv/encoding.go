package csv

import (
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/storage"
)

const byteOrderMark = "\ufeff"

// namedEncoding returns what --encoding names. UTF-8 is encoding.Nop, since its bytes pass as they are.
func namedEncoding(name string) (encoding.Encoding, error) {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if name == "" || name == "utf-8-sig" {
		return encoding.Nop, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "-", "_"), strings.Replace(name, "utf", "utf-", 1)} {
		for _, find := range []func(string) (encoding.Encoding, error){htmlindex.Get, ianaindex.IANA.Encoding} {
			if found, _ := find(spelling); found == unicode.UTF8 {
				return encoding.Nop, nil
			} else if found != nil && found != encoding.Replacement {
				return found, nil
			}
		}
	}
	return nil, diag.Errorf(diag.UsageError, "%q is not an encoding", name).Hintf("%v takes %s", opt.Encoding, usualEncodings)
}

const usualEncodings = "windows-1252 for Western European languages, windows-1250 for Polish, Czech or Hungarian, " +
	"windows-1251 for Russian or Ukrainian, windows-1253 for Greek, windows-1254 for Turkish, windows-1255 for Hebrew, " +
	"windows-1256 for Arabic, shift_jis for Japanese, gbk or big5 for Chinese, euc-kr for Korean"

// chooseEncoding takes the file's first bytes. It only settles whether they need a decoder, since UTF-8 is read straight into place.
func (t *table) chooseEncoding(head []byte) error {
	named, err := namedEncoding(t.options.Encoding)
	t.anyBytes = t.options.Encoding != "" && named == encoding.Nop
	t.mayBeUTF16 = format.MayBeUTF16(head)
	if t.markedUTF8 = bytes.HasPrefix(head, []byte(byteOrderMark)); !t.markedUTF8 && (named != encoding.Nop || t.mayBeUTF16) {
		t.encoding = named
	}
	return err
}

// decoded returns the UTF-8 of the table's bytes.
func (t *table) decoded(raw io.Reader) io.Reader {
	switch {
	case t.encoding == nil:
		return raw
	case t.piece != nil && t.piece.from > 0:
		return transform.NewReader(raw, t.encoding.NewDecoder())
	}
	return transform.NewReader(raw, unicode.BOMOverride(t.encoding.NewDecoder()))
}

// checkUTF8 returns the offset and the error of the first byte that is not UTF-8, in text that begins on the given line.
func (t *table) checkUTF8(text []byte, line int64) (at int, _ error) {
	if t.anyBytes || utf8.Valid(text) {
		return 0, nil
	}
	_, at, _ = encoding.UTF8Validator.Transform(make([]byte, len(text)), text, true)
	err := diag.Errorf(diag.DataError, "the byte 0x%02X is not UTF-8", text[at]).At(t.place(line + int64(countLines(text[:at]))))
	if t.markedUTF8 {
		return at, err.Hintf("the file begins with the byte-order mark of UTF-8, which overrides any other encoding: mend the line, "+
			"or remove the mark and name the encoding; or %v, which keeps every byte as it is", opt.Encoding.Pass("utf-8"))
	}
	return at, err.Hintf("%v: %s; or utf-8, which keeps every byte as it is", opt.Encoding.Pass(), usualEncodings)
}

// checkHeaderBytes takes the text up to the end of the header. UTF-16 without its mark is valid UTF-8, but for its NULs.
func (t *table) checkHeaderBytes(text []byte) error {
	if at := bytes.IndexByte(text, 0); at >= 0 && !t.anyBytes {
		return diag.Errorf(diag.DataError, "the header has a NUL byte, so this is UTF-16 or is not text").At(t.place(1+int64(countLines(text[:at])))).
			Hintf("%v: utf-16le or utf-16be; %s; or utf-8, which keeps every byte as it is", opt.Encoding.Pass(), usualEncodings)
	}
	_, err := t.checkUTF8(text, 1)
	return err
}

// readFull is io.ReadFull, but that the end is no error. A source's own io.ErrUnexpectedEOF is one.
func readFull(r io.Reader, dst []byte) (n int, err error) {
	for n < len(dst) && err == nil {
		var more int
		more, err = r.Read(dst[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps it is a failure
		err = nil
	}
	return n, err
}

// inputReader reads a table's input from its start, within the context of the latest claim.
type inputReader struct {
	in     *storage.Input
	piece  *piece // nil for all of it
	ctx    context.Context
	offset int64
}

func (r *inputReader) Read(dst []byte) (int, error) {
	room := dst
	if r.piece != nil {
		room = dst[:min(int64(len(dst)), r.piece.to-r.offset)]
	}
	n, err := r.in.Fill(r.ctx, room, r.offset)
	if r.offset += int64(n); n < len(dst) && err == nil {
		err = io.EOF
	}
	return n, err
}
