package csv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/spec"
)

// chooseEncoding returns the named encoding, or UTF-16 if the file's first bytes show it. Nil leaves it to the first
// character that is not ASCII, and encoding.Nop passes bytes on as they are.
func chooseEncoding(name string, head []byte) (encoding.Encoding, error) {
	order, isUTF16 := utf16Order(head)
	switch name = strings.ReplaceAll(strings.ToLower(name), "_", "-"); name {
	case "":
		if !isUTF16 {
			return nil, nil
		}
		fallthrough
	case "utf-16", "utf16":
		return unicode.UTF16(order, unicode.UseBOM), nil
	case "utf-8", "utf8", "utf-8-sig":
		return encoding.Nop, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "-", "_")} {
		for _, find := range []func(string) (encoding.Encoding, error){htmlindex.Get, ianaindex.IANA.Encoding} {
			if found, _ := find(spelling); found != nil && found != encoding.Replacement {
				return found, nil
			}
		}
	}
	return nil, spec.Errorf(spec.UsageError, "%q is not an encoding", name).
		Hintf("--encoding takes names such as utf-8, utf-16, windows-1252, iso-8859-2 and shift_jis")
}

// utf16Order knows UTF-16 by its byte-order mark, or by a zero in the same half of most pairs of bytes.
func utf16Order(head []byte) (_ unicode.Endianness, isUTF16 bool) {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(half int) bool {
		return zeros[half] >= 2 && zeros[half] > len(head)/4 && zeros[1-half] <= zeros[half]/8
	}
	if bytes.HasPrefix(head, []byte("\xfe\xff")) || mostly(0) {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, bytes.HasPrefix(head, []byte("\xff\xfe")) || mostly(1)
}

// decoder gives a file's bytes in order, as UTF-8. Those that are so already go straight to their place.
type decoder struct {
	raw       io.Reader // fills its buffer unless the file ends
	decoded   io.Reader // nil while bytes pass as they are
	undecided bool      // every byte so far has been ASCII
	guessed   bool      // the file was found to be Windows-1252
	replaced  int64     // characters decoded as U+FFFD
	// earlier, if not nil, returns the first bytes that are not ASCII, if those come before raw's. They then decide.
	earlier func() ([]byte, error)
}

func newDecoder(raw io.Reader, e encoding.Encoding) *decoder {
	d := &decoder{raw: raw, undecided: e == nil}
	if e != nil && e != encoding.Nop {
		d.decoded = transform.NewReader(raw, transform.Chain(e.NewDecoder(), replacementCounter{count: &d.replaced}))
	}
	return d
}

// fill reads until dst is full or the text ends.
func (d *decoder) fill(dst []byte) (int, error) {
	if d.decoded != nil {
		return readFull(d.decoded, dst)
	}
	n, err := readFull(d.raw, dst)
	if !d.undecided || err != nil {
		return n, err
	}
	at := asciiRun(dst[:n])
	if at == n {
		return n, nil
	}
	rest := append(bytes.Clone(dst[at:n]), make([]byte, utf8.UTFMax)...)
	more, err := readFull(d.raw, rest[n-at:])
	if err != nil {
		return at, err
	}
	rest = rest[:n-at+more]
	d.raw, d.undecided = io.MultiReader(bytes.NewReader(rest), d.raw), false
	var first []byte
	if d.earlier != nil {
		if first, err = d.earlier(); err != nil {
			return at, err
		}
	}
	if first == nil {
		first = rest
	}
	if _, size := utf8.DecodeRune(first); size == 1 {
		d.decoded, d.guessed = transform.NewReader(d.raw, guessedDecoder{}), true
	}
	n, err = d.fill(dst[at:])
	return at + n, err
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

// asciiRun returns the length of the ASCII that text begins with.
func asciiRun(text []byte) int {
	const highBits = 0x8080808080808080
	rest, word := text, func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) } // a method value is not inlined
	for len(rest) >= 64 && (word(rest)|word(rest[8:])|word(rest[16:])|word(rest[24:])|
		word(rest[32:])|word(rest[40:])|word(rest[48:])|word(rest[56:]))&highBits == 0 {
		rest = rest[64:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

var errEncoding = errors.New("an earlier byte is not UTF-8, and this line is not Windows-1252")

// guessedDecoder decodes Windows-1252, and stops at whatever shows the guess to be wrong: UTF-8, or a byte that has no meaning.
type guessedDecoder struct{ transform.NopResetter }

func (guessedDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for {
		n := copy(dst[written:], src[read:read+asciiRun(src[read:])])
		written, read = written+n, read+n
		switch {
		case read == len(src):
			return written, read, nil
		case len(dst)-written < utf8.UTFMax:
			return written, read, transform.ErrShortDst
		case !atEOF && !utf8.FullRune(src[read:]):
			return written, read, transform.ErrShortSrc
		}
		c := charmap.Windows1252.DecodeByte(src[read])
		if _, size := utf8.DecodeRune(src[read:]); size > 1 || c == utf8.RuneError {
			return written, read, errEncoding
		}
		written, read = written+utf8.EncodeRune(dst[written:], c), read+1
	}
}

// replacementCounter passes on UTF-8, and counts the character that a decoder puts for what it cannot read.
type replacementCounter struct {
	transform.NopResetter
	count *int64
}

func (c replacementCounter) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	n := min(len(dst), len(src))
	for n < len(src) && n > 0 && !utf8.RuneStart(src[n]) {
		n--
	}
	if n < len(src) {
		err = transform.ErrShortDst
	}
	*c.count += int64(bytes.Count(src[:n], []byte("\ufffd")))
	return copy(dst, src[:n]), n, err
}

// inputReader reads a table's input from its start, within the context of the latest claim.
type inputReader struct {
	*table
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
