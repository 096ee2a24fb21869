package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

const testPath = "test.avro"

var usual = spec.Settings{Threads: 1, BatchRows: column.BatchRows, MorselBytes: 64 << 10}

// withEnv checks that use gives back all the memory that it took.
func withEnv(t testing.TB, settings spec.Settings, use func(format.Env)) {
	t.Helper()
	budget := memory.NewBudget(32 << 20)
	pool := memory.NewPool(budget)
	defer pool.Close()
	use(format.Env{Pool: pool, Settings: settings})
	if pool.AssertIdle(); budget.Used() != 0 {
		t.Fatalf("%d bytes are still charged", budget.Used())
	}
}

func write(t testing.TB, schema column.Schema, options spec.Write, batches ...*column.Batch) (_ []byte, err error) {
	t.Helper()
	if err := checkWrite(schema, options); err != nil {
		return nil, err
	}
	var file bytes.Buffer
	withEnv(t, usual, func(env format.Env) {
		w, part := create(env, &file, schema, nil, options), new(format.Part)
		if err = w.Encoder().Encode(part, batches...); err == nil {
			err = errors.Join(w.Write(part), w.Close())
		}
		env.Pool.Put(part.Bytes)
	})
	return file.Bytes(), err
}

// scan reads a file as a stream. Nil stands for every column.
func scan(t testing.TB, file []byte, settings spec.Settings, columns []int, push func(*column.Batch) error) (schema column.Schema, err error) {
	t.Helper()
	in, err := storage.Stream(testPath, bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	withEnv(t, settings, func(env format.Env) {
		var table format.Table
		if table, err = open(t.Context(), env, in, spec.Read{}); err != nil {
			return
		}
		if schema = table.Schema(); columns == nil {
			columns = schema.Positions()
		}
		var source format.Source
		if source, err = table.Scan(format.Request{Columns: columns}); err != nil {
			return
		}
		reader := source.Reader()
		defer reader.Close()
		for more := true; more && err == nil; {
			if more, err = reader.Claim(t.Context()); more {
				err = reader.Read(push)
			}
		}
	})
	return schema, err
}

// read returns each row's cells as JSON.
func read(t testing.TB, file []byte, settings spec.Settings, columns []int) (schema column.Schema, rows []string, err error) {
	t.Helper()
	schema, err = scan(t, file, settings, columns, func(batch *column.Batch) error {
		if batch.Len == 0 || batch.Len > settings.BatchRows || batch.Locate(0).Row != int64(len(rows)+1) {
			t.Fatalf("a batch of %d rows is at %v, after %d rows", batch.Len, batch.Locate(0), len(rows))
		}
		rows = append(rows, show(batch.Columns, batch.Len)...)
		return nil
	})
	return schema, rows, err
}

func show(vectors []*column.Vector, n int) (rows []string) {
	for row := range n {
		cells := make([]string, len(vectors))
		for i, v := range vectors {
			cells[i] = string(column.AppendJSON(nil, v, row))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

// container returns a file of one block that is not compressed. Each int of values is a varint, and each string is as it is.
func container(schema string, rows int64, values ...any) []byte {
	var body []byte
	for _, value := range values {
		if text, ok := value.(string); ok {
			body = append(body, text...)
		} else {
			body = binary.AppendVarint(body, int64(value.(int)))
		}
	}
	sync := [syncSize]byte([]byte("0123456789abcdef"))
	file := appendHeader(nil, map[string]string{schemaKey: schema}, sync)
	return append(appendBytes(binary.AppendVarint(file, rows), body), sync[:]...)
}

// everyType returns a column of each type, and rows of arbitrary values.
func everyType(t testing.TB, rows int) (schema column.Schema, batch *column.Batch) {
	flat := []column.Field{{Name: "nothing", Type: column.Of(column.Null)}, {Name: "fixed", Type: column.Type{Kind: column.Binary, Size: 14}}}
	add := func(fields []column.Field, names string) []column.Field {
		for name := range strings.FieldsSeq(names) {
			parsed, err := column.ParseType(name)
			if err != nil {
				t.Fatal(err)
			}
			fields = append(fields, column.Field{Name: strings.NewReplacer("(", "_", ")", "", ",", "_", ":", "_").Replace(name), Type: parsed})
		}
		return fields
	}
	flat = add(flat, `bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 decimal(5,2) decimal(38,4) date uuid text binary
		time(ms) time(us) time(ns) time(ms,utc) timestamp(ms) timestamp(us,utc) timestamp(ns) timestamp(ns,utc) duration(ms) duration(ns)`)
	schema = add(append(flat, column.Field{Name: "all", Type: column.ListOf(column.StructOf(flat...))}),
		"list(list(int8)) map(text,list(text)) map(uint8,struct(a:text)) struct(a:struct(b:bool))")
	random := rand.New(rand.NewPCG(1, 2))
	batch = &column.Batch{Len: rows}
	for _, field := range schema {
		a := column.NewAppender(field.Type)
		for range rows {
			appendArbitrary(a, random, true)
		}
		batch.Columns = append(batch.Columns, a.Finish())
	}
	return schema, batch
}

func appendArbitrary(a *column.Appender, random *rand.Rand, nullable bool) {
	t, word := *a.Type(), int64(random.Uint64())>>(random.IntN(9)*7)
	switch {
	case t.Kind == column.Null || nullable && random.IntN(4) == 0:
		a.Null()
	case t.Kind == column.Struct:
		for i, member := range t.Fields {
			appendArbitrary(a.Child(i), random, member.Name != "key")
		}
		a.Close()
	case t.Kind.IsNested():
		for range random.IntN(3) {
			appendArbitrary(a.Child(0), random, t.Kind == column.List)
		}
		a.Close()
	case t.Size > 0:
		a.Bytes(bytes.Repeat([]byte{byte(word)}, int(t.Size)))
	case t.Kind.HasViews():
		a.Bytes([]byte(strings.Repeat("abcdefg", 12)[:random.IntN(84)>>random.IntN(3)]))
	case t.Kind == column.Bool:
		a.Word(uint64(word & 1))
	case t.Kind == column.Time:
		a.Word(uint64(word) % uint64(column.SecondsPerDay*t.Unit.PerSecond()))
	case t.Precision == 5:
		a.Fixed(column.AsBytes([]column.Int128{column.Int128Of(word % 100_000)}))
	case t.Kind.Width() == 16:
		a.Fixed(column.AsBytes([]column.Int128{{Lo: random.Uint64(), Hi: word >> 8}}))
	default:
		a.Word(uint64(word))
	}
}
