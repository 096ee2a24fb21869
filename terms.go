package tenon

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The engine's messages name an option by its flag. This file gives each the name that a Go program knows it by.

// optionTypes have the fields that flags stand for.
var optionTypes = []any{
	Config{}, ReadOptions{}, WriteOptions{}, PartOptions{}, JoinOptions{}, AsOf{}, CrossOptions{}, GroupOptions{}, WindowOptions{},
	FillOptions{}, DedupOptions{}, SampleOptions{}, PivotOptions{}, UnpivotOptions{}, ExplodeOptions{}, TransposeOptions{},
}

// goNames has, for each flag's name without its dashes, the field of that name, after its type if only one has it.
var goNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for _, options := range optionTypes {
		t := reflect.TypeOf(options)
		for field := range t.Fields() {
			if flag := strings.ToLower(field.Name); names[flag] == "" {
				names[flag] = t.Name() + "." + field.Name
			} else {
				names[flag] = field.Name
			}
		}
	}
	for flag, name := range map[string]string{
		"from": "ReadOptions.Format", "delimiter": "ReadOptions.Delimiter", "noheader": "ReadOptions.NoHeader", "null": "ReadOptions.Null",
		"to": "WriteOptions.Format", "outdelimiter": "WriteOptions.Delimiter", "outnoheader": "WriteOptions.NoHeader", "outnull": "WriteOptions.Null",
		"keytype": "Key.Type", "rows": "RowFrame", "range": "RangeFrame", "column": "a column",
	} {
		names[flag] = name
	}
	return names
})

// phrases are the words around a flag that make sense only on a command line, and what takes their place.
var phrases = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"pass --on, --left-on with --right-on, or --where", "set JoinOptions.On or Where",
		"pass --left-on with --right-on", "set JoinOptions.On",
		"pass --left-sheet or --right-sheet", "give each input its own ReadOptions",
		"pass --decimal-comma, --decimal-comma=false or", "set ReadOptions.DecimalComma or",
		"pass --decimal-comma or --decimal-comma=false", "set ReadOptions.DecimalComma to true or false",
		"pass --decimal-comma=false", "set ReadOptions.DecimalComma to false",
		"--decimal-comma was passed", "ReadOptions.DecimalComma is true",
		"pass --null ", "set ReadOptions.Null to hold ",
		"pass --skip-lines 0", "set ReadOptions.NoPreamble",
		"pass --quote none", "set ReadOptions.Quote to NoQuote",
		"pass --bad-rows FILE", "set ReadOptions.BadRows",
		"pass --safe-names to transpose", "set TransposeOptions.SafeNames",
		"--no-header --skip-lines 1", "ReadOptions.NoHeader and SkipLines: 1",
		"an --ignore- flag", "an Ignore option",
		"as in --split ';'", "with ExplodeOptions.Split",
		"as in --agg sum", "with PivotOptions.Agg",
		"in: then select --columns", "in Select",
		"select --columns", "Select",
		"select --drop", "Drop",
		"name another with -o", "name another",
		"name it with -o", "use Write",
	)
})

// The parts of a message: text in quotes, which is the user's; and a flag, with the verb before it and the value after it.
var (
	quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`) })
	flagUse    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[ (])(pass (?:a smaller |another )?)?--([a-z][a-z-]*)` +
			`(?: (text|number|mixed|csv|hash|merge|range|loop|semi|anti)\b)?`)
	})
	typesAsText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`pass --types "((?:[^"\\\n]|\\.)*):([a-z0-9(),]+)"`) })
)

// inGoTerms returns a message with each flag outside quotes replaced by its option.
func inGoTerms(message string) string {
	if !strings.Contains(message, " -") && !strings.HasPrefix(message, "--") {
		return message
	}
	message = typesAsText().ReplaceAllString(message, `set ReadOptions.Types["$1"] to "$2"`)
	var text strings.Builder
	done := 0
	for _, quoted := range append(quotedText().FindAllStringIndex(message, -1), []int{len(message), len(message)}) {
		text.WriteString(flagUse().ReplaceAllStringFunc(phrases().Replace(message[done:quoted[0]]), optionUse))
		text.WriteString(message[quoted[0]:quoted[1]])
		done = quoted[1]
	}
	return text.String()
}

// optionUse takes a match of flagUse.
func optionUse(use string) string {
	parts := flagUse().FindStringSubmatch(use)
	before, verb, name, value := parts[1], parts[2], goNames()[strings.ReplaceAll(parts[3], "-", "")], parts[4]
	switch {
	case name == "":
		return use
	case value != "" && verb != "":
		name += " to " + strconv.Quote(value)
	case value != "":
		name += " " + strconv.Quote(value)
	}
	return before + strings.Replace(verb, "pass", "set", 1) + name
}

func eachInGoTerms(messages []string) (converted []string) {
	for _, message := range messages {
		converted = append(converted, inGoTerms(message))
	}
	return converted
}
