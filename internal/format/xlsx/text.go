package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/memory"
)

func (w *workbook) readShared(part string) error {
	var text richText
	return w.walk(part, func(e *element) error {
		if err := text.visit(e); err != nil || e.name != "si" || e.opens {
			return err
		}
		value := text.take()
		if err := cmp.Or(memory.Grow(w.pool, &w.shared, len(value)), memory.Grow(w.pool, &w.ends, 1)); err != nil {
			return err
		}
		w.shared = append(w.shared, value...)
		w.ends = append(w.ends, len(w.shared))
		return nil
	})
}

// sharedText returns the shared string that a cell's value numbers.
func (w *workbook) sharedText(number []byte) (text []byte, ok bool) {
	at, err := strconv.Atoi(string(number))
	if err != nil || at < 0 || at >= len(w.ends) {
		return nil, false
	}
	if text = w.shared[:w.ends[at]]; at > 0 {
		text = text[w.ends[at-1]:]
	}
	return text, true
}

// richText gathers the runs of a string, leaving out its phonetic guide.
type richText struct {
	bytes            []byte
	inText, phonetic bool
}

func (r *richText) visit(e *element) error {
	switch {
	case e.name == "t" || e.name == "v":
		r.inText = e.opens
	case e.name == "rPh":
		r.phonetic = e.opens
	case r.inText && !r.phonetic:
		if r.bytes = append(r.bytes, e.text...); len(r.bytes) > mostToken {
			return fmt.Errorf("a cell has over %s", memory.FormatSize(mostToken))
		}
	}
	return nil
}

// escaped is how a workbook spells a character that XML cannot hold: as a unit of UTF-16, or a pair of them.
var escaped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`_x[Dd][89ABab][[:xdigit:]]{2}__x[Dd][C-Fc-f][[:xdigit:]]{2}_|_x[[:xdigit:]]{4}_`)
})

// take returns the string so far, valid until the next visit, and starts another.
func (r *richText) take() []byte {
	text := r.bytes
	if r.bytes = r.bytes[:0]; !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escaped().ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		if len(escape) > len("_x0000_") {
			second, _ := strconv.ParseUint(string(escape[9:13]), 16, 16)
			code = uint64(utf16.DecodeRune(rune(code), rune(second)))
		}
		if utf8.ValidRune(rune(code)) {
			return utf8.AppendRune(nil, rune(code))
		}
		return escape
	})
}
