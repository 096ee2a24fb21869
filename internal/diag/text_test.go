package diag

import (
	"encoding/json"
	"errors"
	"testing"
)

const limit Option = "--limit"

func bracketed(m Mention) string {
	return "<" + string(m.Lead) + string(m.Option[2:]) + ":" + m.Value + ">"
}

func TestEachFrontEndSpellsMentions(t *testing.T) {
	inner := Errorf(DataError, "%v is low", limit.Is(3)).Hintf("%v", limit.Pass("=false"))
	text := Textf("%5.1f%% of %q: %v; %v%v", 1.25, "a", inner, limit, limit.AsIn(7))
	sent, _ := json.Marshal(text)
	if err := json.Unmarshal(sent, &text); err != nil {
		t.Fatal(err)
	}
	if got, want := text.String(), `  1.2% of "a": --limit 3 is low (pass --limit=false); --limitas in --limit 7`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := text.In(bracketed), `  1.2% of "a": <limit:3> is low (<pass limit:=false>); <limit:><as in limit:7>`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !text.Mentions(limit) || text.Mentions("--lim") {
		t.Error("Mentions is wrong")
	}
}

func TestUsersTextIsNeverAMention(t *testing.T) {
	for _, words := range []string{"pass --limit 3", string(limit.Pass(3)), fence, fence + fence + separator} {
		for _, text := range []Text{Plain(words), Textf("%s", words), Textf("%s", []byte(words)), MessageOf(errors.New(words))} {
			if got, want := (text + limit.Name() + text).In(bracketed), words+"<limit:>"+words; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
