package plan

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/hash"
	"github.com/tenon/tenon/internal/spec"
)

// maxParts keeps the files' names to five digits.
const maxParts = 100_000

// folder is the part of an Output that shares its rows among files. It sorts them by part, so that one file is open at a
// time, and every text column has its type before any is written.
type folder struct {
	keys []int
	sort *exec.Sort
	rows []atomic.Int64 // of each part
}

var partField = column.Field{Type: column.Of(column.Uint32)}

func (p *Plan) bindFolder(output *spec.Output, rows Node) (*folder, error) {
	switch parts := output.Parts; {
	case parts.Count < 1 || parts.Count > maxParts:
		return nil, spec.Errorf(spec.UsageError, "--parts must be from 1 to %s", spec.Thousands(maxParts))
	case output.Writer != nil:
		return nil, spec.Errorf(spec.UsageError, "partition writes a folder").Hintf("name it with -o")
	}
	keys, err := p.resolveAll(rows, output.Parts.By)
	return &folder{keys: keys, rows: make([]atomic.Int64, output.Parts.Count)}, err
}

func (o *Output) beginFolder() exec.Sink {
	env, f := o.plan.env, o.folder
	f.sort = exec.NewSort(env, append(slices.Clip(o.schema), partField), []exec.SortKey{{Position: len(o.schema)}})
	o.plan.releases = append(o.plan.releases, f.sort.Release)
	var sink exec.Sink = &exec.Transform{Next: f.sort, Start: func(push exec.Push) exec.Push {
		var b column.Builder
		return func(batch *column.Batch) error {
			parts := b.Start(partField.Type, batch.Len)
			f.assign(column.Values[int32](parts), batch)
			return push(&column.Batch{Len: batch.Len, Columns: append(batch.Columns[:len(o.schema):len(o.schema)], parts)})
		}
	}}
	if len(f.keys) == 0 {
		sink = exec.NewEnumerate(env, sink)
	}
	if o.decided != nil {
		return sink
	}
	o.typing = exec.NewTyping(env, o.schema, nil)
	return exec.Tee{o.typing, sink}
}

// assign sets each row's part: by its hash or, with no keys, by its number, which is its last column.
func (f *folder) assign(parts []int32, batch *column.Batch) {
	hash.Spark(parts, column.Pick(nil, batch.Columns, f.keys), hash.SparkSeed)
	for i, h := range parts {
		if len(f.keys) == 0 {
			h = int32(batch.Columns[len(batch.Columns)-1].Int(i) % int64(len(f.rows)))
		}
		parts[i] = int32(hash.Part(h, len(f.rows)))
		f.rows[parts[i]].Add(1)
	}
}

func (o *Output) endFolder(ctx context.Context) error {
	if o.decided == nil {
		o.decide()
	}
	for _, k := range o.folder.keys {
		if field := o.decided[k]; o.schema[k].Type.Kind == column.Text && !field.Type.Kind.HasViews() {
			o.plan.notef("%s: column %q is hashed as text, but written as %s (to hash it as that, pass --types %s)",
				o.spec.Path, field.Name, field.Type, spec.Quote(field.Name+":"+field.Type.String()))
		}
	}
	env := o.plan.env
	tape := exec.NewTape(env, o.schema)
	defer tape.Release()
	if err := o.folder.sort.Emit(ctx, exec.Pick(o.schema.Positions(), tape)); err != nil {
		return err
	}
	o.folder.sort.Release()
	tape.Seal()
	from := int64(0)
	for part := range o.folder.rows {
		to := from + o.folder.rows[part].Load()
		if err := o.writePart(ctx, fmt.Sprintf("part-%05d%s", part, o.format.Extensions[0]), tape.Source(from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (o *Output) writePart(ctx context.Context, name string, rows format.Source) error {
	file, err := o.file.Add(name)
	if err != nil {
		return err
	}
	defer file.Discard()
	write := o.newWrite(file)
	if err := exec.Run(ctx, o.plan.env, rows, &exec.Project{Source: o.schema, Schema: o.decided, From: o.decided.Positions(), Next: write}); err != nil {
		return err
	}
	if err := write.Finish(ctx, o.decided); err != nil {
		return err
	}
	return file.Seal()
}
