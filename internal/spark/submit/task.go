package submit

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
)

// jobFile is what is shipped to the executors.
type jobFile struct {
	*spark.Job
	Task taskSettings `json:"task"`
}

// taskSettings is what every task takes from the submitter.
type taskSettings struct {
	Version string
	// Folder is where relative paths start.
	Folder      string
	Threads     int
	MemoryLimit int64
	TempDir     string
}

// EnterTask reads a job file for a task that an executor has started, and changes to the submitter's working folder.
// The version is that of this program.
func EnterTask(path string, task int, version string) (_ *spark.Job, settings spec.Settings, _ error) {
	file := jobFile{Job: new(spark.Job)}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	given := file.Task
	switch {
	case err != nil:
		return nil, settings, diag.Errorf(diag.IOError, "this is not a job file: %v", err).In(path)
	case given.Version != version:
		return nil, settings, diag.Errorf(diag.UsageError, "the executors have Tenon %s, and the job is from %s", version, given.Version).
			Hintf("change %v", opt.SparkBinary)
	}
	settings = spec.Settings{Threads: given.Threads, MemoryLimit: given.MemoryLimit, TempDir: cmp.Or(given.TempDir, localFolder(task))}
	_ = os.Chdir(given.Folder) // which need not be there if no path is relative
	return file.Job, settings, nil
}

// localFolder returns one of those that Spark has for its own temporary files, which are often on several disks.
func localFolder(task int) string {
	folders := strings.Split(os.Getenv("SPARK_LOCAL_DIRS"), ",")
	folder := folders[task%len(folders)]
	if absolute, err := filepath.Abs(folder); err == nil && folder != "" {
		return absolute
	}
	return ""
}
