package statement

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// This file spells the values of partitions as the names of folders, and reads them back.

const (
	nullFolder = "null"
	// maxFolderBytes is the longest name that the usual file systems take.
	maxFolderBytes = 255
)

// spellFolder returns a slot that has the path of each row's folder, with a slash at its end.
func (p *Program) spellFolder(sink *spec.Records) (int, error) {
	var levels []int
	for _, partition := range sink.Partitions {
		entries, _, err := p.arguments([]spec.Field{partition.From})
		if err != nil {
			return 0, err
		}
		e := entries[0]
		if e.slot, err = p.converted(e, partition.To); err != nil {
			return 0, err
		}
		var key []byte
		if !sink.Unnamed {
			key = folderKey(cmp.Or(partition.To.Name, e.name))
		}
		levels = append(levels, p.print(e, func(dst []byte, v *value) ([]byte, string) { return appendFolder(dst, key, v) }))
	}
	slot := p.newSlot(&fieldType{stored: column.Of(column.Binary)})
	p.add(levels, func() func(*rows) error {
		var b column.Builder
		return func(r *rows) error {
			b.Start(column.Of(column.Binary), r.count)
			for row := range r.count {
				path := b.Text()
				for _, level := range levels {
					path = append(append(path, r.vectors[level].Bytes(row)...), '/')
				}
				b.SetAppended(row, path)
			}
			r.vectors[slot] = b.Finish()
			return nil
		}
	})
	return slot, nil
}

// folderKey returns how the name of a named partition's folder begins.
func folderKey(name string) []byte { return append(appendEscaped(nil, []byte(name), false), '=') }

func appendFolder(dst, key []byte, v *value) (_ []byte, problem string) {
	var buffer [64]byte
	start, plain := len(dst), v.appendText(buffer[:0])
	if dst = append(dst, key...); v.class == null {
		return append(dst, nullFolder...), ""
	}
	if len(plain) == 0 && key == nil {
		return dst, "cannot name a folder, unless namedPartitions is true"
	}
	// Readers pass over a folder whose name begins with a dot or an underscore.
	dst = appendEscaped(dst, plain, string(plain) == nullFolder || key == nil && (plain[0] == '.' || plain[0] == '_'))
	if len(dst)-start > maxFolderBytes {
		return dst, "is too long to name a folder"
	}
	return dst, ""
}

// appendEscaped leaves text as it is, but for what could lead out of a folder, or be taken for an escape.
func appendEscaped(dst, text []byte, escapeFirst bool) []byte {
	for i, c := range text {
		inDots := c == '.' && (i > 0 && text[i-1] == '.' || i+1 < len(text) && text[i+1] == '.')
		if c == '/' || c == '\\' || c == '%' || c < ' ' || inDots || i == 0 && escapeFirst {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// readPartition returns the slot that has the value of one level of the source's folders.
func (p *Program) readPartition(source *spec.Records, level int) int {
	key := string(folderKey(source.Partitions[level].From.Name))
	return p.ofFile(func(file string) (value, error) {
		folders := foldersOf(file, source.Roots, len(source.Partitions))
		at := level
		if !source.Unnamed {
			folders = strings.Split(path.Dir(filepath.ToSlash(file)), "/")
			slices.Reverse(folders)
			at = slices.IndexFunc(folders, func(folder string) bool { return strings.HasPrefix(folder, key) })
		}
		if at < 0 || at >= len(folders) {
			return value{}, diag.Errorf(diag.DataError, "no folder above the file gives the partition %q", source.Partitions[level].From.Name).In(file).
				Hintf("change the source's partitions or namedPartitions, or choose its files with a glob")
		}
		name := folders[at]
		if !source.Unnamed {
			name = name[len(key):]
		}
		if name == nullFolder {
			return value{}, nil
		}
		if plain, err := url.PathUnescape(name); err == nil {
			name = plain
		}
		return value{class: text, bytes: []byte(name)}, nil
	})
}

// foldersOf returns those between a file and the root that it lies below or, if there is none, the last so many.
func foldersOf(file string, roots []string, last int) []string {
	file = filepath.ToSlash(file)
	for _, root := range roots {
		if below, ok := strings.CutPrefix(file, strings.TrimSuffix(filepath.ToSlash(root), "/")+"/"); ok {
			folders := strings.Split(below, "/")
			return folders[:len(folders)-1]
		}
	}
	folders := strings.Split(file, "/")
	return folders[max(len(folders)-1-last, 0) : len(folders)-1]
}
