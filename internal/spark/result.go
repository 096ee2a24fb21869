package spark

import (
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
)

// Result is what an attempt that succeeded has done.
type Result struct {
	Stage int `json:"stage"`
	Task  int `json:"task"`
	// Shuffled and Broadcast are the bytes of the blocks that it sent.
	Shuffled  int64 `json:"shuffled_bytes"`
	Broadcast int64 `json:"broadcast_bytes"`
	// Staged are the files that it wrote, which are still to be published, by the position of their output. JSON could change its path.
	Staged map[int][]spec.StagedFile `json:"staged,omitempty"`
	// Account is its share of the job's report.
	Account json.RawMessage `json:"account"`
}

// Failure is why an attempt failed.
type Failure struct {
	// Retry says that another attempt may fare better.
	Retry bool `json:"retry"`
	// Message is the whole of the error as text.
	Message string `json:"message"`

	Error  diag.Error
	Exists bool // the cause is fs.ErrExist
}

// FailureOf describes an error. Only I/O may work another time.
func FailureOf(err error) Failure {
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		e = &diag.Error{Kind: diag.IOError, Problem: diag.MessageOf(err)}
	}
	exists := errors.Is(err, fs.ErrExist)
	return Failure{e.Kind == diag.IOError && !exists, e.Error(), *e, exists}
}

// Err returns the error as the task had it.
func (f Failure) Err() *diag.Error {
	if f.Error.Flowing = true; f.Exists {
		f.Error.Cause = fs.ErrExist
	}
	return &f.Error
}
