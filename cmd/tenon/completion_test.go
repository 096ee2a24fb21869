package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// completes takes the words that Tab should offer, and then the words of a line.
func completes(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("tenon", slices.Concat([]string{"__completeNoDesc"}, args[1:])...))
	words := strings.Fields(ts.ReadFile("stdout")) // the last tells the shell what else to do
	if got, want := words[:len(words)-1], strings.Fields(args[0]); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		ts.Fatalf("got %q, want %q", got, want)
	}
}

func TestCompletionMakesNoRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) }))
	defer server.Close()
	for _, line := range []string{"sort URL --by ", "head URL then sort --by "} {
		args := strings.Split("__complete "+strings.Replace(line, "URL", server.URL+"/a.csv", 1), " ")
		if out, err := exec.Command("tenon", args...).CombinedOutput(); err != nil || !strings.HasPrefix(string(out), ":") {
			t.Errorf("%s: %s, %v", line, out, err)
		}
	}
}
