package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// contents lists every file below the working folder, hidden ones too, with its text.
func contents(t *testing.T) string {
	var list []string
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.HasPrefix(path, ".tenon")) {
			text, _ := os.ReadFile(path)
			list = append(list, filepath.ToSlash(path)+":"+strings.ReplaceAll(string(text), "\n", "/"))
		}
		return err
	}))
	return strings.Join(list, " ")
}

// writeAsTasks has each task write its rows twice, and publishes the second attempts if it is asked to.
func writeAsTasks(t *testing.T, to spec.Output, publish bool, tasks ...string) (err error) {
	withPlan(t, spec.Settings{}, scan("a\n", spec.Read{}), func(p *engine.Execution) {
		var staging *output.Staging
		if staging, err = p.Outputs.Stage(t.Context(), &to); err != nil {
			return
		}
		defer staging.Discard()
		var winners []spec.StagedFile
		for task, rows := range tasks {
			part := to
			for _, attempt := range []string{rows + "lost,lost\n", rows} {
				part.Attempt = &spec.Attempt{Place: staging.Place(), Task: task}
				job := spec.Job{Query: scan("k,v\n"+attempt, spec.Read{}), Output: &part}
				if _, err = engine.New(spec.Settings{}, storage.OS{}).Run(t.Context(), job); err != nil {
					return
				}
			}
			winners = append(winners, part.Attempt.Files...)
		}
		if publish {
			_, err = staging.Publish(t.Context(), winners)
		}
	})
	return err
}

func TestOnlyWinnersArePublished(t *testing.T) {
	byKey := spec.Write{PartitionBy: []string{"k"}}
	for name, c := range map[string]struct {
		output spec.Output
		tasks  []string
		want   string
	}{
		"parts":        {spec.Output{}, []string{"a,1\n", "", "b,2\n"}, "out/part-00000.csv:k,v/a,1/ out/part-00002.csv:k,v/b,2/"},
		"no rows":      {spec.Output{}, []string{"", ""}, "out/part-00000.csv:k,v/"},
		"by key":       {spec.Output{Options: byKey}, []string{"a,1\nb,2\n", "", "a,3\n"}, "out/k=a/part-00000.csv:v/1/ out/k=a/part-00002.csv:v/3/ out/k=b/part-00000.csv:v/2/"},
		"no keys":      {spec.Output{Options: byKey}, []string{"", ""}, "out/k=__HIVE_DEFAULT_PARTITION__/part-00000.csv:v/"},
		"counted":      {spec.Output{Parts: &spec.Parts{Count: 2}}, []string{"", "a,1\n"}, "out/part-00000.csv:k,v/a,1/ out/part-00001.csv:k,v/"},
		"a pipeline's": {spec.Output{Naming: &spec.Naming{Prefix: "p", Extension: ".csv"}}, []string{"", "a,1\n"}, "out/p.00001.csv:k,v/a,1/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c.output.Path = "out"
			must(t, writeAsTasks(t, c.output, false, c.tasks...))
			equal(t, "after a failed job", contents(t), "")
			must(t, writeAsTasks(t, c.output, true, c.tasks...))
			equal(t, "files", contents(t), "out/_SUCCESS: "+c.want)
		})
	}
}

func TestStagedFoldersAreReplacedAsOthersAre(t *testing.T) {
	t.Chdir(t.TempDir())
	fileWith(t, "out", "old.csv", "old")
	output := spec.Output{Path: "out"}
	equal(t, "refusal", failure(t, writeAsTasks(t, output, true, "a,1\n"), diag.IOError).Problem, "the folder exists, and is not empty")
	output.Options.Overwrite = true
	must(t, writeAsTasks(t, output, false, "a,1\n"))
	equal(t, "after a failed job", contents(t), "out/old.csv:old")
	must(t, writeAsTasks(t, output, true, "a,1\n"))
	equal(t, "replaced", contents(t), "out/_SUCCESS: out/part-00000.csv:k,v/a,1/")

	adding := spec.Output{Path: "out", Naming: &spec.Naming{Prefix: "p", Extension: ".csv", TakesFreeNumber: true}}
	must(t, writeAsTasks(t, adding, true, "b,2\n"))
	must(t, writeAsTasks(t, adding, true, "c,3\n"))
	equal(t, "added to", contents(t), "out/_SUCCESS: out/p-00000-00000.csv:k,v/b,2/ out/p-00001-00000.csv:k,v/c,3/ out/part-00000.csv:k,v/a,1/")
}

func TestAnAttemptNeedsTheStagingPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	job := spec.Job{Query: scan("a\n1\n", spec.Read{}), Output: &spec.Output{Path: "out", Attempt: &spec.Attempt{Place: "unmounted"}}}
	_, err := engine.New(spec.Settings{}, storage.OS{}).Run(t.Context(), job)
	equal(t, "problem", failure(t, err, diag.UsageError).Problem, "an executor cannot see the place of this folder")
	equal(t, "files", contents(t), "")
}
