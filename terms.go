package tenon

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// optionTypes have the fields that flags stand for.
var optionTypes = []any{
	Config{}, ReadOptions{}, WriteOptions{}, PartOptions{}, JoinOptions{}, AsOf{}, CrossOptions{}, GroupOptions{}, WindowOptions{},
	FillOptions{}, DedupOptions{}, SampleOptions{}, PivotOptions{}, UnpivotOptions{}, ExplodeOptions{}, TransposeOptions{},
	DiffOptions{},
}

// fieldNames has the options' fields by their names in lower case, each after its type if only one has it.
var fieldNames = sync.OnceValue(func() map[string]string {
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
	return names
})

// otherNames has the options that are not simply the field with their flag's name.
var otherNames = map[diag.Option]string{
	opt.From: "ReadOptions.Format", opt.Delimiter: "ReadOptions.Delimiter", opt.NoHeader: "ReadOptions.NoHeader", opt.Null: "ReadOptions.Null",
	opt.To: "WriteOptions.Format", opt.OutDelimiter: "WriteOptions.Delimiter", opt.OutNoHeader: "WriteOptions.NoHeader", opt.OutNull: "WriteOptions.Null",
	opt.SideRecords: "each input's own ReadOptions.Records", opt.OutQuote: "WriteOptions.Quote", opt.OutBOM: "WriteOptions.BOM",
	opt.KeyType: "Key.Type", opt.Rows: "RowFrame", opt.Range: "RangeFrame", opt.Column: "a column", opt.Output: "Write",
	opt.Condition: "JoinOptions.On or Where", opt.SideKeys: "JoinOptions.On", opt.SideSheets: "each input's own ReadOptions.Sheet",
	opt.AnyIgnore: "an Ignore option", opt.TransposeSafeNames: "TransposeOptions.SafeNames", opt.Select: "Select", opt.ThenSelect: "Select", opt.Drop: "Drop",
	opt.Table: "SQLOptions.Tables", opt.Param: "SQLOptions.Params",
	opt.SkipHeader:  "ReadOptions.NoHeader and SkipLines: 1",
	opt.DecimalMark: "ReadOptions.DecimalComma to true or false", opt.AnySpelling: "ReadOptions.DecimalComma or ReadOptions.DateFormat",
	opt.SideDateFormat[0]: "left's ReadOptions.DateFormat", opt.SideDecimalComma[0]: "left's ReadOptions.DecimalComma",
	opt.SideDateFormat[1]: "right's ReadOptions.DateFormat", opt.SideDecimalComma[1]: "right's ReadOptions.DecimalComma",
}

func goName(option diag.Option) string {
	return cmp.Or(otherNames[option], fieldNames()[strings.ReplaceAll(string(option), "-", "")])
}

// goTerms spells a mention of an option as a Go program knows it.
func goTerms(m diag.Mention) string {
	name, value := goName(m.Option), strings.TrimPrefix(m.Value, "=")
	unquoted, _ := strconv.Unquote(value)
	switch colon := strings.LastIndex(unquoted, ":"); {
	case name == "":
		return m.String()
	case m.Lead == diag.Example && m.Option == opt.Agg: // only a pivot's is a bare name
		return "with PivotOptions.Agg"
	case m.Lead == diag.Example:
		return "with " + name
	case m.Option == opt.SkipLines && value == "0":
		name, value = "ReadOptions.NoPreamble", ""
	case m.Option == opt.Quote && value == "none":
		value = "NoQuote"
	case m.Option == opt.BadRows, value == "NAME:text":
		value = ""
	case m.Option == opt.Null && value != "":
		value = "hold " + value
	case m.Option == opt.Types && colon >= 0:
		name, value = fmt.Sprintf("%s[%q]", name, unquoted[:colon]), strconv.Quote(unquoted[colon+1:])
	case value != "" && value != "false" && unicode.IsLetter(rune(value[0])):
		value = strconv.Quote(value)
	}
	if m.Lead != diag.Advice {
		return strings.TrimSpace(name + " " + value)
	} else if value != "" {
		name += " to " + value
	}
	return "set " + name
}
