package parquet

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format/calendar"
	"github.com/tenon/tenon/internal/format/ipc"
)

// arrowSchemaKey is the entry in which Arrow's writers keep their own types. Only it tells a duration from an int64.
const arrowSchemaKey = "ARROW:schema"

// spark is what a file says of having been written by Spark.
type spark struct {
	wrote bool
	// These are nil unless it wrote in its old calendar.
	rebase, rebaseInt96 *calendar.Rebase
}

func (f *footer) spark() spark {
	entries := map[string]string{}
	for _, pair := range f.Metadata {
		if strings.HasPrefix(pair.Key, calendar.SparkKeys) {
			entries[pair.Key] = pair.Value
		}
	}
	if version := calendar.SparkKeys + "version"; len(entries) > 0 && entries[version] == "" && strings.HasPrefix(f.CreatedBy, "parquet-mr") {
		entries[version] = "2.4.0" // the last to give only its schema
	}
	return spark{len(entries) > 0, calendar.OfSpark(entries, false), calendar.OfSpark(entries, true)}
}

// readDurations returns what ipc.EmbeddedDurations does, if the file has Arrow's schema.
func readDurations(metadata []keyValue) (map[string][]int64, error) {
	at := slices.IndexFunc(metadata, func(pair keyValue) bool { return pair.Key == arrowSchemaKey })
	if at < 0 {
		return nil, nil
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(metadata[at].Value, "="))
	if err != nil {
		return nil, err
	}
	return ipc.EmbeddedDurations(message)
}

func checkMetadata(metadata map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key == arrowSchemaKey {
			return diag.Errorf(diag.UsageError, "the metadata key %s is kept for the types of the columns", key).Hintf("choose another key")
		}
		if !utf8.ValidString(key) || !utf8.ValidString(metadata[key]) {
			return diag.Errorf(diag.UsageError, "the metadata under %q is not UTF-8, which Parquet requires", key)
		}
	}
	return nil
}

// fileMetadata returns the given pairs in order, and Arrow's schema if the columns need it.
func fileMetadata(schema column.Schema, given map[string]string) (pairs []meta.KeyValue, _ error) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		pairs = append(pairs, meta.KeyValue{Key: key, Value: given[key]})
	}
	if !column.StructOf(schema...).Contains(func(kind column.Kind) bool { return kind == column.Duration }) {
		return pairs, nil
	}
	message, err := ipc.EmbeddedSchema(schema, given)
	return append(pairs, meta.KeyValue{Key: arrowSchemaKey, Value: base64.StdEncoding.EncodeToString(message)}), err
}
