package distribute

import (
	"context"
	"encoding/json"
)

// This file moves what tasks have found out about their rows.

// tell sends a finding.
func (s *Plan) tell(side, partition int, finding any) error {
	text, err := json.Marshal(finding)
	if err != nil {
		return err
	}
	return s.task.Send(side, partition, text)
}

// heard returns the findings that were sent to a side, in the order of their tasks.
func heard[T any](s *Plan, side int) (findings []T, err error) {
	err = s.task.Inbox.Each(side, func(text []byte) error {
		findings = append(findings, *new(T))
		return json.Unmarshal(text, &findings[len(findings)-1])
	})
	return findings, err
}

// survey adds the stages in which each task of a share looks at its rows, which later stages will make again.
// In a task that hears those stages, result returns what combine makes of the findings.
func survey[T, R any](s *Plan, from share, look func(context.Context) (T, error), combine func([]T) R) (stages []int, result func() (R, error)) {
	side, partition, trial := s.newSide(), Everyone, Stage{trial: true}
	if from.tasks() > s.cluster.ManyTasks {
		partition, trial.Partitions = 0, 1
	}
	trial.open = doing(func(ctx context.Context) error {
		finding, err := look(ctx)
		if err != nil {
			return err
		}
		return s.tell(side, partition, finding)
	})
	stages = s.seal(from, trial)
	combined := func() (R, error) {
		findings, err := heard[T](s, side)
		return combine(findings), err
	}
	if partition == Everyone {
		return stages, combined
	}
	told := s.newSide()
	stages = s.seal(share{sets: []taskSet{{tasks: 1, shuffles: stages}}}.then("put the findings together"), Stage{trial: true, open: doing(func(context.Context) error {
		all, err := combined()
		if err != nil {
			return err
		}
		return s.tell(told, Everyone, all)
	})})
	return stages, func() (all R, _ error) {
		err := s.task.Inbox.Each(told, func(text []byte) error { return json.Unmarshal(text, &all) })
		return all, err
	}
}
