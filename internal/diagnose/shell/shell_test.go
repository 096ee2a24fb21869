package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"a.csv", "", "=a", "~", "*", "it's $HOME", "é b", "\x1b[2J", "a\n1'\\n\n", "\u00a0é", "\xff", "\u202e"}
	const want = `a.csv '' '=a' '~' '*' 'it'\''s $HOME' 'é b' $'\033[2J' $'a\0121\047\134n\012' $'\302\240é' $'\377' $'\342\200\256'`
	if got := Line(words); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	got, err := exec.Command("bash", "-c", `printf '%s|' `+want).Output()
	if err != nil || string(got) != strings.Join(words, "|")+"|" {
		t.Errorf("bash read %q (error: %v)", got, err)
	}
}
