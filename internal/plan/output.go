package plan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Output is a file that a plan writes and commits.
type Output struct {
	plan *Plan
	spec *spec.Output
	file *storage.Output // nil if it is files that are added to a folder
	done bool
	// isResult says that it gets the query's own rows. Only such an output may replace an input.
	isResult bool

	added   []*storage.Output
	rowless []*storage.Output
	paths   []string // of the files that it has written

	format  format.Format
	schema  column.Schema
	order   []key.SortKey
	decided column.Schema // nil while text columns still need types
	typing  *write.Typing
	write   *write.Writer
	sink    exec.Sink
	folder  *folder // if it is one
	cells   bool    // it gets batches of format.CellSchema
}

// AddFile adds an output that the caller writes itself.
func (p *Plan) AddFile(ctx context.Context, output *spec.Output) (io.Writer, error) {
	out := &Output{plan: p, spec: output, done: true}
	if err := p.add(ctx, out); err != nil {
		return nil, err
	}
	return out.file, nil
}

// AddOutput adds an output of some or all of a node's rows.
func (p *Plan) AddOutput(ctx context.Context, output *spec.Output, rows Node) (*Output, error) {
	out, err := p.newOutput(output, rows)
	if err != nil {
		return nil, err
	}
	return out, p.add(ctx, out)
}

// newOutput checks that an output can take the rows, and starts no file.
func (p *Plan) newOutput(output *spec.Output, rows Node) (*Output, error) {
	schema, order := rows.Schema(), traitsOf(rows).order
	f, err := outputFormat(output)
	if err != nil {
		return nil, err
	}
	if len(schema) == 0 && !isCells(rows) {
		return nil, spec.Errorf(spec.UsageError, "the rows have no columns to write").In(output.Path)
	}
	if output.Options.RowGroupRows < 0 {
		return nil, spec.Errorf(spec.UsageError, "--row-group-rows cannot be negative")
	}
	if compression := output.Options.Compression; output.Terminal && (!f.Text || compression != "" && compression != "none") {
		return nil, spec.Errorf(spec.UsageError, "the output is not text, so it would garble the terminal").Hintf("pass -o FILE, or send it to a pipe")
	}
	var parts *folder
	if isFolder(output) {
		if parts, err = p.bindFolder(output, rows, f.Typed); err != nil {
			return nil, err
		}
		schema, order = schema.Select(parts.written), parts.within(order)
	}
	if err := cmp.Or(f.Check(schema, output.Options), p.checkHeader(f, schema, output.Options)); err != nil {
		return nil, blameColumns(err, rows)
	}
	out := &Output{plan: p, spec: output, format: f, schema: schema, order: order, folder: parts}
	out.isResult = len(p.steps) == 1 && rows == Node(p.steps[0])
	if !f.Typed || !hasText(schema) {
		out.decided = schema
	}
	out.cells = isCells(rows)
	return out, nil
}

// isCells reports whether a node gives batches of format.CellSchema.
func isCells(rows Node) bool {
	transposed, ok := rows.(*step).Node.(*transposeNode)
	return ok && transposed.schema == nil
}

// blameColumns makes a format's refusal of some columns say whose they are.
func blameColumns(err error, rows Node) error {
	if refusal, ok := errors.AsType[*spec.Error](err); ok && refusal.Kind == spec.DataError && refusal.Place.Path == "" {
		if refusal.Place.Path = rows.Name(); refusal.Hint != "" && mayBeTitle(rows.Schema()) {
			refusal.Hint += "; if the file begins with a title, or its header has two rows, pass --skip-lines"
		}
	}
	return err
}

func hasText(schema column.Schema) bool {
	return slices.ContainsFunc(schema, func(field column.Field) bool { return field.Type.Kind == column.Text })
}

func (p *Plan) add(ctx context.Context, out *Output) error {
	if err := out.create(ctx); err != nil {
		return err
	}
	earlier := p.outputs
	p.outputs = append(p.outputs, out)
	return out.checkApart(earlier)
}

func (o *Output) checkApart(others []*Output) error {
	for _, other := range others {
		if other.file != nil && o.file != nil && other.file.Overlaps(o.file) {
			return spec.Errorf(spec.UsageError, "two outputs would be written to this one place: %q is the other", other.spec.Path).In(o.spec.Path)
		}
	}
	return nil
}

func (o *Output) create(ctx context.Context) error {
	if o.spec.Writer != nil {
		o.file = storage.To(ctx, o.spec.Path, o.spec.Writer)
		return nil
	}
	var file *storage.Output
	var err error
	if places, adds := o.plan.places, o.spec.Naming != nil || o.spec.Attempt != nil; adds && o.folder != nil {
		return nil
	} else if adds {
		file, err = o.createInFolder(ctx, partName{}, 0)
	} else if o.folder != nil {
		file, err = places.CreateFolder(ctx, o.spec.Path, o.spec.Options.Overwrite && !o.spec.Options.NoOverwrite, o.plan.sources())
	} else {
		file, err = places.Create(ctx, o.spec.Path, !o.spec.Options.NoOverwrite)
	}
	if err == nil {
		o.file = file
	}
	return err
}

// files returns what is to be committed.
func (o *Output) files() []*storage.Output {
	if o.file == nil {
		return o.added
	}
	return []*storage.Output{o.file}
}

// Paths returns those of the files that the output has written. A stream is none.
func (o *Output) Paths() []string {
	if o.folder != nil || o.file.IsStream() {
		return o.paths
	}
	return []string{o.file.Path}
}

// checkSparesInputs refuses a side output that would replace an input. One may be added before all those are known.
func (o *Output) checkSparesInputs() error {
	if o.isResult {
		return o.checkSparesWorkbooks()
	}
	if o.file == nil || !slices.ContainsFunc(o.plan.sources(), o.file.Replaces) {
		return nil
	}
	return spec.Errorf(spec.UsageError, "this is an input, which only a verb's rows may replace").In(o.file.Path).Hintf("give this output a name of its own")
}

// CheckSparesInputs refuses an output that may not replace the input that it names. Execute does so too.
func (p *Plan) CheckSparesInputs() error {
	for _, out := range p.outputs {
		if err := out.checkSparesInputs(); err != nil {
			return err
		}
	}
	return nil
}

// sources returns each file or stream that the plan reads.
func (p *Plan) sources() (sources []*spec.Scan) {
	for _, scan := range p.scans {
		if sources = append(sources, scan.spec); scan.files != nil {
			for _, f := range scan.files.files {
				sources = append(sources, &spec.Scan{Path: f.Path})
			}
		}
	}
	return sources
}
