package engine_test

import (
	"context"
	"errors"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// testedDevice is where the property tests run. The tag cuda moves them.
var testedDevice = spec.CPU

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// drawSettings draws settings that put the edges of batches, morsels and row groups everywhere in a small table.
func drawSettings(t *rapid.T) spec.Settings {
	return spec.Settings{
		Device:         testedDevice,
		Threads:        rapid.IntRange(1, 4).Draw(t, "threads"),
		BatchRows:      rapid.SampledFrom([]int{1, 2, 3, 7, 64, 65, 0}).Draw(t, "batch"),
		MorselBytes:    rapid.SampledFrom([]int{1, 5, 17, 64, 200, 256 << 10}).Draw(t, "morsel"),
		RowGroupRows:   rapid.SampledFrom([]int{1, 4, 30, 0}).Draw(t, "group"),
		CollideHashes:  rapid.Bool().Draw(t, "collide"),
		NoOptimizer:    rapid.IntRange(0, 3).Draw(t, "optimizer") == 3,
		PreferReorder:  rapid.Bool().Draw(t, "reorder"),
		ForceSpills:    rapid.Bool().Draw(t, "spill"),
		NoDictionaries: rapid.Bool().Draw(t, "flat"),
	}
}

func scan(content string, options spec.Read) *spec.Scan {
	return &spec.Scan{Path: "in", Reader: strings.NewReader(content), Options: options}
}

// typed reads CSV with the first columns, whatever their names, declared to have the given types.
func typed(content string, types ...string) *spec.Scan {
	header, _, _ := strings.Cut(content, "\n")
	options := spec.Read{Delimiter: ',', KeepEmptyRows: true, Encoding: "utf-8"}
	for i, name := range strings.Split(header, ",") {
		if i < len(types) && types[i] != "" {
			options.Types = append(options.Types, spec.ColumnType{Column: name, Type: types[i]})
		}
	}
	return scan(content, options)
}

func tryEncode(settings spec.Settings, query spec.Query, options spec.Write) (string, spec.Report, error) {
	var out strings.Builder
	job := spec.Job{Query: query, Output: &spec.Output{Path: "out", Writer: &out, Options: options}}
	report, err := engine.New(settings, storage.OS{}).Run(context.Background(), job)
	return out.String(), report, err
}

func encode(t failer, settings spec.Settings, query spec.Query, options spec.Write) string {
	t.Helper()
	out, _, err := tryEncode(settings, query, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

func viaParquet(t failer, settings spec.Settings, query spec.Query) *spec.Scan {
	t.Helper()
	return scan(encode(t, settings, query, spec.Write{Format: "parquet"}), spec.Read{})
}

func equal[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got: %#v\nwant: %#v", what, got, want)
	}
}

func failure(t failer, err error, kind diag.ErrorKind) *diag.Error {
	t.Helper()
	e, ok := errors.AsType[*diag.Error](err)
	if !ok || e.Kind != kind {
		t.Fatalf("got error %v, want one of kind %s", err, kind)
	}
	return e
}
