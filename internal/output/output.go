package output

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/catalog"
	"github.com/tenon/tenon/internal/catalog/files"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/exec/write"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/kernel/key"
	"github.com/tenon/tenon/internal/kernel/reshape"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Output is a file that a run writes and commits.
type Output struct {
	set  *Set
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
	folder  *folder   // if it is one
	book    *workbook // if it is a sheet of one, whose file it shares
	// converts says that decided has the types of a table that is appended to, and firstPart is the number of the first file in a folder that is.
	converts  bool
	firstPart int
	cells     bool // it gets batches of format.CellSchema
}

// Check checks that an output can take the rows, and starts no file.
func (s *Set) Check(output *spec.Output, rows Rows) (*Output, error) {
	schema, order := rows.Schema(), rows.Order
	f, err := FormatOf(output)
	if err = cmp.Or(err, checkContainer(output)); err != nil {
		return nil, err
	}
	if len(schema) == 0 && !rows.Cells {
		return nil, diag.Errorf(diag.UsageError, "the rows have no columns to write").In(output.Path)
	}
	if output.Options.RowGroupRows < 0 {
		return nil, diag.Errorf(diag.UsageError, "%v cannot be negative", opt.RowGroupRows)
	}
	if compression := output.Options.Compression; output.Terminal && (!f.Text || compression != "" && compression != "none") {
		return nil, diag.Errorf(diag.UsageError, "the output is not text, so it would garble the terminal").Hintf("%v, or send it to a pipe", opt.Output.Pass("FILE"))
	}
	var parts *folder
	if IsFolder(output) {
		if parts, err = s.bindFolder(output, rows, f.Typed); err != nil {
			return nil, err
		}
		if output.Options.SafeNames {
			schema = withSafeNames(schema)
			parts.incoming = slices.Clone(parts.incoming)
			for _, position := range parts.by {
				parts.incoming[position].Name = schema[position].Name
			}
		}
		schema, order = schema.Select(parts.written), parts.within(order)
	}
	if output.Options.SafeNames && !rows.Cells {
		schema = withSafeNames(schema)
	}
	if err := cmp.Or(f.Check(schema, output.Options), s.checkHeader(f, schema, output.Options)); err != nil {
		return nil, blameColumns(err, rows)
	}
	out := &Output{set: s, spec: output, format: f, schema: schema, order: order, folder: parts, isResult: rows.IsResult, cells: rows.Cells}
	if !f.Typed || !hasText(schema) {
		out.decided = schema
	}
	return out, nil
}

// blameColumns makes a format's refusal of some columns say whose they are.
func blameColumns(err error, rows Rows) error {
	if refusal, ok := errors.AsType[*diag.Error](err); ok && refusal.Kind == diag.DataError && refusal.Place.Path == "" {
		if refusal.Place.Path = rows.Name(); refusal.Hint != "" && catalog.MayBeTitle(rows.Schema()) {
			refusal.Hint += diag.Textf("; if the file begins with a title, or its header has two rows, %v", opt.SkipLines.Pass())
		}
	}
	return err
}

// withSafeNames numbers a name from 2 if an earlier column has come to have it.
func withSafeNames(schema column.Schema) column.Schema {
	schema, taken := slices.Clone(schema), map[string]bool{}
	for i := range schema {
		safe := string(reshape.AppendSafeName(nil, []byte(schema[i].Name)))
		schema[i].Name = safe
		for n := 2; taken[strings.ToLower(schema[i].Name)]; n++ {
			schema[i].Name = safe + "_" + strconv.Itoa(n)
		}
		taken[strings.ToLower(schema[i].Name)] = true
	}
	return schema
}

func hasText(schema column.Schema) bool {
	return slices.ContainsFunc(schema, func(field column.Field) bool { return field.Type.Kind == column.Text })
}

func (o *Output) checkApart(others []*Output) error {
	for _, other := range others {
		if other.file != nil && o.file != nil && (o.book == nil || o.book != other.book) && other.file.Overlaps(o.file) {
			return diag.Errorf(diag.UsageError, "two outputs would be written to this one place: %q is the other", other.spec.Path).In(o.spec.Path)
		}
	}
	return nil
}

func (o *Output) create(ctx context.Context) error {
	if o.spec.Writer != nil {
		o.file = storage.To(ctx, o.spec.Path, o.spec.Writer)
		return nil
	} else if _, sheet := sheetOf(o.spec); o.done && (sheet != "" || isTable(o.spec)) {
		return diag.Errorf(diag.UsageError, "this output is no table, so it must be a file of its own").In(storage.Shown(o.spec.Path))
	}
	if isTable(o.spec) {
		return o.createTable(ctx)
	} else if book, sheet := sheetOf(o.spec); sheet != "" {
		return o.createSheet(ctx, book, sheet)
	} else if o.spec.Options.Append {
		return o.findFirstPart(ctx)
	}
	var file *storage.Output
	var err error
	if places, adds := o.set.places, o.spec.Naming != nil || o.spec.Attempt != nil; adds && o.folder != nil {
		return nil
	} else if adds {
		file, err = o.createInFolder(ctx, partName{}, 0)
	} else if o.folder != nil {
		if o.spec.Options.Overwrite {
			if err = places.CheckHasNoLog(ctx, o.spec.Path); err != nil {
				return err
			}
		}
		file, err = places.CreateFolder(ctx, o.spec.Path, o.spec.Options.Overwrite && !o.spec.Options.NoOverwrite, o.set.inputs.Sources())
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
	if o.file == nil || o.book != nil {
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
	if o.file == nil {
		return nil
	}
	if _, sheet := sheetOf(o.spec); o.isResult || sheet != "" {
		return cmp.Or(o.set.inputs.CheckSparesWorkbooks(o.file, sheet, o.isResult), o.set.inputs.CheckSparesContainers(o.file))
	}
	if !o.set.inputs.Reads(o.file) {
		return nil
	}
	return diag.Errorf(diag.UsageError, "this is an input, which only a verb's rows may replace").In(o.file.Path).Hintf("give this output a name of its own")
}

// checkHeader refuses to write a header that would be refused as UTF-16, unless an input is read with any bytes allowed.
func (s *Set) checkHeader(f format.Format, schema column.Schema, options spec.Write) error {
	at := slices.IndexFunc(schema, func(field column.Field) bool { return strings.Contains(field.Name, "\x00") })
	passesBytes := func(t *files.Table) bool { return t.Spec().Options.Encoding != "" || t.Spec().Options.Literal != nil }
	if at < 0 || f.Typed || options.NoHeader || slices.ContainsFunc(s.inputs.Tables(), passesBytes) {
		return nil
	}
	return diag.Errorf(diag.DataError, "the column name %q has a NUL, which the header of delimited text cannot hold", schema[at].Name).
		Hintf("rename the column, or write another format")
}

// Done reports whether the output needs no more rows.
func (o *Output) Done() bool { return o.done }
