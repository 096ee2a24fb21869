// Package diagnose explains how the keys of a join would match, and why some would not.
//
// Each input's key columns are read once, into hash partitions that spill. The rest is passes over those: a census of the
// keys as the join compares them; a search for causes, if some key is unmatched and some cell could be loosened; and a
// second census under the flags that are then suggested. Every pass makes its keys with the join's own encoder.
package diagnose

import (
	"context"
	"io"
	"slices"

	"github.com/tenon/tenon/internal/bind"
	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/optimize"
	"github.com/tenon/tenon/internal/output"
	"github.com/tenon/tenon/internal/spec"
)

// The sides, as indices.
const (
	left = iota
	right
)

// checker is one check from binding to its report.
type checker struct {
	env    exec.Env
	run    *engine.Execution
	inputs [2]input
	asked  spec.Check
	// given is the join that was asked about, with keys compared as mixed where it would have stopped.
	given comparison
	stops error
	// keys has a row for each of the inputs': its key columns, and then its position.
	keys    *partitioning
	rounded []roundedIDs // by part

	report    *spec.CheckReport
	citations [2][]citation
}

// Run does a check. A condition that is not met is no error, but a failure in the report.
func Run(ctx context.Context, e *engine.Engine, check spec.Check) (_ *spec.CheckReport, err error) {
	defer diag.Recover(&err)
	c := &checker{asked: check, report: newReport()}
	if c.env, err = e.NewEnv(ctx); err != nil {
		return nil, err
	}
	defer c.env.Close()
	c.run = engine.NewExecution(c.env, true)
	defer c.run.Close()
	if err := c.bind(ctx); err != nil {
		return nil, err
	}
	var file io.Writer
	if check.Output != nil {
		if file, err = c.run.Outputs.AddFile(ctx, check.Output); err != nil {
			return nil, err
		}
	}
	if err := c.run.Outputs.CheckSparesInputs(); err != nil {
		return nil, err
	}
	if err := c.investigate(ctx); err != nil {
		return nil, err
	}
	c.report.Notes, c.report.PeakMemory, c.report.Spilled = c.env.Settings.Terms.All(c.run.AllNotes()), c.env.Pool.Peak(), c.env.Spilled.Load()
	if file != nil {
		if err := check.Render(file, c.report); err != nil {
			return nil, err
		}
	}
	if err = c.run.Commit(ctx); err == nil {
		c.run.AssertIdle()
	}
	return c.report, err
}

// newReport leaves no list nil, so that none is null in JSON.
func newReport() *spec.CheckReport {
	return &spec.CheckReport{
		FanOut: []spec.Multiplier{}, Causes: []spec.Cause{}, Merges: []spec.KeyMerge{}, Candidates: []spec.Candidate{},
		Warnings: []string{}, Failures: []string{},
	}
}

func (c *checker) bind(ctx context.Context) error {
	switch j := &c.asked.Join; {
	case j.Where.Text != "" || j.AsOf != nil || j.Similar != nil:
		return diag.Errorf(diag.UsageError, "a check is of equal keys, and takes no condition, as-of column or similar columns")
	case !(c.asked.MinMatch >= 0 && c.asked.MinMatch <= 1):
		return diag.Errorf(diag.UsageError, "%v takes a share from 0 to 1, such as 0.99", opt.MinMatch)
	}
	if err := bind.CheckJoin(&spec.Join{Validate: c.asked.Join.Validate}); err != nil {
		return err
	}
	for side, query := range []spec.Query{c.asked.Join.Left, c.asked.Join.Right} {
		c.run.Members = nil
		for _, k := range c.asked.Join.Keys {
			c.run.Members = append(c.run.Members, [2]string{k.Left, k.Right}[side])
		}
		step, err := c.run.Plan(ctx, query, optimize.Rows)
		if err != nil {
			return err
		}
		c.inputs[side] = input{Step: step, Locator: &exec.Locator{Input: step.Name(), IsFile: step.Files() != nil}}
	}
	if slices.ContainsFunc(c.run.Outputs.Outputs(), func(out *output.Output) bool { return !out.Done() }) {
		return diag.Errorf(diag.UsageError, "a check reads only keys, so its inputs cannot write their unmatched rows")
	}
	return c.run.Inputs.CheckSharedTypes()
}

func (c *checker) investigate(ctx context.Context) (err error) {
	if len(c.asked.Join.Keys) == 0 {
		if err := c.propose(ctx); err != nil {
			return err
		}
	}
	if err := c.read(ctx); err != nil {
		return err
	}
	defer c.keys.release()
	before, err := c.takeCensus(ctx, "counting keys", c.keys, c.given)
	if err != nil {
		return err
	}
	found, err := c.explain(ctx, before)
	if err != nil {
		return err
	}
	best, err := c.mend(ctx, found, before)
	if err != nil {
		return err
	}
	c.reportCensus(before)
	c.reportCauses(found, best, before)
	c.reportMerges(found, best, before)
	c.warnOfRounded()
	c.warnOfUnread(found)
	c.warnOfLosses(before, best.after)
	c.reportSuggestion(best.comparison, best.after)
	c.judge()
	if err := c.fillCitations(ctx); err != nil {
		return err
	}
	return c.suggestSimilar(ctx)
}

func (c *checker) warnf(format string, args ...any) {
	c.report.Warnings = append(c.report.Warnings, diag.Textf(format, args...).In(c.env.Settings.Terms))
}

// judge tests the conditions that were set. None is met by a join that would stop.
func (c *checker) judge() {
	r, relation := c.report, c.asked.Join.Validate
	failf := func(format string, args ...any) {
		r.Failures = append(r.Failures, diag.Textf(format, args...).In(c.env.Settings.Terms))
	}
	if c.stops != nil && (c.asked.MinMatch > 0 || relation != "") {
		failf("the join would stop: %v", c.stops)
	}
	if r.Left.Rows == 0 && c.asked.MinMatch > 0 {
		failf("the left side has no rows, so it does not meet %v", opt.MinMatch.Is(c.asked.MinMatch))
	} else if r.Left.Rows > 0 && float64(r.Left.Matched)/float64(r.Left.Rows) < c.asked.MinMatch {
		failf("%s of left's %s match, which is less than %v", diag.Thousands(r.Left.Matched), diag.Count(r.Left.Rows, "row"), opt.MinMatch.Is(c.asked.MinMatch))
	}
	for side, unique := range [2][]spec.Relation{{spec.OneToOne, spec.OneToMany}, {spec.OneToOne, spec.ManyToOne}} {
		if repeated := r.Sides()[side].RepeatedKeys; repeated > 0 && slices.Contains(unique, relation) {
			failf("the keys are not %s: the %s side has %s", relation, spec.SideNames[side], diag.Count(repeated, "repeated key"))
		}
	}
}

var int64Field = column.Field{Type: column.Of(column.Int64)}
