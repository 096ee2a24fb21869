package storage

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// Some tables keep a log of which files count, and leave the others in place. To read all would bring deleted rows back.

// tableLog is the mark of such a table: a name in its folder and, if that is a common one, a pattern for a file below.
type tableLog struct {
	table, name string
	file        func() *regexp.Regexp
}

const hudiPartition = ".hoodie_partition_metadata"

var tableLogs = []tableLog{
	{"a Delta Lake table", "_delta_log", nil},
	{"an Iceberg table", "metadata", lazyRegexp(`^v?\d.*\.metadata\.json`)},
	{"a Hudi table", ".hoodie", nil},
	{"a Hudi table", hudiPartition, nil},
	{"a Spark streaming output", "_spark_metadata", nil},
}

// marks reports whether a path, from a folder, makes that folder such a table.
func (l tableLog) marks(names []string) bool {
	if names[0] != l.name || l.file == nil {
		return names[0] == l.name
	}
	return len(names) > 1 && l.file().MatchString(names[1])
}

// notice records the table of which a path from the base is the mark, if it is.
func (s *selection) notice(names []string) {
	for depth := range names {
		for _, l := range tableLogs {
			if l.marks(names[depth:]) {
				s.addTable(strings.Join(append(names[:depth:depth], ""), "/"), l.table)
			}
		}
	}
}

func (s *selection) addTable(folder, kind string) {
	if s.tables == nil {
		s.tables = map[string]string{}
	}
	s.tables[folder] = kind
}

// look passes visit the names in a folder, or "" for a file or an empty folder, until it returns false.
type look func(path string, visit func(name string) bool) error

func (s *Store) look(path string, visit func(string) bool) error {
	if _, err := s.FS.Lstat(path); err != nil || !visit("") {
		return err
	}
	names, err := s.FS.Names(path, 0)
	_ = slices.ContainsFunc(names, func(name string) bool { return !visit(name) })
	return err
}

// notice is selection.notice for an entry of a folder, below which the walk may not go.
func (s *Store) notice(files *selection, names []string) error {
	last := len(names) - 1
	for _, l := range tableLogs {
		if l.name != names[last] {
			continue
		}
		folder := strings.Join(append(names[:last:last], ""), "/")
		if found, err := l.lookFor(files.base+folder+".", s.look); err != nil {
			return err
		} else if found {
			files.addTable(folder, l.table)
		}
	}
	return nil
}

// lookFor reports whether a folder has a log. One that may not be looked for is taken to be absent.
func (l tableLog) lookFor(folder string, look look) (found bool, _ error) {
	err := look(folder+"/"+l.name, func(name string) bool {
		found = l.marks([]string{l.name, name})
		return !found
	})
	if isOutOfSight(err) {
		err = nil
	}
	return found, err
}

// partFolder matches the parts of a table: key=value, Iceberg's "data", and the two random characters of Delta's column mapping.
var partFolder = lazyRegexp(`=|^(data|[[:alnum:]]{2})$`)

// loggedTable is one such table. Its zero value is none.
type loggedTable struct{ kind, root string }

// tableAround finds the table that a folder is the whole or a part of.
func tableAround(folder string, look look) (loggedTable, error) {
	for folder = strings.TrimRight(folder, "/"); ; {
		for _, l := range tableLogs {
			if found, err := l.lookFor(folder, look); err != nil {
				return loggedTable{}, err
			} else if found && l.name == hudiPartition { // whose root may be any folder above
				return loggedTable{l.table, ""}, nil
			} else if found {
				return loggedTable{l.table, folder}, nil
			}
		}
		above, name := path.Split(folder)
		if folder = strings.TrimSuffix(above, "/"); above == "" || !partFolder().MatchString(name) {
			return loggedTable{}, nil
		}
	}
}

// lookAround records the table around the base, which is the given folder.
func (s *selection) lookAround(folder string, look look) error {
	table, err := tableAround(folder, look)
	if table.kind != "" {
		s.addTable("", table.kind)
	}
	return err
}

// namedFiles are those of one file system or bucket that a run names one by one, as when a shell has expanded a glob.
type namedFiles struct {
	first    string
	byFolder map[string]loggedTable
	byTable  map[loggedTable]string // the first file of each
}

// admit refuses a second file of one table. It takes the file's whole path, with slashes, and looks nowhere for a lone file.
func (n *namedFiles) admit(file, named string, look look) error {
	if n.first == "" || n.first == file {
		n.first = file
		return nil
	}
	if n.byFolder == nil {
		n.byFolder, n.byTable = map[string]loggedTable{}, map[loggedTable]string{}
	}
	for _, file := range []string{n.first, file} {
		folder, _ := path.Split(file)
		table, known := n.byFolder[folder]
		if !known {
			var err error
			if table, err = tableAround(folder, look); err != nil {
				return failure("read", named, err)
			}
			n.byFolder[folder] = table
		}
		if other, taken := n.byTable[table]; taken && other != file && table.kind != "" {
			return refuseTable(table.kind, named)
		}
		n.byTable[table] = file
	}
	return nil
}

// checkNoLog refuses files that belong to such a table.
func (s *selection) checkNoLog(named string) error {
	for _, folder := range slices.Sorted(maps.Keys(s.tables)) {
		within := func(names []string) bool { return strings.HasPrefix(strings.Join(names, "/"), folder) }
		if folder != "" && !slices.ContainsFunc(s.found, within) {
			continue
		} else if folder != "" {
			named = s.base + folder
		}
		return refuseTable(s.tables[folder], named)
	}
	return nil
}

// ErrLogged is the cause of the refusal to read such a table's files as they are.
var ErrLogged = errors.New("the files belong to a table that has a log")

func refuseTable(kind, named string) error {
	err := diag.Errorf(diag.DataError, "the files belong to %s, whose log Tenon does not read, so they may hold rows that were deleted or never committed", kind).
		In(named).Hintf("have Spark, or the program that wrote it, save its rows as plain Parquet")
	if kind == tableLogs[0].table || kind == tableLogs[1].table {
		err = diag.Errorf(diag.DataError, "the files belong to %s, and without its log they may hold rows that were deleted or never committed", kind).
			In(named).Hintf("name the table's own folder, and choose its rows with a filter")
	}
	err.Cause = ErrLogged
	return err
}

// CheckHasNoLog refuses a folder that is such a table, as a place to write.
func (p *Places) CheckHasNoLog(ctx context.Context, folder string) error {
	for _, l := range tableLogs {
		names, _ := p.Names(ctx, strings.TrimRight(folder, "/")+"/"+l.name) // one that cannot be looked for is taken to be absent
		if slices.ContainsFunc(names, func(name string) bool { return l.marks([]string{l.name, name}) }) {
			return diag.Errorf(diag.UsageError, "this is %s, which Tenon does not write, and would lose its history", l.table).In(folder).Hintf("write to another folder")
		}
	}
	return nil
}
