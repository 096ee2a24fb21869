package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// The records of the flags and of the keys of JSON are facts, one to a line, of which none may go. A line that has a tab
// stands for one fact for each word after it.

func factSurface(file, text string) surface {
	return surface{file, text, func(record string) ([]string, error) {
		kept := factsIn(text)
		return slices.DeleteFunc(factsIn(record), func(fact string) bool { return slices.Contains(kept, fact) }), nil
	}}
}

func factsIn(text string) (facts []string) {
	for line := range strings.Lines(text) {
		fact, holders, shared := strings.Cut(strings.TrimSpace(line), "\t")
		if !shared {
			facts = append(facts, fact)
		}
		for holder := range strings.FieldsSeq(holders) {
			facts = append(facts, holder+" "+fact)
		}
	}
	return facts
}

// printed returns what a command prints when it is run in the root folder.
func printed(root, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Dir, command.Stderr = root, os.Stderr
	text, err := command.Output()
	return string(text), err
}

func flags(root string) (surface, error) {
	text, err := printed(root, "go", "run", "./docs/generate", "-flags")
	return factSurface("flags.txt", text), err
}

func reportKeys(root string) (surface, error) {
	text, err := printed(root, "go", "run", "./docs/generate", "-reports")
	return factSurface("reports.txt", text), err
}

func pipelineKeys(root string) (surface, error) {
	content, err := printed(root, "go", "run", "./cmd/tenon", "run", "--print-json-schema")
	if err != nil {
		return surface{}, err
	}
	var file schema
	err = json.Unmarshal([]byte(content), &file)
	return factSurface("pipeline.txt", strings.Join(slices.Sorted(slices.Values(file.facts(""))), "\n")+"\n"), err
}

// schema is what a JSON Schema says of the files that it allows.
type schema struct {
	Type, Default        any
	Ref                  string `json:"$ref"`
	Enum                 []string
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

func (s schema) facts(path string) (facts []string) {
	add := func(format string, args ...any) {
		if path != "" {
			facts = append(facts, path[1:]+" "+fmt.Sprintf(format, args...))
		}
	}
	kinds, several := s.Type.([]any)
	switch {
	case s.Ref != "":
		add("is as %s", s.Ref)
	case s.Type == nil:
		add("may be anything")
	case !several:
		kinds = []any{s.Type}
	}
	for _, kind := range kinds {
		add("may be of type %s", kind)
	}
	for _, choice := range s.Enum {
		add("may be %q", choice)
	}
	if usual, _ := json.Marshal(s.Default); s.Default != nil { // it came from JSON
		add("is by default %s", usual)
	}
	for key, member := range s.Properties {
		facts = append(facts, member.facts(path+"."+key)...)
	}
	if s.Items != nil {
		facts = append(facts, s.Items.facts(path+"[]")...)
	}
	var each schema
	if json.Unmarshal(s.AdditionalProperties, &each) == nil { // and it is not false
		facts = append(facts, each.facts(path+".*")...)
	}
	return facts
}
