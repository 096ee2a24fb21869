package json

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// records is the rows that lie at a path of keys in each of some documents, as one array. It keeps their line breaks, so that
// messages give the file's own lines, and leaves it to the survey to check the rows themselves.
type records struct {
	source *bufio.Reader
	path   []string
	// open has each bracket that has not been closed. Of the first ones, so many are objects whose current key is on the path.
	open    []byte
	reached int
	// text is the latest string outside the rows, or as much of it as could be a key of the path.
	text             []byte
	inString, escape bool
	// rowsAt is the depth at which the rows' own brackets are open, or 0.
	rowsAt         int
	found, hasRows bool
	needsComma     bool
	out            []byte
	// arrived says that the current document has the path, and lacking is the last line of the first that does not, or 0.
	arrived        bool
	lines, lacking int
}

func newRecords(source io.Reader, path string) *records {
	return &records{source: bufio.NewReader(source), path: strings.Split(path, "."), out: []byte("[")}
}

func (r *records) Read(dst []byte) (int, error) {
	for len(r.out) < len(dst) && r.source != nil {
		switch c, err := r.source.ReadByte(); {
		case err == nil:
			r.take(c)
		case !errors.Is(err, io.EOF):
			return 0, err
		case len(r.open) > 0 || r.inString:
			return 0, io.ErrUnexpectedEOF
		case r.found && r.lacking > 0:
			return 0, diag.Errorf(diag.DataError, "the reply that ends on line %d has no %q, as others do, so it may have failed", r.lacking, strings.Join(r.path, ".")).Hintf("fetch it again, or remove it")
		case !r.found:
			return 0, diag.Errorf(diag.UsageError, "there is no array or object at %q", strings.Join(r.path, ".")).Hintf("leave out %v, and a note says where rows are", opt.Records)
		default:
			r.source, r.out = nil, append(r.out, ']')
		}
	}
	n := copy(dst, r.out)
	if r.out = r.out[:copy(r.out, r.out[n:])]; n == 0 && r.source == nil {
		return 0, io.EOF
	}
	return n, nil
}

func (r *records) take(c byte) {
	inRows, depth := r.rowsAt > 0, len(r.open)
	switch {
	case r.inString:
		if r.inString, r.escape = c != '"' || r.escape, c == '\\' && !r.escape; !inRows && len(r.text) < 1<<10 {
			r.text = append(r.text, c)
		}
	case c == '"':
		r.inString, r.text = true, append(r.text[:0], c)
	case c == '{' || c == '[':
		if r.open = append(r.open, c); !inRows && r.reached == len(r.path) && r.keys() == len(r.path)+strings.Count(string(c), "{") {
			r.rowsAt, r.found, r.needsComma, inRows = depth+1, true, r.hasRows, c == '{'
		}
	case (c == '}' || c == ']') && depth > 0:
		if depth == r.rowsAt {
			r.rowsAt, inRows = 0, c == '}'
		}
		if r.open = r.open[:depth-1]; depth == 1 && !r.arrived && r.lacking == 0 {
			r.lacking = r.lines + 1
		}
		r.arrived = r.arrived && depth > 1
		r.reached = min(r.reached, r.keys())
	case c == ':' && !inRows:
		level := r.keys()
		if r.reached = min(r.reached, level-1); level > 0 && r.reached == level-1 && level <= len(r.path) && r.isKey(level-1) {
			r.reached, r.arrived = level, r.arrived || level == len(r.path)
		}
	case c == '\n':
		r.lines++
	}
	if isSpace := c <= ' '; inRows && !isSpace && r.needsComma {
		r.out, r.needsComma = append(r.out, ','), false
	} else if inRows && !isSpace {
		r.hasRows = true
	}
	if inRows || c == '\n' {
		r.out = append(r.out, c)
	}
}

// keys counts the open objects. An array on the way stands for each of its elements.
func (r *records) keys() int {
	if r.rowsAt > 0 {
		return len(r.path)
	}
	return bytes.Count(r.open, []byte("{"))
}

// isKey reports whether the latest string is a step of the path. One that has dots takes the place of several.
func (r *records) isKey(step int) bool {
	var key string
	if json.Unmarshal(r.text, &key) != nil {
		return false
	}
	if end := step + strings.Count(key, ".") + 1; end <= len(r.path) && strings.Join(r.path[step:end], ".") == key {
		r.path = slices.Replace(r.path, step, end, key)
	}
	return r.path[step] == key
}

// recordsIn returns the path to the first list of objects among some fields, or "".
func recordsIn(fields []column.Field) string {
	for _, f := range fields {
		if f.Type.Kind == column.List && f.Type.Element().Kind == column.Struct {
			return f.Name
		} else if f.Type.Kind != column.Struct {
			continue
		} else if below := recordsIn(f.Type.Fields); below != "" {
			return f.Name + "." + below
		}
	}
	return ""
}
