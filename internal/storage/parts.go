package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"archive/zip"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// This file finds the parts of containers, which # names: the sheets of a workbook, and the files of an archive.

var (
	containerEnd = lazyRegexp(`(?i)\.(xlsx|xlsm|zip|sqlite3?|db)#`)
	versionEnd   = lazyRegexp(`#version=[^#/]*$`)
)

// SplitPart returns the container that a path names and the part of it, or the path and "". It goes by the text alone.
func SplitPart(path string) (container, part string) {
	before, after, _ := strings.Cut(path, "#")
	if IsServer(path) || isWeb(path) && containerEnd().MatchString(Shown(before)+"#") {
		return before, after
	} else if isWeb(path) {
		return path, ""
	} else if at := containerEnd().FindStringIndex(path); at != nil {
		return path[:at[1]-1], path[at[1]:]
	} else if at := versionEnd().FindStringIndex(path); at != nil {
		return path[:at[0]], path[at[0]+1:]
	}
	return path, ""
}

// Split is SplitPart, unless a file has the whole name.
func (p *Places) Split(path string) (container, part string) {
	if container, part = SplitPart(path); container != path && !IsURL(path) {
		if _, err := p.store.FS.Stat(path); err == nil {
			return path, ""
		}
	}
	return container, part
}

// HasExtension reports whether a path or a URL ends in one of some, which are in lower case.
func HasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(Shown(name))))
}

// archive is a zip file that stays open for the run.
type archive struct {
	in      *Input
	entries map[string]*zip.File
	names   []string
}

func (p *Places) archive(ctx context.Context, path string) (*archive, error) {
	p.opening.Lock()
	defer p.opening.Unlock()
	if a := p.archives[path]; a != nil {
		return a, nil
	}
	// It outlives the step that first needs it.
	in, err := p.openWhole(context.WithoutCancel(ctx), path)
	if err != nil {
		return nil, err
	}
	var reader *zip.Reader
	if err = p.store.Spool(ctx, in); err == nil {
		if reader, err = zip.NewReader(explained{in}, in.size); errors.Is(err, zip.ErrFormat) {
			err = diag.Errorf(diag.DataError, "this is not a zip archive, or is cut off").In(in.Path).Hintf("if it only has that name, %v", opt.From.Pass())
		}
	}
	if err != nil {
		in.Close()
		return nil, failure("read", in.Path, err)
	}
	a := &archive{in: in, entries: map[string]*zip.File{}}
	for _, f := range reader.File {
		if name := strings.ReplaceAll(f.Name, `\`, "/"); a.entries[name] != nil {
			in.Close()
			return nil, diag.Errorf(diag.DataError, "the archive has two files named %q", name).In(in.Path).Hintf("unpack it, and choose one")
		} else if !strings.HasSuffix(name, "/") {
			a.entries[name], a.names = f, append(a.names, name)
		}
	}
	p.archives[path] = a
	return a, nil
}

// explained words a failure to read, which would otherwise pass for damage.
type explained struct{ in *Input }

func (e explained) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := e.in.file.ReadAt(dst, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = failure("read", e.in.Path, err)
	}
	return n, err
}

// CloseArchives must follow the closing of the inputs that are in them.
func (p *Places) CloseArchives() {
	for _, a := range p.archives {
		a.in.Close()
	}
	clear(p.archives)
}

// Unpack returns the files of an archive that a part names: one, those of a folder, those that match a glob or, if it is empty, the one table.
// A name or a glob without a slash is looked for in every folder. isTable tells tables from the notes that come with them.
func (p *Places) Unpack(ctx context.Context, path, part string, isTable func(name string) bool) ([]Member, error) {
	a, err := p.archive(ctx, path)
	if err != nil {
		return nil, err
	}
	if name, _ := SplitPart(part); a.entries[part] != nil || a.entries[name] != nil {
		return []Member{{Path: path + "#" + part}}, nil
	}
	spelt := map[string]string{} // the names whose extensions are the glob's but for their case
	matching := func(glob string) (files selection, err error) {
		if glob != "" {
			files, err = parseGlob(glob)
		}
		for _, name := range a.names {
			if extension := filepath.Ext(glob); strings.EqualFold(filepath.Ext(name), extension) && a.entries[strings.TrimSuffix(name, filepath.Ext(name))+extension] == nil {
				spelt[strings.TrimSuffix(name, filepath.Ext(name))+extension] = name
				name = strings.TrimSuffix(name, filepath.Ext(name)) + extension
			}
			if below, ok := strings.CutPrefix(name, files.base); ok {
				files.offer(below)
			}
		}
		return files, err
	}
	glob := part
	if part != "" && !strings.Contains(part, "/") {
		glob = anyDepth + "/" + part
	} else if part != "" && !isGlob(part) {
		glob = strings.TrimSuffix(part, "/") + "/" + anyDepth
	}
	files, err := matching(glob)
	if err != nil {
		return nil, err
	}
	if tables := slices.DeleteFunc(slices.Clone(files.found), func(names []string) bool { return !isTable(names[len(names)-1]) }); part == "" && len(tables) > 0 {
		files.found = tables
	}
	isName := part == "" || !isGlob(part) && !slices.ContainsFunc(files.found, func(names []string) bool { return names[len(names)-1] != part })
	if len(files.found) == 0 || isName && len(files.found) > 1 {
		problem := "the archive has several files that could be meant"
		if len(files.found) == 0 {
			problem = "the archive has no such file"
			files, _ = matching("")
		}
		var names []string
		for _, found := range files.found {
			names = append(names, files.pathOf(found))
		}
		return nil, diag.Errorf(diag.UsageError, "%s; it has %s", problem, cmp.Or(diag.List(names), "none")).In(Shown(path)).Hintf("name one after a #, or several with #*.csv")
	}
	members, err := p.membersOf(&files, Shown(path))
	for i := range members {
		members[i].Path = path + "#" + cmp.Or(spelt[members[i].Path], members[i].Path)
	}
	return members, err
}

// openPart opens a file of an archive, or else a container whose format is to find the part.
func (p *Places) openPart(ctx context.Context, container, part string) (*Input, error) {
	if !HasExtension(container, ".zip") {
		in, err := p.openWhole(ctx, container)
		if err == nil {
			in.Part = part
		}
		return in, err
	}
	a, err := p.archive(ctx, container)
	if err != nil {
		return nil, err
	}
	name, inner := part, ""
	if a.entries[name] == nil {
		name, inner = SplitPart(part)
	}
	entry, shown := a.entries[name], a.in.Path+"#"+name
	if entry == nil {
		return nil, Changed(a.in.Path)
	} else if entry.Flags&1 != 0 {
		return nil, diag.Errorf(diag.DataError, "the file is encrypted, which Tenon does not undo").In(shown).Hintf("unpack it")
	} else if entry.Method != zip.Store && entry.Method != zip.Deflate {
		return nil, diag.Errorf(diag.DataError, "the file is packed by another method than deflate, which is all that Tenon reads in an archive").In(shown).Hintf("unpack it")
	} else if HasExtension(name, ".zip") {
		return nil, diag.Errorf(diag.DataError, "this is an archive within an archive").In(shown).Hintf("unpack the outer one")
	}
	in := Rereadable(shown, func() io.Reader {
		return &decoder{name: "archive", path: shown, raw: new(watchedReader), decode: func(io.Reader) (io.Reader, error) { return entry.Open() }}
	})
	in.Part, in.version, in.packed, in.decoded = inner, a.in.version, int64(entry.CompressedSize64), false
	return in, nil
}

// Names returns what is directly in a folder, in order. One that does not exist has nothing.
func (p *Places) Names(ctx context.Context, folder string) (names []string, err error) {
	look := look(p.store.look)
	if isS3(folder) {
		o, err := p.reading.locate(folder)
		if err != nil {
			return nil, err
		}
		look, folder = o.look(ctx), "/"+o.key
	}
	err = look(folder, func(name string) bool {
		if name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
		return true
	})
	if slices.Sort(names); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, failure("read", folder, err)
	}
	return names, nil
}
