package statement

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/tessellate/java"
)

// fieldType is a type of a pipeline's: how values are held, read from text and printed.
type fieldType struct {
	stored    column.Type // with the name and the parameters as its Notation
	zeroes    bool        // null becomes 0 or false
	nullToken string
	isJSON    bool
	isChar    bool
	pattern   *java.Pattern // of a datetime; nil for ISO 8601
	spelling  string        // the pattern's text
}

var primitives = []struct {
	name, nullable string
	kind           column.Kind
}{
	{"boolean", "Boolean", column.Bool}, {"short", "Short", column.Int16}, {"int", "Integer", column.Int32}, {"long", "Long", column.Int64},
	{"float", "Float", column.Float32}, {"double", "Double", column.Float64}, {"char", "Character", column.String},
}

var (
	// plainText is a field without a type: a string to a sink, but untyped text to a verb, which may need its numbers.
	plainText  = &fieldType{stored: column.Type{Kind: column.Text, Notation: "string"}}
	stringType = &fieldType{stored: column.Of(column.String)}
	jsonType   = &fieldType{stored: column.Type{Kind: column.String, Notation: "json"}, isJSON: true}
)

// parseType reads a name and its parameters, such as "Long|-".
func parseType(text string) (t *fieldType, err error) {
	name, parameters, _ := strings.Cut(text, "|")
	switch t = (&fieldType{stored: column.Of(column.String), nullToken: parameters}); strings.ToLower(name) {
	case "string":
	case "json":
		t.isJSON = true
	case "datetime":
		t, err = dateTimeType(cmp.Or(parameters, os.Getenv("TESS_DATE_TYPE_FORMAT"), "yyyy-MM-dd HH:mm:ss.SSSSSS z"))
	case "instant":
		t, err = instantType(cmp.Or(parameters, os.Getenv("TESS_INSTANT_TYPE_FORMAT")))
	default:
		err = t.setPrimitive(name)
	}
	if err != nil {
		return nil, err
	}
	t.stored.Notation = text
	return t, nil
}

func (t *fieldType) setPrimitive(name string) error {
	names := []string{"string", "json", "DateTime", "Instant"}
	for _, p := range primitives {
		if name == p.name || name == p.nullable {
			t.stored.Kind, t.zeroes, t.isChar = p.kind, name == p.name, p.kind == column.String
			return nil
		}
		names = append(names, p.name, p.nullable)
	}
	return fmt.Errorf("%q is not a type (%s)", name, diag.Closest(name, names))
}

func timestampType(unit column.Unit) *fieldType {
	return &fieldType{stored: column.Type{Kind: column.Timestamp, Unit: unit, Zoned: true}}
}

func dateTimeType(pattern string) (t *fieldType, err error) {
	t = timestampType(column.Milli)
	t.spelling = pattern
	t.pattern, err = java.CompilePattern(pattern, java.SimpleDateFormat)
	return t, err
}

// slotMinutes has each unit that an Instant may name, with the length of its slots if it has a pattern of its own.
var slotMinutes = map[string]int{
	"fourths": 15, "sixths": 10, "twelfths": 5,
	"nanos": 0, "micros": 0, "millis": 0, "seconds": 0, "minutes": 0, "hours": 0, "halfdays": 0, "days": 0, "weeks": 0, "months": 0, "years": 0,
}

func instantType(parameters string) (t *fieldType, err error) {
	if parameters == "" {
		return timestampType(column.Micro), nil
	}
	unit, pattern, hasBoth := strings.Cut(parameters, "|")
	minutes, isUnit := slotMinutes[strings.ToLower(unit)]
	t = timestampType(cmp.Or(map[string]column.Unit{"nanos": column.Nano, "micros": column.Micro}[strings.ToLower(unit)], column.Milli))
	switch {
	case !isUnit && hasBoth:
		return nil, fmt.Errorf("%q is not a unit such as Twelfths, Hours or Micros", unit)
	case !isUnit:
		pattern = parameters
	case pattern == "" && minutes == 0:
		return nil, errors.New("the unit " + unit + " needs a pattern after it, as in Instant|" + unit + "|yyyy-MM-dd HH:mm")
	case pattern == "":
		t.pattern, t.spelling = java.Slots(minutes), fmt.Sprintf("yyyyMMddPT%dMnnn", minutes)
		return t, nil
	}
	t.spelling = pattern
	t.pattern, err = java.CompilePattern(pattern, java.DateTimeFormatter)
	return t, err
}

// typeOf returns the type that a column was given, or else the one that prints its values as they are.
func typeOf(stored column.Type) *fieldType {
	if stored.Kind == column.Text && stored.Notation == plainText.stored.Notation {
		return plainText
	}
	if stored.Notation != "" {
		if t, err := parseType(stored.Notation); err == nil && t.stored.Equal(stored) {
			return t
		}
	}
	stored.Notation = ""
	return &fieldType{stored: stored}
}

// TypeName returns the name of the field type that is nearest to a column's.
func TypeName(stored column.Type) string {
	if t := typeOf(stored); t.stored.Notation != "" {
		return t.stored.Notation
	}
	kind := stored.Kind
	switch {
	case kind.IsDateTime():
		return "Instant"
	case kind.IsNested():
		return "json"
	case kind == column.Int8 || kind.IsUnsigned() && kind != column.Uint64:
		kind = column.Int64
	}
	for _, p := range primitives {
		if p.kind == kind && kind != column.String {
			return p.nullable
		}
	}
	return "string"
}

// isText reports whether values are printed as they are held.
func (t *fieldType) isText() bool { return t.stored.Kind.HasViews() && !t.isJSON }
