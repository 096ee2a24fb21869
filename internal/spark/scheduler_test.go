package spark_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/tenon/tenon/internal/spark"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// scheduler does what Spark does, and what it may: it gives blocks in any order, breaks attempts off, repeats those that
// have ended, and lets each task that reads a stage have the blocks of any attempt that succeeded.
type scheduler struct {
	random   *rand.Rand
	settings func() spec.Settings
	// unruly turns on the repeated and the broken attempts.
	unruly bool

	stages []spark.Stage
	// sent has, by stage and task, the blocks of each attempt that succeeded.
	sent     [][][][]frame
	attempts int64
}

type frame struct {
	spark.Header
	payload []byte
}

func (s *scheduler) run(ctx context.Context, submitted *spark.Job) (results []spark.Result, _ error) {
	job := new(spark.Job)
	text, err := json.Marshal(submitted)
	if err = cmp.Or(err, json.Unmarshal(text, job)); err != nil {
		return nil, err
	}
	s.stages, s.sent = job.Stages, make([][][][]frame, len(job.Stages))
	for _, stage := range job.Stages {
		s.sent[stage.ID] = make([][][]frame, stage.Tasks)
		for _, task := range s.random.Perm(stage.Tasks) {
			result, err := s.runTask(ctx, job, stage, task)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (s *scheduler) runTask(ctx context.Context, job *spark.Job, stage spark.Stage, task int) (winner spark.Result, _ error) {
	if s.unruly && s.random.IntN(6) == 0 { // it may have written all its files by the time that its pipe breaks
		if err := s.attempt(ctx, job, stage, task, brokenPipe{}); err == nil {
			return winner, errors.New("an attempt whose pipe broke did not fail")
		}
	}
	for again := true; again; again = s.unruly && s.random.IntN(4) == 0 {
		var out bytes.Buffer
		if err := s.attempt(ctx, job, stage, task, &out); err != nil {
			return winner, err
		}
		frames, err := readFrames(&out)
		if err != nil {
			return winner, err
		}
		blocks, last := frames[:len(frames)-1], frames[len(frames)-1]
		if last.Kind == spark.ErrorFrame {
			var failure spark.Failure
			return winner, cmp.Or[error](json.Unmarshal(last.payload, &failure), failure.Err())
		}
		for _, f := range blocks {
			if f.Kind != spark.BlockFrame || f.Partition != spark.Everyone && int(f.Partition) >= stage.Partitions {
				return winner, fmt.Errorf("stage %d, of %d partitions, sent %+v", stage.ID, stage.Partitions, f.Header)
			}
		}
		if s.sent[stage.ID][task] = append(s.sent[stage.ID][task], blocks); winner.Account == nil {
			if err := json.Unmarshal(last.payload, &winner); err != nil {
				return winner, err
			}
		}
	}
	return winner, nil
}

func (s *scheduler) attempt(ctx context.Context, job *spark.Job, stage spark.Stage, task int, out io.Writer) error {
	var frames []frame
	take := func(blocks []frame, partition uint32) {
		for _, f := range blocks {
			if f.Partition == partition {
				frames = append(frames, f)
			}
		}
	}
	for _, earlier := range stage.Broadcasts {
		for _, attempts := range s.sent[earlier] {
			take(attempts[0], spark.Everyone)
		}
	}
	for _, earlier := range stage.Shuffles {
		if partitions := job.Stages[earlier].Partitions; partitions != stage.Tasks {
			return fmt.Errorf("stage %d has %d tasks, and reads %d partitions", stage.ID, stage.Tasks, partitions)
		}
		for _, attempts := range s.sent[earlier] {
			take(attempts[s.random.IntN(len(attempts))], uint32(task))
		}
	}
	var in bytes.Buffer
	for _, i := range s.random.Perm(len(frames)) {
		if err := spark.WriteFrame(&in, frames[i].Header, frames[i].payload); err != nil {
			return err
		}
	}
	s.attempts++
	return spark.RunTask(ctx, s.settings(), storage.OS{}, job, spark.Attempt{Stage: stage.ID, Task: task}, &in, out)
}

func readFrames(in io.Reader) (frames []frame, _ error) {
	for {
		h, err := spark.ReadHeader(in)
		if errors.Is(err, io.EOF) && frames != nil {
			return frames, nil
		} else if err != nil {
			return nil, err
		}
		f := frame{h, make([]byte, h.Length)}
		if _, err := io.ReadFull(in, f.payload); err != nil {
			return nil, err
		}
		frames = append(frames, f)
	}
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }
