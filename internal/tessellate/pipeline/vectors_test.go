package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestStatementsTakeDictionariesAndNestedValues(t *testing.T) {
	inFolder(t, "in.jsonl", `{"k":"a","s":{"n":1,"l":[1,null]}} / {"k":" ","s":null} / {"k":null,"s":{"n":2,"l":[]}} / {"k":"a","s":{"n":3,"l":[3]}}`,
		"team.csv", "tid,tname / 1, / 2,blue / 3,07")
	if got := runWith(settings[0], `{"source": {"inputs": ["in.jsonl"], "options": {}}, "sink": {"output": "in.parquet", "options": {}}}`, ""); got != "" {
		t.Fatal(got)
	}
	for statements, want := range map[string]string{
		"s ~/l.:.[13]/ ; s ^fromJson{} -> n|int + l":                                                                  `a,1,"[1,null]" / a,3,[3]`,
		"^trimToNull{} -> ; s -> ; ^toJson{} -> ; json ~/null/":                                                       `"{""k"":null}" / "{""k"":null}"`,
		"k|string|a ; s ~/^$/ ; ^fixedWidth{width:3, insertAt:0} ->":                                                  ", ,",
		"s ^fromJson{} -> n ; team(tid) m(n) +right{} -> tname ; tname ~/^(07)?$/ ; tname|int ; k ^trimToNull{} -> j": "0,1,a / 0,, / 7,3,a",
	} {
		check(t, fmt.Sprintf(`{"source": {"inputs": ["in.parquet"]}, "sources": {"team": {"inputs": ["team.csv"], %s}}, "transform": %s}`,
			header, asJSON(strings.Split(statements, " ; "))), "", want)
	}
}
