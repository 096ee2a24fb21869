package cli

import "testing"

func TestAVerbDefinesOnlyItsOwnFlags(t *testing.T) {
	all := testing.AllocsPerRun(1, func() { Commands() })
	one := testing.AllocsPerRun(1, func() { newJob(terminal{}).rootFor([]string{"join"}) })
	if t.Logf("%v allocations for join, and %v for all", one, all); one > all/4 {
		t.Error("starting a join takes more than a quarter of the allocations of defining every command")
	}
}
