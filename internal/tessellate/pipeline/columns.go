package pipeline

import (
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/tessellate/statement"
)

// Unrendered returns a job's rows with the types that they have before a sink makes text of them.
func Unrendered(job spec.Job) spec.Query {
	present, ok := job.Query.(*spec.Present)
	if !ok {
		return job.Query
	}
	return &spec.Present{Input: present.Input, Sink: spec.Records{Shape: spec.Columns, Fields: present.Sink.Fields, At: present.Sink.At}}
}

// PrintColumns writes columns as a list that "declared" takes or, as SQL, as the inside of a CREATE TABLE.
func PrintColumns(out io.Writer, schema column.Schema, asSQL bool) error {
	var lines []string
	for _, field := range schema {
		if asSQL {
			lines = append(lines, `"`+strings.ReplaceAll(field.Name, `"`, `""`)+`" `+sqlType(field.Type))
		} else {
			lines = append(lines, fieldName(field.Name)+"|"+statement.TypeName(field.Type))
		}
	}
	if !asSQL {
		return listNode(lines, diag.Place{}).print(out)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, ",\n"))
	return err
}

// fieldName quotes a name that would not be read back bare.
func fieldName(name string) string {
	if s := newSyntax(textNode(name)); s.field().Name == name && s.end() == nil {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", "''") + "'"
}

func sqlType(t column.Type) string {
	switch kind := t.Kind; {
	case kind == column.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case kind == column.Date:
		return "DATE"
	case kind == column.Timestamp && t.Zoned:
		return "TIMESTAMP WITH TIME ZONE"
	case kind == column.Timestamp:
		return "TIMESTAMP"
	}
	name, _, _ := strings.Cut(strings.ToLower(statement.TypeName(t)), "|")
	if known, ok := map[string]string{
		"boolean": "BOOLEAN", "short": "SMALLINT", "int": "INTEGER", "integer": "INTEGER", "long": "BIGINT", "float": "REAL",
		"double": "DOUBLE PRECISION", "json": "JSON",
	}[name]; ok {
		return known
	}
	return "VARCHAR"
}
