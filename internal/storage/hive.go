package storage

import (
	"bytes"
	"encoding/hex"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/diag"
)

// This file spells and reads the names of key=value folders, as Hive does.

const (
	nullValue = "__HIVE_DEFAULT_PARTITION__"
	// MaxNameBytes is the longest name that the usual file systems take.
	MaxNameBytes = 255
)

// Key is a column and its value in all the rows below a folder.
type Key struct {
	Column, Value string
	Null          bool
	// IsSource says that it is no folder's, but tells where the rows came from.
	IsSource bool
}

func keysOf(path string, folders []string) (keys []Key, err error) {
	for _, folder := range folders {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		key := Key{Column: unescape(name), Value: unescape(value), Null: value == nullValue}
		if at := slices.IndexFunc(keys, func(k Key) bool { return k.Column == key.Column }); at < 0 {
			keys = append(keys, key)
		} else if keys[at] != key {
			return nil, diag.Errorf(diag.DataError, "the folders give the column %q two values", key.Column).In(path).Hintf("rename one of them")
		}
	}
	return keys, nil
}

// unescape leaves a % that starts no escape as it is.
func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if longer, err := hex.AppendDecode(plain, []byte(text[i+1:i+3])); err == nil {
				plain, i = longer, i+2
				continue
			}
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// AppendKeyName appends the start of the name of a column's folders, which AppendKeyValue ends.
func AppendKeyName(dst []byte, column string) []byte {
	return append(appendEscaped(dst, []byte(column), strings.HasPrefix(column, ".")), '=')
}

// AppendKeyValue appends a value. No two are spelt alike, and none can be taken for a path or, by any reader, for null.
func AppendKeyValue(dst, value []byte, null bool) []byte {
	if null {
		return append(dst, nullValue...)
	}
	return appendEscaped(dst, value, string(value) == nullValue || bytes.EqualFold(value, []byte("null")))
}

// unsafeMarks are those that Spark escapes, and the rest of what Windows allows in no name.
const unsafeMarks = "\"#%'*/:=?[\\]^{\x7f" + "<>|"

// appendEscaped leaves all characters beyond ASCII as they are, since Spark takes each escape for a whole one.
// Windows would drop a dot or a space at the end.
func appendEscaped(dst, text []byte, escapeFirst bool) []byte {
	const digits = "0123456789ABCDEF"
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRune(text[at:])
		dropped := at == len(text)-1 && (c == '.' || c == ' ' && runtime.GOOS == "windows")
		if size == 1 && (c < ' ' || c == utf8.RuneError || strings.IndexByte(unsafeMarks, text[at]) >= 0 || dropped || at == 0 && escapeFirst) {
			dst = append(dst, '%', digits[text[at]>>4], digits[text[at]&15])
		} else {
			dst = append(dst, text[at:at+size]...)
		}
		at += size
	}
	return dst
}

// lastKeyFolders returns the key=value folders that a folder's path ends in.
func lastKeyFolders(folder string) []string {
	names := strings.Split(strings.TrimRight(filepath.ToSlash(folder), "/"), "/")
	first := len(names)
	for first > 0 && strings.Index(names[first-1], "=") > 0 {
		first--
	}
	return names[first:]
}
