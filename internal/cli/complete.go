package cli

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/verb"
)

// completionCommand prints a script, which calls Tenon back with the words so far whenever Tab is pressed.
func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that makes Tab complete verbs, flags and columns",
		Long:  "Column names come from the local files on the line. Standard input and the network are never read.",
		Example: `
  # In ~/.bashrc, with the bash-completion package
  source <(tenon completion bash)
  # In ~/.zshrc, after compinit
  source <(tenon completion zsh)
  # Once, for fish
  tenon completion fish > ~/.config/fish/completions/tenon.fish
  # In PowerShell's $PROFILE
  tenon completion powershell | Out-String | Invoke-Expression`,
		ValidArgs:             []string{"bash", "zsh", "fish", "powershell"},
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			switch root, out := command.Root(), command.OutOrStdout(); strings.Join(args, " ") {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return diag.Errorf(diag.UsageError, "completion takes the name of a shell: bash, zsh, fish or powershell").Hintf("see tenon completion --help")
		},
	}
}

func asksForCompletion(args []string) bool {
	return len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// complete answers a script's request, whose last word is the one being typed. Verbs before the last "then" are only
// read, for the sake of their columns.
func (j *job) complete(ctx context.Context, args []string) (*cobra.Command, error) {
	request, words, root := args[0], args[1:], j.rootCommand()
	c := &completer{job: j, ctx: ctx}
	for end := chainEnd(root, words); end < len(words)-1; end = chainEnd(root, words) {
		c.readVerb(root, words[:end:end])
		words, root = words[end+1:], j.rootCommand()
	}
	for _, command := range slices.Clone(root.Commands()) {
		if c.chained && !isVerb(command) {
			root.RemoveCommand(command)
		} else if command.Name() == words[0] {
			c.attach(command)
		}
	}
	if c.chained {
		root.CompletionOptions.DisableDefaultCmd = true
		root.SetHelpCommand(&cobra.Command{Hidden: true})
	}
	root.SetErr(io.Discard)
	root.SetArgs(append([]string{request}, words...))
	return root.ExecuteC()
}

// completer knows the verbs that come before the one being typed.
type completer struct {
	*job
	ctx     context.Context
	chained bool
	unknown bool         // the rows so far cannot be looked at
	earlier []spec.Query // the files that those verbs read
}

func (c *completer) readVerb(root *cobra.Command, words []string) {
	c.chained = true
	command, rest, err := root.Find(words)
	if err != nil || !isVerb(command) || command.ParseFlags(rest) != nil {
		c.unknown = true
		return
	}
	c.earlier = append(c.earlier, localScans(command, command.Flags().Args(), c.chain.Rows.Query != nil)...)
	c.unknown = c.unknown || slices.ContainsFunc(words, isFar) || command.RunE(command, command.Flags().Args()) != nil
}

// attach completes each of a command's flags by the placeholder in its usage.
func (c *completer) attach(command *cobra.Command) {
	if isVerb(command) {
		command.ValidArgsFunction = completeInput
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		// This fails only if the command has its own way, which is then the better.
		_ = command.RegisterFlagCompletionFunc(flag.Name, func(_ *cobra.Command, paths []string, word string) ([]string, cobra.ShellCompDirective) {
			switch kind := verb.Placeholder(flag); kind {
			case "FILE", "INPUT", "PATH":
				return nil, cobra.ShellCompDirectiveDefault
			case "FOLDER":
				return nil, cobra.ShellCompDirectiveFilterDirs
			case "COLUMN", "COLUMNS", "TYPES", "CONDITION", "LIST":
				return completeColumn(c.columns(command, flag, paths), kind, word)
			}
			return beginningWith(verb.Choices(flag), word), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		})
	})
}

// completeInput leaves files to the shell, which offers them only where there is nothing else. So "then" must wait until
// no file fits.
func completeInput(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
	if word != "" && strings.HasPrefix("then", word) {
		if files, _ := filepath.Glob(word + "*"); files == nil {
			return []string{"then"}, cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func beginningWith(choices []string, word string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return !strings.HasPrefix(choice, word) })
}
