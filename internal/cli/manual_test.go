package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/verb"
)

func TestHelpFitsTheScreen(t *testing.T) {
	for _, page := range Manual() {
		for _, width := range []int{50, 80, 200} {
			help := page.Help(screen.Screen{Width: width}, false)
			for line := range strings.Lines(help) {
				isCommand := strings.HasPrefix(line, "  tenon ") || strings.HasPrefix(line, "      --") // which breaks only between flags
				if line = strings.TrimSuffix(line, "\n"); screen.Width(line) > width && (!isCommand || width >= 80) {
					t.Errorf("%s, in %d columns: %q", page.Path, width, line)
				}
			}
		}
	}
}

// TestExamples reads the examples of each verb, and of check, as far as can be done without their files.
func TestExamples(t *testing.T) {
	word := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	for _, v := range Commands().Commands() {
		if !isVerb(v) && v.Name() != "check" {
			continue
		}
		examples := regexp.MustCompile(`(?m)^  # .*\n  tenon (.*)$`).FindAllStringSubmatch(v.Example, -1)
		if examples == nil {
			t.Errorf("%s has no example", v.Name())
		}
		for _, example := range examples {
			args := word.FindAllString(example[1], -1)
			for i, arg := range args {
				if arg[0] == '\'' || arg[0] == '"' {
					args[i] = arg[1 : len(arg)-1]
				}
			}
			var out strings.Builder
			newJob(terminal{out: &out, err: &out}).main(t.Context(), args)
			if !slices.Contains(args, v.Name()) || !strings.Contains(out.String(), ": cannot read: ") {
				t.Errorf("%s: %s", example[1], out.String())
			}
		}
	}
}

// TestChoices keeps what is completed in step with what help says.
func TestChoices(t *testing.T) {
	checked := 0
	for _, v := range verb.All() {
		v.Call().Flags.VisitAll(func(flag *pflag.Flag) {
			for _, choice := range verb.Choices(flag) {
				if checked++; !strings.Contains(flag.Usage, choice) {
					t.Errorf("%s --%s does not mention %s", v.Name(), flag.Name, choice)
				}
			}
		})
	}
	if checked == 0 {
		t.Error("no flag has choices")
	}
}
