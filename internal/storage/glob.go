package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tenon/tenon/internal/diag"
)

// Member is a file of a folder or a glob.
type Member struct {
	Path string
	// Keys are what the folders above it say of its rows, outermost first.
	Keys []Key
	// IsWhole says that a # in the path is one of its name's.
	IsWhole bool
	// MayBeEmpty says that it is a sheet which is passed over if it has no cell.
	MayBeEmpty bool

	version *version // nil until it has been opened
}

const (
	wildcards = "*?["
	anyDepth  = "**"
)

// selection gathers the files below a folder that match a pattern, or lie in a folder that does.
type selection struct {
	base    string   // empty, or ending in a slash
	pattern []string // one for each level
	found   [][]string

	passedOver []string          // the files that would have been found, but for a leading _ of theirs or of a folder
	tables     map[string]string // what each folder that has a tableLog is, by its path from the base
}

// levels are those of a pattern that the next name may match. One past the last means that all have matched.
type levels []int

func isGlob(path string) bool { return strings.ContainsAny(path, wildcards) }

func wholeFolder(path string) selection {
	if !strings.HasSuffix(filepath.ToSlash(path), "/") {
		path += "/"
	}
	return selection{base: filepath.ToSlash(path)}
}

func parseGlob(glob string) (selection, error) {
	slashed := filepath.ToSlash(glob)
	end := strings.LastIndexByte(slashed[:strings.IndexAny(slashed, wildcards)], '/') + 1
	s := selection{base: slashed[:end]}
	for level := range strings.SplitSeq(strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(slashed[end:]), "/") {
		if _, err := path.Match(level, ""); err != nil {
			return s, diag.Errorf(diag.UsageError, "there is no such file, and as a glob it is malformed").In(glob).Hintf("to match a [, write [[]")
		}
		if rest, ok := strings.CutPrefix(level, anyDepth); ok && rest != "" { // **.csv is **/*.csv
			s.pattern, level = append(s.pattern, anyDepth), "*"+rest
		}
		if level != "" && level != "." {
			s.pattern = append(s.pattern, level)
		}
	}
	return s, nil
}

func (s *selection) start() levels { return s.reach(nil, 0) }

// reach adds a level and, since ** may match nothing, those that follow one.
func (s *selection) reach(at levels, level int) levels {
	if !slices.Contains(at, level) {
		at = append(at, level)
	}
	if level < len(s.pattern) && s.pattern[level] == anyDepth {
		return s.reach(at, level+1)
	}
	return at
}

// step returns where the pattern stands after a name. Only a level that begins as a hidden name does can match it.
func (s *selection) step(at levels, name string, isFolder bool) levels {
	isLock := strings.HasPrefix(name, "~$") // of a workbook that is open
	hidden := strings.HasPrefix(name, ".") || isLock || strings.HasPrefix(name, "_") && (!isFolder || !strings.Contains(name, "="))
	return s.advance(at, name, hidden)
}

// workFolder matches the folders in which writers keep temporary files and records, and no rows of the table.
var workFolder = lazyRegexp(`^(?i)_+(temp|tmp|scratch|staging|impala_|delta_|spark_|symlink_|change_data|checkpoint|metadata|logs$|macosx)`)

// stepFreely is step, were a leading _ to hide only such folders.
func (s *selection) stepFreely(at levels, name string, isFolder bool) levels {
	if strings.HasPrefix(name, "_") && (!isFolder || !workFolder().MatchString(name)) {
		return s.advance(at, name, false)
	}
	return s.step(at, name, isFolder)
}

func (s *selection) advance(at levels, name string, hidden bool) (next levels) {
	for _, level := range at {
		if level == len(s.pattern) || s.pattern[level] == anyDepth {
			if !hidden {
				next = s.reach(next, level)
			}
		} else if matches, _ := path.Match(s.pattern[level], name); matches && (!hidden || s.pattern[level][0] == name[0]) {
			next = s.reach(next, level+1)
		}
	}
	return next
}

func (s *selection) matched(at levels) bool { return slices.Contains(at, len(s.pattern)) }

// offer takes a file, by its path from the base, if it matches.
func (s *selection) offer(relative string) {
	names := strings.Split(relative, "/")
	if s.notice(names); s.matches(names, s.step) {
		s.found = append(s.found, names)
	} else {
		s.passOver(names)
	}
}

func (s *selection) matches(file []string, step func(levels, string, bool) levels) bool {
	at := s.start()
	for i, name := range file {
		at = step(at, name, i < len(file)-1)
	}
	return s.matched(at)
}

// passOver takes a file that does not match.
func (s *selection) passOver(names []string) {
	if s.matches(names, s.stepFreely) {
		s.passedOver = append(s.passedOver, s.pathOf(names))
	}
}

func (s *selection) pathOf(names []string) string { return s.base + strings.Join(names, "/") }

// members returns what was found, in the order of the bytes of the names, level by level.
func (s *selection) members(named string) ([]Member, error) {
	if len(s.found) == 0 {
		problem := "no file matches"
		if s.pattern == nil {
			problem = "the folder has no files"
		}
		err := diag.Errorf(diag.IOError, "%s", problem).In(named).Hintf("names that begin with . or _ are passed over")
		err.Cause = fs.ErrNotExist
		return nil, err
	}
	slices.SortFunc(s.found, slices.Compare)
	// The base may itself be a part of a larger table.
	above := lastKeyFolders(s.base)
	members := make([]Member, len(s.found))
	for i, names := range s.found {
		members[i].Path = s.pathOf(names)
		var err error
		if members[i].Keys, err = keysOf(members[i].Path, slices.Concat(above, names[:len(names)-1])); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// walk adds the files in one folder and below. It follows links, but not back into the folders above.
func (s *Store) walk(ctx context.Context, files *selection, names []string, at levels, above []fs.FileInfo) error {
	folder := cmp.Or(files.pathOf(names), ".")
	info, err := s.FS.Stat(folder)
	if errors.Is(err, fs.ErrNotExist) && names == nil {
		return nil
	}
	var entries []fs.DirEntry
	if err == nil && !slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		entries, err = s.FS.ReadDir(folder)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return failure("read", folder, err)
	}
	for _, entry := range entries {
		within, kind := append(slices.Clip(names), entry.Name()), entry.Type()
		if kind&fs.ModeSymlink != 0 {
			kind = 0 // a broken link is reported if it is opened
			if target, err := s.FS.Stat(files.pathOf(within)); err == nil {
				kind = target.Mode().Type()
			} else if !isBrokenLink(err) && files.step(at, entry.Name(), true) != nil { // it may be a folder with files that match
				return failure("read", files.pathOf(within), err)
			}
		}
		if err := s.notice(files, within); err != nil {
			return failure("read", files.pathOf(within), err)
		}
		switch next := files.step(at, entry.Name(), kind.IsDir()); {
		case kind.IsDir() && next != nil:
			if err := s.walk(ctx, files, within, next, append(above, info)); err != nil {
				return err
			}
		case kind.IsDir():
			s.passOverFolder(ctx, files, within, files.stepFreely(at, entry.Name(), true), append(above, info))
		case !files.matched(next):
			if kind.IsRegular() {
				files.passOver(within)
			}
		case kind.IsRegular():
			files.found = append(files.found, within)
		default:
			return diag.Errorf(diag.UsageError, "a pipe or a device cannot be read as part of a folder or a glob").In(files.pathOf(within))
		}
	}
	return nil
}

// passOverFolder takes a folder that is left out, and where the pattern would stand in it but for its _.
func (s *Store) passOverFolder(ctx context.Context, files *selection, names []string, at levels, above []fs.FileInfo) {
	if at == nil {
		return
	}
	hidden := selection{base: files.base, pattern: files.pattern}
	_ = s.walk(ctx, &hidden, names, at, above) // none of it is to be read, so its faults do not matter
	for _, file := range hidden.found {
		files.passedOver = append(files.passedOver, files.pathOf(file))
	}
	files.passedOver = append(files.passedOver, hidden.passedOver...)
}

// isOutOfSight reports whether a file that need not exist is absent, or may not be looked for.
func isOutOfSight(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}

func isBrokenLink(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR)
}
