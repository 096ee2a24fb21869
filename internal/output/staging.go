package output

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Staging is an output whose files the tasks of a cluster write. Discard must follow, before that of the set.
type Staging struct {
	spec    *spec.Output
	storage *storage.Staging
}

// Stage starts an output as a folder, under the rules of any other folder. The inputs must have been opened.
func (s *Set) Stage(ctx context.Context, output *spec.Output) (_ *Staging, err error) {
	if _, sheet := sheetOf(output); sheet != "" || isTable(output) || output.Options.Append {
		return nil, diag.Errorf(diag.UsageError, "a cluster writes only new folders of files").In(storage.Shown(output.Path)).Hintf("write Parquet, and convert that")
	}
	var whole *storage.Output
	prefix, suffix := partPrefix, ""
	if naming := output.Naming; naming != nil {
		prefix, suffix = naming.Prefix, naming.Suffix
	} else if whole, err = s.places.CreateFolder(ctx, output.Path, output.Options.Overwrite && !output.Options.NoOverwrite, s.inputs.Sources()); err != nil {
		return nil, err
	}
	var staging *storage.Staging
	if err = (&Output{spec: output, file: whole}).checkApart(s.outputs); err == nil {
		staging, err = s.places.Stage(ctx, output.Path, whole, func(name string) bool {
			return strings.HasPrefix(name, prefix) && strings.Contains(name, suffix)
		})
	}
	if err != nil {
		if whole != nil {
			whole.Discard()
		}
		return nil, err
	}
	return &Staging{output, staging}, nil
}

// Place is that of each spec.Attempt.
func (s *Staging) Place() string { return s.storage.Place }

// Discard deletes what has not been published.
func (s *Staging) Discard() { s.storage.Discard() }

// Publish takes the files of one attempt of each task, and returns the paths of those that it makes appear. Of files without
// rows it keeps those that a local run would write: one for each part that was asked for, or else one if there are no others.
// With no files at all it makes no folder.
func (s *Staging) Publish(ctx context.Context, files []spec.StagedFile) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var kept []spec.StagedFile
	names := map[string]bool{}
	for _, file := range files {
		if !file.Empty && names[file.Name] {
			return nil, diag.Errorf(diag.InternalError, "internal error: two tasks wrote %s", file.Name).In(s.spec.Path)
		} else if !file.Empty {
			kept, names[file.Name] = append(kept, file), true
		}
	}
	everyPart := s.spec.Parts != nil && len(s.spec.Options.PartitionBy) == 0
	for _, file := range files {
		if len(kept) == 0 || everyPart && !names[file.Name] {
			kept, names[file.Name] = append(kept, file), true
		}
	}
	slices.SortStableFunc(kept, func(a, b spec.StagedFile) int { return strings.Compare(a.Name, b.Name) })
	return s.storage.Publish(ctx, kept)
}

const partPrefix = "part-"

// fileOf returns the name of a file within an output that is a folder.
func (o *Output) fileOf(name partName) string {
	extension := path.Ext(o.spec.Path) // of a file that the caller writes
	if o.format.Extensions != nil {
		extension = o.format.Extensions[0]
	}
	if o.spec.Attempt != nil && o.spec.Parts == nil {
		name.part = o.spec.Attempt.Task
	}
	return fmt.Sprintf("%s%s%05d%s", name.path, partPrefix, o.firstPart+name.part, extension)
}

// createInFolder starts a file that is committed by itself, though it lies in the output's folder. So many came before it.
func (o *Output) createInFolder(ctx context.Context, name partName, earlier int) (*storage.Output, error) {
	if o.spec.Naming != nil {
		return o.createNamed(ctx, name.path, earlier)
	} else if o.spec.Attempt == nil {
		return o.set.places.CreateWithin(ctx, o.spec.Path, strings.TrimSuffix(o.spec.Path, "/")+"/"+o.fileOf(name))
	}
	return o.set.places.CreateStaged(ctx, o.spec.Attempt.Place, o.spec.Path, o.fileOf(name), true)
}

// handOver takes the place of committing an attempt's files.
func (o *Output) handOver() error {
	for _, file := range o.files() {
		staged, err := file.HandOver(o.spec.Path)
		if err != nil {
			return err
		}
		staged.Empty = staged.Empty || slices.Contains(o.rowless, file)
		o.spec.Attempt.Files = append(o.spec.Attempt.Files, staged)
	}
	return nil
}
