package json

import (
	"bytes"
	"hash/crc32"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
)

// window is a part of a file, in memory from the pool.
type window struct {
	buffer []byte // the text and its padding
	size   int
}

func (w *window) load(t *table, offset int64, size int) (err error) {
	if w.buffer, err = t.env.Pool.Grow(w.buffer[:0], size+padding); err != nil {
		return err
	}
	w.buffer, w.size = w.buffer[:size+padding], size
	clear(w.buffer[size:])
	return t.in.ReadAt(w.buffer[:size], offset)
}

func checksum(text []byte) uint32 { return crc32.Checksum(text, crc32.MakeTable(crc32.Castagnoli)) }

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

const (
	// longestToken bounds how far before the end of some text a problem may be reported that more text would cure.
	longestToken = len(`\ud83d\ude00`)
	// guessedMorsels bounds the text that is loaded on a guess.
	guessedMorsels = 16
)

// surveyor finds whole rows in one span of a file after another.
type surveyor struct {
	table *table
	window
	checker
	inArray bool

	offset int64 // of the window
	atEOF  bool
	slack  int // how far past a span to load, so as to get all of its last row
}

func newSurveyor(t *table) *surveyor {
	return &surveyor{table: t, checker: checker{mostKeys: int(min(t.env.Pool.Limit()/format.ColumnBytes, format.MaxColumns))}}
}

func (s *surveyor) close() { s.table.env.Pool.Put(s.buffer) }

// start loads a span, with less slack than the last needed, so that one long row does not slow all that follow.
func (s *surveyor) start(from, to int64) error {
	morsel := s.table.env.Settings.MorselBytes
	s.slack = max(min(s.slack-s.slack/4, guessedMorsels*morsel), morsel/16, 4*longestToken)
	s.offset = from
	return s.reload(to)
}

func (s *surveyor) reload(to int64) error {
	end := min(to+int64(s.slack), s.table.in.Size())
	err := s.load(s.table, s.offset, int(end-s.offset))
	s.text, s.atEOF = s.buffer, end == s.table.in.Size()
	return err
}

// ranOut reports whether the latest problem may be no more than the end of the window.
func (s *surveyor) ranOut() bool { return !s.atEOF && s.faultAt >= s.size-longestToken }

// from surveys the rows from offset, which is on the given line and starts a row or the file, up to the first that ends
// at to or beyond.
func (s *surveyor) from(offset, to, line int64) (*finding, error) {
	for err := s.start(offset, to); ; err = s.reload(to) {
		if err != nil {
			return nil, err
		}
		first := 0
		if offset == 0 {
			first = s.opening()
		}
		if found := s.rows(0, first, int(to-offset)); found != nil {
			return found, nil
		}
		if !s.ranOut() {
			return nil, s.explain(line)
		}
		if s.slack >= format.MaxCellBytes {
			return nil, diag.Errorf(diag.DataError, "a row is longer than %s", memory.FormatSize(format.MaxCellBytes)).
				At(diag.Place{Path: s.table.in.Path, Line: line + int64(countLines(s.text[:to-offset]))})
		}
		s.slack = min(4*s.slack, format.MaxCellBytes)
	}
}

// guess surveys the rows after the first brace in a span that seems to end one, if there is such a brace.
// One that ends an object within a row soon leads to a problem, and the search goes on from there.
func (s *surveyor) guess(from, to int64) (_ *finding, err error) {
	defer diag.Recover(&err)
	limit := int(min(to, s.table.in.Size()) - from)
	err = s.start(from, to)
	for i := 0; err == nil && i < limit; {
		brace := bytes.IndexByte(s.text[i:limit], '}')
		if brace < 0 {
			break
		}
		first := s.between(i + brace + 1)
		if found := s.rows(first, first, limit); found != nil {
			return found, nil
		}
		switch {
		case !s.ranOut():
			i = max(s.faultAt, i+brace+1)
		case s.slack < guessedMorsels*s.table.env.Settings.MorselBytes:
			s.slack *= 4
			err = s.reload(to)
		default:
			return nil, nil
		}
	}
	return nil, err
}

// rows checks rows from first, which may be failed, until one ends beyond limit. It returns the chunk from start to the
// next row, or nil if there is a problem.
func (s *surveyor) rows(start, first, limit int) *finding {
	if first == failed {
		return nil
	}
	found, i := &finding{root: newShape()}, first
	s.keys = 0
	for end := 0; end <= limit && i < s.size; found.rows++ {
		if end = s.object(found.root, i, 0); end == failed {
			return nil
		}
		if i = s.between(end); i == failed {
			return nil
		}
	}
	text := s.text[start:i]
	if !utf8.Valid(text) {
		s.fail(start+validPrefix(text), "the text is not UTF-8, which JSON must be")
		return nil
	}
	found.offset, found.size = s.offset+int64(start), len(text)
	found.lines, found.checksum = countLines(text), checksum(text)
	return found
}

func validPrefix(text []byte) (size int) {
	for {
		c, n := utf8.DecodeRune(text[size:])
		if c == utf8.RuneError && n <= 1 {
			return size
		}
		size += n
	}
}

// opening learns the file's layout, and returns the place of its first row, or of its end.
func (s *surveyor) opening() int {
	i := skipSpace(s.text, len(s.text)-len(bytes.TrimPrefix(s.text, []byte(byteOrderMark))))
	if s.inArray = s.text[i] == '['; !s.inArray {
		return s.between(i)
	}
	if i = skipSpace(s.text, i+1); s.text[i] == ']' {
		return s.between(i)
	}
	return s.rowAt(i)
}

// between passes from the end of a row to the start of the next, or to the end of the file.
func (s *surveyor) between(i int) int {
	i = skipSpace(s.text, i)
	switch {
	case !s.inArray && (i < s.size || !s.atEOF):
		return s.rowAt(i)
	case !s.inArray:
		return i
	case s.text[i] == ',':
		return s.rowAt(skipSpace(s.text, i+1))
	case s.text[i] != ']':
		return s.fail(i, "a comma or ] should follow a row of the array")
	}
	if i = skipSpace(s.text, i+1); i < s.size || !s.atEOF {
		return s.fail(i, "text follows the end of the array")
	}
	return i
}

func (s *surveyor) rowAt(i int) int {
	if s.text[i] != '{' {
		return s.fail(i, "a row, which is a JSON object, should start here")
	}
	return i
}

// explain returns the latest problem, in a window that starts on the given line.
func (s *surveyor) explain(line int64) error {
	const shown = 100 // more than a message quotes
	at := min(s.faultAt, s.size)
	if s.problem == tooManyKeys && s.mostKeys < format.MaxColumns {
		unread, _, _ := bytes.Cut(s.text[at:s.size], []byte{'\n'})
		return s.table.env.CheckColumns(s.table.in.Path, max(s.keys, s.mostKeys+bytes.Count(unread, []byte(`":`))))
	}
	rest, _, _ := bytes.Cut(s.text[at:min(at+shown, s.size)], []byte{'\n'})
	err := diag.Errorf(diag.DataError, "%s", s.problem)
	switch rest = bytes.TrimRight(rest, "\r"); {
	case at == s.size:
		at = len(bytes.TrimRight(s.text[:at], " \t\r\n"))
		err = diag.Errorf(diag.DataError, "the JSON is cut off").Hintf("write or copy it again")
	case s.problem == tooManyKeys:
		err.Hint = mapHint
	case len(rest) > 0:
		err.Problem += diag.Textf(": %s", diag.Quote(string(rest)))
	}
	return err.At(diag.Place{Path: s.table.in.Path, Line: line + int64(countLines(s.text[:at]))})
}
