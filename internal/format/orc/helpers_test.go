package orc

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

func newEnv(batchRows int) format.Env {
	return format.Env{
		Pool: memory.NewPool(memory.NewBudget(64 << 20)), Store: &storage.Store{FS: storage.OS{}},
		Settings: spec.Settings{BatchRows: batchRows, RowGroupRows: 100},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// everyType has a column of each type, named after it.
func everyType(t testing.TB) column.Schema {
	schema := column.Schema{{Name: "null", Type: column.Of(column.Null)}, {Name: "fixed", Type: column.Type{Kind: column.Binary, Size: 14}}}
	for name := range strings.FieldsSeq(`bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 decimal(38,4) date
		time(ms) timestamp(ms) timestamp(us,utc) timestamp(ns) duration(ns) uuid text binary
		list(list(uint8)) struct(a:struct(b:text,c:bool),d:list(text)) map(text,struct(e:uuid))`) {
		parsed, err := column.ParseType(name)
		must(t, err)
		schema = append(schema, column.Field{Name: name, Type: parsed})
	}
	return schema
}

func appendRandom(a *column.Appender, r *rand.Rand) {
	word := uint64(int64(r.Uint64()) >> r.IntN(64))
	switch t := a.Type(); {
	case t.Kind == column.Null || r.IntN(5) == 0:
		a.Null()
	case t.Kind == column.Struct:
		for i := range t.Fields {
			appendRandom(a.Child(i), r)
		}
		a.Close()
	case t.Kind.IsNested():
		for range r.IntN(4) {
			if entries := a.Child(0); t.Kind == column.Map {
				entries.Child(0).Bytes([]byte("key"))
				appendRandom(entries.Child(1), r)
				entries.Close()
			} else {
				appendRandom(entries, r)
			}
		}
		a.Close()
	case t.Size > 0:
		a.Bytes(bytes.Repeat([]byte{byte(word)}, int(t.Size)))
	case t.Kind.HasViews():
		a.Bytes(bytes.Repeat([]byte("é"), r.IntN(10)))
	case t.Kind.Width() == 16:
		a.Fixed(column.AsBytes([]uint64{r.Uint64(), uint64(int64(word) >> 2)}))
	case t.Kind == column.Bool:
		a.Word(word & 1)
	default:
		a.Word(word)
	}
}

func randomBatch(schema column.Schema, rows int) *column.Batch {
	batch, r := &column.Batch{Len: rows}, rand.New(rand.NewPCG(1, uint64(rows)))
	for _, field := range schema {
		a := column.NewAppender(field.Type)
		for range rows {
			appendRandom(a, r)
		}
		batch.Columns = append(batch.Columns, a.Finish())
	}
	return batch
}

// write returns a file with a stripe for each run of batches.
func write(t testing.TB, schema column.Schema, compression string, stripes ...[]*column.Batch) []byte {
	var out bytes.Buffer
	env := newEnv(0)
	defer env.Pool.Close()
	w := create(env, &out, schema, nil, spec.Write{Compression: compression})
	encoder := w.Encoder()
	for _, batches := range stripes {
		var part format.Part
		must(t, encoder.Encode(&part, batches...))
		must(t, w.Write(&part))
		env.Pool.Put(part.Bytes)
	}
	encoder.Close()
	must(t, w.Close())
	env.Pool.AssertIdle()
	return out.Bytes()
}

func appendRows(rows []string, batch *column.Batch) []string {
	for i := range batch.Len {
		var cells [][]byte
		for _, v := range batch.Columns {
			cells = append(cells, column.AppendJSON(nil, v, i))
		}
		rows = append(rows, string(bytes.Join(cells, []byte(" "))))
	}
	return rows
}

var errEnough = errors.New("more rows than any test has")

// read returns the rows as text. Two readers take morsels in turn, so that each has to pass over the other's.
func read(t testing.TB, file []byte, batchRows int, request format.Request) (schema column.Schema, rows []string, err error) {
	env := newEnv(batchRows)
	defer env.Pool.Close()
	in, err := storage.Stream("in.orc", bytes.NewReader(file))
	must(t, err)
	defer in.Close()
	table, err := open(t.Context(), env, in, spec.Read{})
	if err != nil {
		return nil, nil, err
	}
	if request.Columns == nil {
		request.Columns = table.Schema().Positions()
	}
	source, err := table.Scan(request)
	if err != nil {
		return nil, nil, err
	}
	readers := []format.Reader{source.Reader(), source.Reader()}
	for i := 0; err == nil; i++ {
		if claimed, _ := readers[i%2].Claim(t.Context()); !claimed {
			break
		}
		err = readers[i%2].Read(func(batch *column.Batch) error {
			if rows = appendRows(rows, batch); len(rows) > 10_000 {
				return errEnough
			}
			return nil
		})
	}
	readers[0].Close()
	readers[1].Close()
	env.Pool.AssertIdle()
	return table.Schema(), rows, err
}

// handMade returns an uncompressed file of two rows, whose last column has the given streams, in runs of version 2.
// Its footer may have more fields.
func handMade(types []message, zone string, streams map[uint64][]byte, more ...message) []byte {
	const rows = 2
	file := []byte(magic)
	layout := message{}.bytes(stripeFooterZone, []byte(zone))
	for kind, data := range streams {
		file = append(file, data...)
		layout = layout.bytes(stripeFooterStream,
			message{}.uint(streamKindField, kind).uint(streamColumn, uint64(len(types)-1)).uint(streamLength, uint64(len(data))))
	}
	footer := slices.Concat(more...).uint(footerRows, rows)
	for _, t := range types {
		layout, footer = layout.bytes(stripeFooterEncoding, message{}.uint(encodingKind, usesVersion2)), footer.bytes(footerType, t)
	}
	footer = footer.bytes(footerStripe, message{}.uint(stripeOffset, uint64(len(magic))).uint(stripeDataLength, uint64(len(file)-len(magic))).
		uint(stripeFooterLength, uint64(len(layout))).uint(stripeRows, rows))
	postscript := message{}.uint(postscriptFooterLength, uint64(len(footer)))
	return bytes.Join([][]byte{file, layout, footer, postscript, {byte(len(postscript))}}, nil)
}

func ofKind(kind typeKind) message { return message{}.uint(typeKindField, uint64(kind)) }

func runs(signed bool, values ...int64) []byte {
	return (&runEncoder{signed: signed}).append(nil, values)
}
