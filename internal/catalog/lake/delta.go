package lake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/storage"
)

const deltaLog = "_delta_log"

// deltaAction is a line of a commit, or a row of a checkpoint.
type deltaAction struct {
	Add, Remove *deltaFile
	MetaData    *deltaMetadata
	Protocol    *deltaProtocol
	Sidecar     *struct{}
}

type deltaFile struct {
	Path            string
	PartitionValues map[string]*string
	Size            int64
	Stats           string
	DeletionVector  *deletionVector
}

type deletionVector struct {
	StorageType, PathOrInlineDv string
	Offset                      int64
}

type deltaMetadata struct {
	Format           struct{ Provider string }
	SchemaString     string
	PartitionColumns []string
	Configuration    map[string]string
}

type deltaProtocol struct {
	MinReaderVersion int
	ReaderFeatures   []string
}

// deltaFeatures are those that change nothing here, or that are refused only where a table makes use of them.
var deltaFeatures = []string{"columnMapping", "timestampNtz", "vacuumProtocolCheck", "deletionVectors", "v2Checkpoint", "variantType", "variantType-preview"}

// deltaState is what the actions so far come to.
type deltaState struct {
	deltaMetadata
	deltaProtocol
	files map[deltaKey]liveFile
}

type deltaKey struct {
	path string
	deletionVector
}

// liveFile has the version that added it, which is the checkpoint's if that did.
type liveFile struct {
	*deltaFile
	version int64
}

func (f *deltaFile) key() deltaKey {
	path, err := url.PathUnescape(f.Path)
	if err != nil {
		path = f.Path
	}
	return deltaKey{path, *cmp.Or(f.DeletionVector, new(deletionVector))}
}

func (s *deltaState) apply(a *deltaAction, version int64) {
	switch {
	case a.Add != nil:
		s.files[a.Add.key()] = liveFile{a.Add, version}
	case a.Remove != nil:
		delete(s.files, a.Remove.key())
	case a.MetaData != nil:
		s.deltaMetadata = *a.MetaData
	case a.Protocol != nil:
		s.deltaProtocol = *a.Protocol
	}
}

var deltaName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{20})\.(json|checkpoint(\.\d{10}\.(\d{10}))?\.parquet|checkpoint\.[-0-9a-f]{36}\.\w+)$`)
})

// deltaPlan is the files of the log that give one version.
type deltaPlan struct {
	checkpoint    []string
	first, latest int64 // of the commits that follow
}

// planDelta takes the names in the log, in order, and a version or -1 for the latest.
func (t *Table) planDelta(names []string, version int64) (plan deltaPlan, _ error) {
	commits, parts, hasNewKind := map[int64]bool{}, map[string][]string{}, false
	plan.latest = -1
	for _, name := range names {
		found := deltaName().FindStringSubmatch(name)
		if found == nil {
			continue
		}
		at, _ := strconv.ParseInt(found[1], 10, 64) // a version too large to be one is then missing
		count, _ := strconv.Atoi(found[4])
		switch plan.latest = max(plan.latest, at); {
		case found[2] == "json":
			commits[at] = true
		case found[3] == "" && found[2] != "checkpoint.parquet":
			hasNewKind = true
		case version < 0 || at <= version:
			whole := found[1] + found[4]
			if parts[whole] = append(parts[whole], name); len(parts[whole]) == max(count, 1) {
				plan.checkpoint, plan.first = parts[whole], at+1
			}
		}
	}
	if plan.latest < 0 {
		return plan, t.damaged(t.root, "it has no commit")
	} else if version > plan.latest {
		return plan, diag.Errorf(diag.UsageError, "there is no version %d; the latest is %d", version, plan.latest).In(t.root)
	} else if version >= 0 {
		plan.latest = version
	}
	for at := plan.first; at <= plan.latest; at++ {
		if !commits[at] && hasNewKind {
			return plan, t.lacks("checkpoints of the feature v2Checkpoint")
		} else if !commits[at] {
			return plan, diag.Errorf(diag.DataError, "version %d cannot be read, since the log no longer has commit %d", plan.latest, at).In(t.root)
		}
	}
	return plan, nil
}

func (t *Table) replayDelta(plan deltaPlan) (*deltaState, error) {
	state := &deltaState{files: map[deltaKey]liveFile{}}
	for _, name := range plan.checkpoint {
		if err := readRows(t.reader, t.root+"/"+deltaLog+"/"+name, []string{"add", "metaData", "protocol", "sidecar"}, func(a *deltaAction) error {
			if state.apply(a, plan.first-1); a.Sidecar != nil {
				return t.lacks("checkpoints of the feature v2Checkpoint")
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	for version := plan.first; version <= plan.latest; version++ {
		path := fmt.Sprintf("%s/%s/%020d.json", t.root, deltaLog, version)
		content, err := t.readRange(path, 0, -1)
		if err != nil {
			return nil, err
		} else if len(content) == 0 {
			return nil, t.damaged(path, "the commit is empty")
		}
		for decoder := json.NewDecoder(bytes.NewReader(content)); decoder.More(); {
			var a deltaAction
			if err := decoder.Decode(&a); err != nil {
				return nil, t.damaged(path, err)
			}
			state.apply(&a, version)
		}
	}
	return state, nil
}

func (t *Table) readDelta(names []string, version int64) error {
	plan, err := t.planDelta(names, version)
	if err != nil {
		return err
	}
	state, err := t.replayDelta(plan)
	if err != nil {
		return err
	}
	var schema logType
	switch unknown := slices.IndexFunc(state.ReaderFeatures, func(name string) bool { return !slices.Contains(deltaFeatures, name) }); {
	case state.MinReaderVersion > 3:
		return t.lacks("version %d of the protocol", state.MinReaderVersion)
	case unknown >= 0:
		return t.lacks("the feature %s", state.ReaderFeatures[unknown])
	case state.MinReaderVersion == 0 || json.Unmarshal([]byte(state.SchemaString), &schema) != nil || schema.Fields == nil:
		return t.damaged(t.root, "it gives no protocol, or no columns")
	case state.Format.Provider != "parquet":
		return t.lacks("files of %s", state.Format.Provider)
	}
	mode := strings.ToLower(state.Configuration["delta.columnMapping.mode"])
	mapped := state.MinReaderVersion > 1 && (mode == "name" || mode == "id")
	t.Pinned, t.byIDs = fmt.Sprintf("%s#version=%d", t.root, plan.latest), mapped && mode == "id"
	if t.fields, err = (describer{t.reader, deltaTypes, mapped}).fieldsOf(schema.Fields); err != nil {
		return err
	}
	for _, live := range slices.SortedFunc(maps.Values(state.files), func(a, b liveFile) int { return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.Path, b.Path)) }) {
		if err := t.addDeltaFile(live.deltaFile, state.PartitionColumns); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) addDeltaFile(added *deltaFile, partitions []string) (err error) {
	if added.DeletionVector != nil {
		return diag.Errorf(diag.DataError, "the table has rows that the feature deletionVectors marks as deleted, which Tenon does not read").In(t.root).
			Hintf("have Spark rewrite those files, with REORG TABLE … APPLY (PURGE)")
	}
	var counts struct{ NumRecords int64 }
	_ = json.Unmarshal([]byte(added.Stats), &counts) // a file need have none
	f := &File{Path: added.key().path, Size: added.Size, Rows: counts.NumRecords, constants: map[int]*string{}, extent: deltaStatistics(added.Stats).extent}
	if !storage.IsURL(added.Path) && !strings.HasPrefix(added.Path, "/") {
		f.Path = t.root + "/" + f.Path
	} else if f.Path, err = t.locate(f.Path); err != nil {
		return err
	}
	for i, c := range t.fields {
		if !slices.Contains(partitions, c.Name) {
			continue
		} else if f.constants[i] = added.PartitionValues[c.names[0]]; f.constants[i] != nil && *f.constants[i] == "" {
			f.constants[i] = nil
		} else if f.constants[i] != nil && c.Type.Kind == column.Binary {
			return t.lacks("folders named by the binary column %q", c.Name)
		}
	}
	t.Files = append(t.Files, f)
	return nil
}

// deltaStatistics is a file's, as JSON.
type deltaStatistics string

// extent allows for writers that cut text short, and times to the millisecond. It leaves out decimals, which some pass through floats.
func (s deltaStatistics) extent(f *field) (least, greatest *column.Vector) {
	var given struct{ MinValues, MaxValues map[string]json.RawMessage }
	kind := f.Type.Kind
	if !kind.IsInteger() && !kind.IsDateTime() && kind != column.String || json.Unmarshal([]byte(s), &given) != nil {
		return nil, nil
	}
	if text := textOf(given.MinValues[f.names[0]]); text != nil {
		least, _ = valueOf(*text, f.Type)
	}
	if text := textOf(given.MaxValues[f.names[0]]); text != nil && kind == column.String {
		greatest = column.TextVector([]string{strings.TrimRight(*text, "\ufffd\x7f") + "\xff"})
	} else if text != nil {
		if greatest, _ = valueOf(*text, f.Type); greatest != nil && kind == column.Timestamp {
			column.Values[int64](greatest)[0] += 1000
		}
	}
	return least, greatest
}
