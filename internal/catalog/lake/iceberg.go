package lake

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
)

type icebergMetadata struct {
	Version       int `json:"format-version"`
	Location      string
	Schema        *logType
	Schemas       []logType
	CurrentSchema int              `json:"current-schema-id"`
	Spec          []partitionField `json:"partition-spec"`
	Specs         []struct {
		ID     int `json:"spec-id"`
		Fields []partitionField
	} `json:"partition-specs"`
	Current        *int64 `json:"current-snapshot-id"`
	Snapshots      []snapshot
	Properties     map[string]string
	EncryptionKeys []json.RawMessage `json:"encryption-keys"`
}

type partitionField struct {
	Transform string
	Source    int32 `json:"source-id"`
}

type snapshot struct {
	ID       int64  `json:"snapshot-id"`
	Sequence int64  `json:"sequence-number"`
	List     string `json:"manifest-list"`
	Schema   *int   `json:"schema-id"`
}

type manifest struct {
	Path     string `json:"manifest_path"`
	Spec     int    `json:"partition_spec_id"`
	Sequence int64  `json:"sequence_number"`
}

// entry is a row of a manifest.
type entry struct {
	Status   int
	Sequence *int64 `json:"sequence_number"`
	File     struct {
		Content     int
		Path        string `json:"file_path"`
		Format      string `json:"file_format"`
		Partition   json.RawMessage
		Rows        int64   `json:"record_count"`
		Size        int64   `json:"file_size_in_bytes"`
		Lower       bounds  `json:"lower_bounds"`
		Upper       bounds  `json:"upper_bounds"`
		Key         []byte  `json:"key_metadata"`
		EqualityIDs []int32 `json:"equality_ids"`
		Referenced  string  `json:"referenced_data_file"`
		Offset      int64   `json:"content_offset"`
		Length      int64   `json:"content_size_in_bytes"`
	} `json:"data_file"`

	spec int
}

const (
	deletedStatus   = 2
	positionDeletes = 1
	equalityDeletes = 2
)

type bounds []struct {
	Key   int32
	Value []byte
}

var metadataName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v?(\d+)(-.*|\.gz)?\.metadata\.json$`) })

// latestMetadata returns "" if the folder has none. Only a catalog knows which of two with one number was committed.
func (t *Table) latestMetadata() (string, error) {
	names, err := t.places.Names(t.ctx, t.root+"/metadata")
	var latest []string
	highest := -1
	for _, name := range names {
		if found := metadataName().FindStringSubmatch(name); found != nil {
			if number, _ := strconv.Atoi(found[1]); number > highest {
				latest, highest = []string{name}, number
			} else if number == highest {
				latest = append(latest, name)
			}
		}
	}
	if len(latest) > 1 {
		return "", diag.Errorf(diag.DataError, "the table's latest state may be any of %s", diag.List(latest)).In(t.root).Hintf("name the metadata file that its catalog gives")
	} else if latest == nil {
		return "", err
	}
	return t.root + "/metadata/" + latest[0], nil
}

func (t *Table) readMetadata(path string) (*icebergMetadata, error) {
	content, err := t.readRange(path, 0, -1)
	if err != nil {
		return nil, err
	}
	var text io.Reader = bytes.NewReader(content)
	if strings.HasSuffix(path, ".gz.metadata.json") {
		text, err = gzip.NewReader(text)
	}
	m := new(icebergMetadata)
	if err == nil {
		err = json.NewDecoder(text).Decode(m)
	}
	switch {
	case err != nil:
		return nil, t.damaged(path, err)
	case m.Version < 1 || m.Version > 3:
		return nil, t.lacks("version %d of the format", m.Version)
	case len(m.EncryptionKeys) > 0:
		return nil, t.lacks("encryption")
	}
	return m, nil
}

// choose returns the snapshot that has a version as its ID or its number, or the current one, which may be nil, for -1.
func (m *icebergMetadata) choose(version int64) (_ *snapshot, known []string) {
	for i, s := range m.Snapshots {
		number := cmp.Or(s.Sequence, s.ID) // format 1 has no numbers
		if version < 0 && m.Current != nil && s.ID == *m.Current || version >= 0 && (version == s.ID || version == number) {
			return &m.Snapshots[i], nil
		}
		known = append(known, strconv.FormatInt(number, 10))
	}
	return nil, known
}

func (t *Table) readIceberg(path string, version int64) error {
	m, err := t.readMetadata(path)
	if err != nil {
		return err
	}
	chosen, known := m.choose(version)
	if t.Pinned, t.byIDs = path, true; version >= 0 && chosen == nil {
		return diag.Errorf(diag.UsageError, "there is no version %d; the snapshots' numbers are %s", version, cmp.Or(diag.List(known), "none")).In(t.root)
	} else if version >= 0 {
		t.Pinned, m.CurrentSchema = fmt.Sprintf("%s#version=%d", path, version), *cmp.Or(chosen.Schema, &m.CurrentSchema)
	} else if chosen == nil && m.Current != nil && *m.Current != -1 {
		return t.damaged(path, "it lacks its current snapshot")
	}
	if at := slices.IndexFunc(m.Schemas, func(s logType) bool { return s.SchemaID == m.CurrentSchema }); at >= 0 {
		m.Schema = &m.Schemas[at]
	}
	if m.Schema == nil || m.Schema.Fields == nil {
		return t.damaged(path, "it gives no columns")
	} else if t.fields, err = (describer{reader: t.reader, types: icebergTypes}).fieldsOf(m.Schema.Fields); err != nil || chosen == nil {
		return err
	} else if chosen.List == "" {
		return t.lacks("a snapshot without a list of manifests")
	}
	var mapping []mappedName
	if text := m.Properties["schema.name-mapping.default"]; text != "" && json.Unmarshal([]byte(text), &mapping) != nil {
		return t.damaged(path, "its mapping of names is malformed")
	}
	mapNames(t.fields, mapping)
	entries, err := t.readEntries(m, chosen.List)
	if err != nil {
		return err
	}
	return t.addEntries(m, entries)
}

// mappedName gives a field's names in files that were added without numbers.
type mappedName struct {
	ID     int32 `json:"field-id"`
	Names  []string
	Fields []mappedName
}

func mapNames(fields []field, mapping []mappedName) {
	for i := range fields {
		f := &fields[i]
		var names []string
		for rest := slices.Clone(mapping); len(rest) > 0; rest = append(rest[1:], rest[0].Fields...) {
			if rest[0].ID == f.id {
				names = rest[0].Names
			}
		}
		f.names = names
		mapNames(f.fields, mapping)
	}
}

// moved returns the path of a file, which is below the table's folder if it was when it was written, though that be a copy.
func (t *Table) moved(m *icebergMetadata, uri string) (string, error) {
	plain := func(uri string) string { return strings.Trim(uri[strings.IndexByte(uri, ':')+1:], "/") }
	if below, ok := strings.CutPrefix(plain(uri), plain(m.Location)+"/"); ok {
		return t.root + "/" + below, nil
	}
	return t.locate(uri)
}

// readEntries returns those that are live, the oldest first.
func (t *Table) readEntries(m *icebergMetadata, list string) (entries []*entry, err error) {
	if list, err = t.moved(m, list); err != nil {
		return nil, err
	}
	var manifests []*manifest
	err = readRows(t.reader, list, []string{"manifest_path", "partition_spec_id", "sequence_number"}, func(listed *manifest) (err error) {
		manifests = append(manifests, listed)
		listed.Path, err = t.moved(m, listed.Path)
		return err
	})
	for _, listed := range slices.Backward(manifests) {
		if err == nil {
			err = readRows(t.reader, listed.Path, nil, func(e *entry) error {
				if e.Sequence, e.spec = cmp.Or(e.Sequence, &listed.Sequence), listed.Spec; e.Status != deletedStatus {
					entries = append(entries, e)
				}
				return nil
			})
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(*a.Sequence, *b.Sequence) })
	return entries, err
}

func (m *icebergMetadata) specOf(id int) []partitionField {
	for _, s := range m.Specs {
		if s.ID == id {
			return s.Fields
		}
	}
	return m.Spec
}

// scope is what a delete may apply to: one data file, the files of a partition, or all.
type scope struct {
	path, partition string
	spec            int
}

func (t *Table) addEntries(m *icebergMetadata, entries []*entry) error {
	deletes := map[scope][]*deleteFile{}
	for _, e := range entries {
		own := scope{partition: string(e.File.Partition), spec: e.spec}
		switch kind := strings.ToLower(e.File.Format); {
		case len(e.File.Key) > 0:
			return t.lacks("encryption")
		case kind != "parquet" && (kind != "puffin" || e.File.Content != positionDeletes):
			return t.lacks("files of %s", e.File.Format)
		case e.File.Content == 0:
			continue
		case e.File.Referenced != "":
			own = scope{path: e.File.Referenced}
		case e.File.Content == equalityDeletes && !slices.ContainsFunc(m.specOf(e.spec), func(f partitionField) bool { return f.Transform != "void" }):
			own = scope{}
		}
		path, err := t.moved(m, e.File.Path)
		if err != nil {
			return err
		}
		deletes[own] = append(deletes[own], t.newDeleteFile(path, e))
	}
	for _, e := range entries {
		if e.File.Content != 0 {
			continue
		}
		path, err := t.moved(m, e.File.Path)
		if err != nil {
			return err
		}
		f := &File{Path: path, Size: e.File.Size, Rows: e.File.Rows, logged: e.File.Path, fallbacks: t.partitionValues(m.specOf(e.spec), e.File.Partition)}
		lower, upper := e.File.Lower, e.File.Upper
		f.extent = func(c *field) (least, greatest *column.Vector) { return lower.of(c), upper.of(c) }
		for _, d := range slices.Concat(deletes[scope{path: e.File.Path}], deletes[scope{partition: string(e.File.Partition), spec: e.spec}], deletes[scope{}]) {
			if d.sequence > *e.Sequence || d.sequence == *e.Sequence && d.columns == nil {
				f.deletes = append(f.deletes, d)
			}
		}
		t.Files = append(t.Files, f)
	}
	return nil
}

// partitionValues returns, by position, the columns that a partition gives as they are.
func (t *Table) partitionValues(spec []partitionField, partition json.RawMessage) map[int]*string {
	values, decoder := map[int]*string{}, json.NewDecoder(bytes.NewReader(partition))
	_, _ = decoder.Token() // it is an object that Tenon printed
	for _, part := range spec {
		var value json.RawMessage
		if _, err := decoder.Token(); err != nil || decoder.Decode(&value) != nil {
			break
		}
		if at := slices.IndexFunc(t.fields, func(f field) bool { return f.id == part.Source }); at >= 0 && part.Transform == "identity" {
			values[at] = textOf(value)
		}
	}
	return values
}

// of returns a column's bound, if it is a whole number, a time or text.
func (b bounds) of(f *field) *column.Vector {
	for _, bound := range b {
		var out column.Builder
		switch kind := f.Type.Kind; {
		case bound.Key != f.id:
			continue
		case kind == column.String:
			return column.TextVector([]string{string(bound.Value)})
		case !kind.IsInteger() && !kind.IsDateTime():
		case len(bound.Value) == 4 && kind != column.Timestamp:
			out.Start(f.Type, 1)
			out.SetInt(0, int64(int32(binary.LittleEndian.Uint32(bound.Value))))
			return out.Finish()
		case len(bound.Value) == 8 && kind.Width() == 8:
			out.Start(f.Type, 1)
			out.SetInt(0, int64(binary.LittleEndian.Uint64(bound.Value)))
			return out.Finish()
		}
	}
	return nil
}
