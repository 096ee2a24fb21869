package pipeline

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/verb"
)

// This file defines every key of a pipeline file, for checking one, for printing its defaults and for the JSON Schema.

// Version is the latest of the file format.
const Version = 1

var (
	formats      = []string{"csv", "tsv", "delimited", "text", "regex", "json", "parquet"}
	compressions = []string{"none", "gzip", "snappy", "lz4", "brotli", "bzip2"}
)

// withKey names the further inputs of a verb.
const withKey = "with"

func key(name string, of kind, usual, help string) shape {
	s := shape{key: name, kind: of, usual: usual, help: help}
	if of == list {
		s.each = &shape{kind: text}
	}
	return s
}

func objectKey(name, help string, members ...shape) shape {
	return shape{key: name, kind: object, help: help, members: members}
}

func (s shape) oneOf(choices ...string) shape {
	s.choices = choices
	return s
}

func fileShape() shape {
	source := sourceShape()
	sources := shape{key: "sources", kind: object, each: &source, usual: "{}", help: "further inputs, by name, for joins and verbs"}
	transform := shape{key: "transform", kind: list, each: stepShape(), usual: "[]", help: "statements and verbs, which apply in order"}
	return objectKey("", "a pipeline for tenon run",
		key("$schema", text, "", "where an editor finds the JSON Schema"),
		key("version", number, "1", "the version of the format"),
		key("name", text, "", "a name for people"),
		source, sources, transform, sinkShape(),
		flagsShape("options", "the flags for running", verb.NewRunning().Flags),
		objectKey("aws", "has no effect; use the flags", key("awsEndpoint", text, "", ""), key("awsRegion", text, "", ""), key("awsAssumedRoleARN", text, "", "")),
	)
}

func sourceShape() shape {
	return objectKey("source", "the rows to read",
		key("inputs", list, "[]", "files, folders, globs and URLs"),
		flagsShape("options", "the flags for reading; with them, Tenon's rules hold in place of Tessellate's", verb.NewReading().Flags),
		schemaShape(),
		key("partitions", list, "[]", "columns that come from the names of folders, as NAME[|TYPE] or KEY -> NAME[|TYPE]"),
		key("namedPartitions", boolean, "true", "a folder is named KEY=VALUE, and not only VALUE"),
		key("errorPath", text, "", "the folder for rows that cannot be read, which otherwise fail the run"),
		key("manifest", text, "", "a manifest that lists further inputs"),
		key("manifestLot", text, "", "the lot that the inputs belong to"),
		objectKey("lines", "has no effect", key("sample", anything, "", ""), key("max", anything, "", "")),
		key("select", anything, "", "has no effect"),
	)
}

func sinkShape() shape {
	return objectKey("sink", "where the rows go",
		key("output", text, "", "a file, a folder or a URL (default: standard output)"),
		flagsShape("options", "the flags for writing; with them, Tenon's rules hold in place of Tessellate's", verb.NewWriting().Flags),
		schemaShape(),
		key("partitions", list, "[]", "a level of folders for each COLUMN, or COLUMN +> NAME|TYPE"),
		key("namedPartitions", boolean, "true", "a folder is named KEY=VALUE, and not only VALUE"),
		objectKey("filename", "how the files in a folder are named",
			key("prefix", text, `"part"`, "the start of each name"),
			key("includeFieldsHash", boolean, "false", "add a hash of the columns"),
			key("includeGuid", boolean, "false", "add providedGuid, or a random UUID"),
			key("providedGuid", text, "", "what includeGuid adds"),
		),
		key("errorPath", text, "", "the folder for rows that cannot be written, which otherwise fail the run"),
		key("manifestTemplate", text, "", "the path of a manifest of the files written, in which {lot} and {state} are filled in"),
		key("manifestLot", text, "", "the manifest's lot (default: the source's)"),
	)
}

func schemaShape() shape {
	return objectKey("schema", "the format and the columns",
		key("name", text, "", "a built-in schema to lay over this one").oneOf(accessLogName),
		key("declared", list, "[]", "the columns, as NAME[|TYPE[|PARAMETER]]"),
		key("format", text, "", "the format (default: from the first input's name, or csv on standard output)").oneOf(formats...),
		key("compression", text, `"none"`, "the compression around text, or within Parquet").oneOf(compressions...),
		key("embedsSchema", boolean, "false", "the first line is a header"),
		key("strictParsing", boolean, "true", "a row of the wrong width is an error, and is not padded or cut"),
		key("quoteChar", text, `"\""`, "the character that quotes cells; empty for none"),
		key("delimiterChar", text, "", "the character between cells"),
		key("pattern", text, "", "the regular expression whose groups are a line's cells"),
		key("documentation", list, "", "has no effect"),
	)
}

// stepShape is that of an entry of the transform: a statement, or an object that has one verb.
func stepShape() *shape {
	step := objectKey("", "a statement, or a verb with its flags")
	step.orText, step.single = true, true
	for _, v := range verb.All() {
		s := flagsShape(v.Name(), v.Short, v.Call().Flags)
		with := key(withKey, list, "", "the names of sources that are further inputs")
		with.orText = true
		s.members = append([]shape{with}, s.members...)
		step.members = append(step.members, s)
	}
	return &step
}

func flagsShape(name, help string, flags *pflag.FlagSet) shape {
	s := objectKey(name, help)
	flags.VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		member := key(flag.Name, kindOf(flag), "", usage)
		member.orText = member.kind == list
		s.members = append(s.members, member)
	})
	return s
}

func kindOf(flag *pflag.Flag) kind {
	switch name := flag.Value.Type(); {
	case verb.Repeats(flag):
		return list
	case name == "bool":
		return boolean
	case strings.Contains(name, "int"):
		return number
	}
	return text
}
