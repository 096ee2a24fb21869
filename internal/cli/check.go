package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/cli/render"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diagnose"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// checkCall is one use of check, which gives a report and not rows, and so is no verb of a chain.
type checkCall struct {
	*job
	check       spec.Check
	keys        verb.Keys
	reading     *inputFlags
	json        bool
	noOverwrite bool
}

func (j *job) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check LEFT RIGHT",
		Short: "Say how two tables' keys would match, and why some would not",
		Long: "It counts the rows of each kind of join without making them, sorts unmatched keys by cause, and ends with the join to run.\n" +
			"With no keys, it takes the likeliest pair of columns.\n\n" +
			"The exit status is 1 if --min-match or --validate is not met.",
		Example: `
  # Find the key, and see how well it matches
  tenon check orders.csv customers.csv
  # Save the report as a web page
  tenon check orders.csv people.parquet --left-on buyer --right-on id -o report.html
  # Fail a scheduled job if orders lose their customers, or a customer repeats
  tenon check orders.csv customers.csv --on customer_id --min-match 0.99 --validate m:1 --json`,
		SuggestFor: []string{"diagnose", "validate", "verify", "why"},
	}
	c, flags := &checkCall{job: j}, command.Flags()
	flags.SortFlags = false
	c.keys.Register(flags)
	flags.Float64Var(&c.check.MinMatch, "min-match", 0, "fail unless this `SHARE` of left's rows match, such as 0.99")
	flags.StringVar((*string)(&c.check.Join.Validate), "validate", "", "fail unless the keys are in this `RELATION`: 1:1, 1:m or m:1")
	flags.BoolVar(&c.json, "json", false, "print the report as JSON")
	flags.StringVarP(&j.output, "output", "o", j.output, "also write the report to `FILE`: a web page, or as its name says, .json or .txt")
	flags.BoolVar(&c.noOverwrite, "no-overwrite", false, j.writing.Flags.Lookup("no-overwrite").Usage)
	c.reading = addInputFlags(flags, true)
	for _, name := range []string{"memory-limit", "tmp-dir", "threads", "quiet"} {
		flags.AddFlag(j.running.Flags.Lookup(name))
	}
	command.RunE = func(command *cobra.Command, paths []string) error {
		if err := c.prepare(flags, paths); err != nil {
			return err
		}
		return c.run(command.Context())
	}
	return command
}

func (c *checkCall) prepare(flags *pflag.FlagSet, paths []string) error {
	if c.isChained {
		return diag.Errorf(diag.UsageError, "check stands alone, and is no part of a chain").Hintf("to check a chain's rows, pipe them to tenon check - RIGHT")
	}
	if len(paths) != 2 {
		return diag.Errorf(diag.UsageError, "check takes two inputs, and was given %d", len(paths))
	}
	inputs, err := c.inputs(paths, c.reading)
	if err != nil {
		return err
	}
	join := &c.check.Join
	join.Left, join.Right = inputs[0].Query, inputs[1].Query
	if err := c.keys.Apply(join); err != nil {
		return err
	}
	if len(join.Keys) == 0 && flags.Changed("key-type") {
		return diag.Errorf(diag.UsageError, "--key-type needs --on, or --left-on with --right-on")
	}
	c.check.Command = append([]string{"tenon", "join"}, c.reading.words(paths)...)
	if c.output != "" && c.output != verb.StandardStream {
		c.check.Output = &spec.Output{Path: c.output, Options: spec.Write{NoOverwrite: c.noOverwrite}}
		c.check.Render, err = formOf(c.output)
	}
	return err
}

// form writes a report.
type form = func(io.Writer, *spec.CheckReport) error

func formOf(path string) (form, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		return render.Page, nil
	case ".json":
		return render.JSON, nil
	case ".txt":
		return render.Text, nil
	}
	return nil, diag.Errorf(diag.UsageError, "the name does not say which form the report takes").In(path).Hintf("end it in .html, .json or .txt")
}

func (c *checkCall) run(ctx context.Context) error {
	r, err := c.newRunner()
	if err != nil {
		return err
	}
	report, err := diagnose.Run(ctx, r.Engine, c.check)
	if r.stop(); err != nil {
		return err
	}
	if !c.running.Quiet {
		c.summarise(spec.Report{Notes: report.Notes})
	}
	show := render.Text
	if c.json {
		show = render.JSON
	} else if s := screen.Of(c.out); s.Terminal {
		show = func(out io.Writer, r *spec.CheckReport) error { return render.TextWithin(out, r, s.Width) }
	}
	var text strings.Builder
	if err = show(&text, report); err == nil {
		err = c.print(ctx, text.String())
	}
	if len(report.Failures) > 0 { // which counts even if nobody is reading
		return diag.Errorf(diag.CheckError, "%s", strings.Join(report.Failures, "; "))
	}
	return err
}
