package column

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func texts(cells ...string) *Vector {
	var b Builder
	b.Start(Of(Text), len(cells))
	for i, cell := range cells {
		b.SetBytes(i, []byte(cell))
	}
	return b.Finish()
}

func TestProfileChoosesThePlainestType(t *testing.T) {
	for cells, want := range map[string]string{
		"true|FALSE":                             "bool",
		"0|1":                                    "int64",
		"-9223372036854775808|5":                 "int64",
		"9223372036854775808|5":                  "decimal(38,0)",
		"100000000000000000000":                  "decimal(38,0)",
		"1|19.90":                                "float64",
		"1e3|0.30000000000000004":                "float64",
		"1.5|NaN|-inf":                           "float64",
		"0.10000000000000001":                    "decimal(18,17)",
		"9007199254740993|0.5":                   "decimal(18,1)",
		"12E4|500":                               "text",
		"1.0e400":                                "text",
		"1e-400":                                 "text",
		"NaN":                                    "text",
		"0.10000000000000001|NaN":                "text",
		strings.Repeat("9", 39):                  "text",
		"1|007":                                  "text",
		"1.5|-01.5":                              "text",
		"+4912345":                               "text",
		"1| 2":                                   "text",
		"1|":                                     "text",
		"1|NA":                                   "text",
		"1|true":                                 "text",
		"0x10":                                   "text",
		"1_000":                                  "text",
		"2024-02-29":                             "date",
		"2023-02-29":                             "text",
		"2024-02-29|5":                           "text",
		"2024-02-29|2024-03-01 10:30":            "timestamp(us)",
		"2024-03-01T10:30:00.1234567":            "timestamp(ns)",
		"2024-03-01T10:30:00.1234567|1500-01-01": "text",
		"2024-03-01T10:30Z|2024-03-01T10:30+0530": "timestamp(us,utc)",
		"2024-03-01T10:30Z|2024-03-01T10:30":      "text",
		"2016-12-31T23:59:60Z":                    "text",
		"abc|\xe9":                                "binary",
	} {
		var whole, merged Profile
		all := texts(strings.Split(cells, "|")...)
		whole.Observe(all, nil)
		for cell := range strings.SplitSeq(cells, "|") {
			var part Profile
			part.Observe(texts(cell), nil)
			merged.Merge(&part)
		}
		got, reason := whole.Decide()
		if mergedType, mergedReason := merged.Decide(); got.String() != want || !mergedType.Equal(got) || mergedReason != reason {
			t.Errorf("%q: got %s (%s) and, by parts, %s (%s); want %s", cells, got, reason, mergedType, mergedReason, want)
		}
		if _, err := (&Caster{To: got}).Cast(all); err != nil {
			t.Errorf("%q does not convert to its own type: %v", cells, err)
		}
	}
}

var numberText = rapid.StringMatching(`-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?(e-?[0-9]{1,2})?`)

func rational(t *rapid.T, text string) *big.Rat {
	value, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is not a number", text)
	}
	return value
}

func TestInferredTypesChangeNoNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(numberText, 1, 3).Draw(t, "cells")
		var p Profile
		p.Observe(texts(cells...), nil)
		decided, _ := p.Decide()
		v, err := (&Caster{To: decided}).Cast(texts(cells...))
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range cells {
			if back := string(AppendText(nil, v, i)); rational(t, back).Cmp(rational(t, cell)) != 0 {
				t.Fatalf("as %s, %s became %s", decided, cell, back)
			}
		}
	})
}

func TestFloatsParseAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,9}\.[0-9]{1,12}`).Draw(t, "text")
		v, err := (&Caster{To: Of(Float64)}).Cast(texts(text))
		if want, _ := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(v.Float(0)) != math.Float64bits(want) {
			t.Fatalf("%s: got %v, %v", text, v, err)
		}
	})
}

func TestTimestampsAgreeWithTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nanos := rapid.Int64().Draw(t, "nanos")
		zone := time.FixedZone("", 60*rapid.IntRange(-14*60, 14*60).Draw(t, "offset"))
		to := Type{Kind: Timestamp, Unit: Nano, Zoned: true}
		v, err := (&Caster{To: to}).Cast(texts(time.Unix(0, nanos).In(zone).Format(time.RFC3339Nano)))
		if err != nil || v.Int(0) != nanos || string(AppendText(nil, v, 0)) != time.Unix(0, nanos).UTC().Format(time.RFC3339Nano) {
			t.Fatalf("%d: got %v, %v", nanos, v, err)
		}
	})
}

func TestCastRefusesToChangeAValue(t *testing.T) {
	for name, cells := range map[string][]string{
		"int8":           {"128", "-129", "1.5", "1e3", "-", ".", "1e", "1e999999999999"},
		"uint64":         {"-1", "18446744073709551616"},
		"int64":          {"9223372036854775808", "NaN"},
		"float32":        {"16777217", "1e39"},
		"float64":        {"9007199254740993", "9007199254740993.0", "1e309", "1e-400", "0x1p3"},
		"decimal(4,2)":   {"100", "0.001"},
		"date":           {"2024-01-01T00:00:01", "2024-13-01", "2024-04-31", "2024-01-01x"},
		"timestamp(ms)":  {"2024-01-01T00:00:00.0001", "2024-01-01T00:00Z", "2024-01-01T24:00", "2024-01-01T"},
		"timestamp(ns)":  {"2262-04-11T23:47:16.854775808", "1677-09-21T00:12:43.145224191"},
		"timestamp(utc)": {"2024-01-01T00:00", "2024-01-01T00:00+1"},
		"bool":           {"2", "yes"},
		"uuid":           {"f81d4fae-7dec-11d0-a765-00a0c91e6bfg", "f81d4fae-7dec-11d0-a765-00a0c91e--f6"},
		"text":           {"\xff"},
	} {
		to, err := ParseType(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range cells {
			if v, err := (&Caster{To: to}).Cast(texts(cell)); err == nil {
				t.Errorf("%q became the %s %s", cell, name, AppendText(nil, v, 0))
			}
		}
	}
}

func TestParseTypeRefusesNonsense(t *testing.T) {
	for _, name := range []string{"", "null", "list", "decimal", "decimal(39,0)", "decimal(2,3)", "decimal(2", "int64(3)", "time(s)"} {
		if got, err := ParseType(name); err == nil {
			t.Errorf("%q was read as %s", name, got)
		}
	}
}

func TestWhatStandsAroundANumberIsRead(t *testing.T) {
	for cell, want := range map[string]string{
		" 12.50\t": "12.50", "\u00a07": "7", "(900.25)": "-900.25", "900.25-": "-900.25", "\u22125": "-5", " NaN": "NaN",
		"$5": "5", "-$5": "-5", "$-5": "-5", "($ 1,200.00)": "-1200.00", "$(5)": "-5", "5 €": "5", "5,25- €": "-5.25", "R$ 5": "5", "5US$": "5",
		"CHF 1'200.50": "1200.50", "(5 EUR)": "-5", "$.50": ".50", "$3.459": "3.459",
	} {
		if got, problem := alone(cell).Plain(new([]byte), []byte(cell), Decimal.Styles()); string(got) != want || problem != "" {
			t.Errorf("%q is read as %q %s, and not %q", cell, got, problem, want)
		}
	}
	for _, cell := range []string{"(-5)", "-5-", "--5", "$5€", "$", "()", "-", "5EUR", "EUR5", "ABC 5", "eur 5", "5%", "$x", " x ", "NA", "(5", "1-2"} {
		if got, problem := alone(cell).Plain(new([]byte), []byte(cell), Decimal.Styles()); string(got) != cell || problem != "" {
			t.Errorf("%q is read as %q %s", cell, got, problem)
		}
	}
}

// alone returns the spelling of a column that has one cell.
func alone(cell string) *Spelling {
	var evidence Evidence
	evidence.Observe([]byte(cell), DatePattern{})
	return &Spelling{Survey: func() (Reading, error) { return evidence.Reading(false), nil }}
}
