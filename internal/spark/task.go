package spark

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/distribute"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec/exchange"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// Attempt is one try at a task.
type Attempt struct {
	Stage, Task int
}

// RunTask reads all the frames of in, and writes the task's own to out. The last is its result or its failure.
// It returns an error only if it could not write that.
func RunTask(ctx context.Context, settings spec.Settings, fs storage.FS, job *Job, attempt Attempt, in io.Reader, out io.Writer) error {
	t := &task{Attempt: attempt, job: job, out: bufio.NewWriterSize(out, 64<<10), result: Result{Stage: attempt.Stage, Task: attempt.Task}}
	kind, ending := ResultFrame, any(&t.result)
	if err := t.run(ctx, settings, fs, bufio.NewReaderSize(in, 64<<10)); err != nil {
		kind, ending = ErrorFrame, FailureOf(err)
	}
	payload, err := json.Marshal(ending)
	if err == nil {
		err = WriteFrame(t.out, t.header(kind, 0, Everyone), payload)
	}
	return cmp.Or(err, t.out.Flush())
}

type task struct {
	Attempt
	job    *Job
	out    *bufio.Writer
	frames uint32
	result Result
}

func (t *task) header(kind Kind, side int, partition uint32) Header {
	t.frames++
	return Header{Kind: kind, Stage: uint32(t.Stage), Side: uint32(side), Task: uint32(t.Task), Sequence: t.frames - 1, Partition: partition}
}

func (t *task) run(ctx context.Context, settings spec.Settings, fs storage.FS, in io.Reader) (err error) {
	defer diag.Recover(&err)
	var w work
	if err := decode(t.job.Work, &w); err != nil {
		return err
	}
	if t.Stage < 0 || t.Stage >= len(t.job.Stages) || t.Task < 0 || t.Task >= t.job.Stages[t.Stage].Tasks {
		return diag.Errorf(diag.UsageError, "the job has no task %d in stage %d", t.Task, t.Stage)
	}
	settings.S3, settings.Now = w.S3, w.Now
	env, err := engine.New(settings, fs).NewEnv(ctx)
	if err != nil {
		return err
	}
	defer env.Close()
	inbox := exchange.NewInbox(env)
	defer inbox.Release()
	if err := t.receive(in, inbox); err != nil {
		return err
	}
	x, outputs := engine.NewExecution(env, w.Accountable), t.aim(&w)
	defer x.Close()
	plan, err := t.replan(ctx, x, &w)
	if err != nil {
		return err
	}
	if t.result.Account, err = plan.RunTask(ctx, distribute.Task{Stage: t.Stage, Number: t.Task, Inbox: inbox, Send: t.send}); err != nil {
		return err
	}
	t.result.Staged = map[int][]spec.StagedFile{}
	for position, output := range outputs {
		t.result.Staged[position] = output.Attempt.Files
	}
	inbox.Release()
	x.AssertIdle()
	return nil
}

// aim makes each output one of this attempt, and returns them. A side output may be written in any stage,
// so its parts are numbered through them all.
func (t *task) aim(w *work) []*spec.Output {
	number, attempts := t.Task, map[string]*spec.Attempt{}
	for _, earlier := range t.job.Stages[:t.Stage] {
		number += earlier.Tasks
	}
	for path, place := range w.Places {
		attempts[path] = &spec.Attempt{Place: place, Task: number}
	}
	outputs := outputsOf(w.Query, w.Output)
	for _, output := range outputs {
		output.Attempt = attempts[output.Path]
	}
	return outputs
}

// replan cuts the job as the submitter did, without opening its inputs.
func (t *task) replan(ctx context.Context, x *engine.Execution, w *work) (*distribute.Plan, error) {
	splits := map[*spec.Scan]spec.Splits{}
	for i, scan := range spec.All[spec.Scan](w.Query) {
		splits[scan], scan.Share = w.Splits[i], w.Splits[i].Share(0, 0)
	}
	plan, err := distribute.New(ctx, x, spec.Job{Query: w.Query, Output: w.Output}, w.Cluster, splits)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(stagesOf(plan), t.job.Stages, func(a, b Stage) bool {
		a.Name = b.Name // which JSON changes if it is not UTF-8
		return reflect.DeepEqual(a, b)
	}) {
		return nil, diag.Errorf(diag.InternalError, "internal error: a task came to other stages than the job has").Hintf("this is a bug in Tenon; please report it")
	}
	return plan, nil
}

// receive keeps the blocks that the task is sent.
func (t *task) receive(in io.Reader, inbox *exchange.Inbox) error {
	defer inbox.Seal()
	for {
		h, err := ReadHeader(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if h.Kind != BlockFrame || h.Partition != Everyone && h.Partition != uint32(t.Task) {
			return diag.Errorf(diag.InternalError, "internal error: task %d was sent a frame of kind %d for partition %d", t.Task, h.Kind, h.Partition)
		}
		if err := inbox.Add(int(h.Side), exchange.Postmark{h.Stage, h.Task, h.Sequence}, int(h.Length), func(block []byte) error {
			if _, err := io.ReadFull(in, block); err != nil {
				return brokenFrames(err)
			}
			return nil
		}); err != nil {
			return err
		}
	}
}

func (t *task) send(side, partition int, block ...[]byte) error {
	sent, to := &t.result.Shuffled, uint32(partition)
	if partition == distribute.Everyone {
		sent, to = &t.result.Broadcast, Everyone
	}
	for _, piece := range block {
		*sent += int64(len(piece))
	}
	return WriteFrame(t.out, t.header(BlockFrame, side, to), block...)
}
