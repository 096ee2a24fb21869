package engine_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/spec"
)

func TestKeyEquality(t *testing.T) {
	t.Parallel()
	const match, differ = "match", "differ"
	for _, c := range []struct{ aType, a, bType, b, keyType, want string }{
		{"", "007", "", "7", "", differ},
		{"", "7.0", "", "7", "", differ},
		{"", "007", "", "7.0", "number", match},
		{"", "9007199254740993", "", "9007199254740992", "number", differ},
		{"", "1e2", "", "100", "number", match},
		{"", "NaN", "float64", "NaN", "number", match},
		{"", "seven", "", "7", "number", "is not a number"},
		{"", "7.0", "int32", "7", "", match},
		{"", "7.5", "int32", "7", "", "--key-type"},
		{"", "007", "int32", "7", "", "zero-padded"},
		{"", "007", "int32", "7", "number", match},
		{"", "007", "int32", "7", "text", differ},
		{"", "007", "", "7", "int8", match},
		{"", "4294967303", "int32", "7", "", "does not fit in int32"},
		{"", "0.1", "float64", "0.1", "", match},
		{"", "0.1", "float32", "0.1", "", match},
		{"", "00.1", "float32", "0.1", "number", match},
		{"", "9007199254740993", "float64", "9007199254740992", "", "does not fit in float64"},
		{"", "1.5", "decimal(4,2)", "1.50", "", match},
		{"int64", "9007199254740993", "float64", "9007199254740992", "", differ},
		{"int64", "9007199254740992", "float64", "9007199254740992", "", match},
		{"int64", "9223372036854775807", "float64", "9223372036854775808", "", differ},
		{"uint64", "9223372036854775808", "float64", "9223372036854775808", "", match},
		{"uint64", "18446744073709551615", "int64", "-1", "", differ},
		{"uint8", "200", "int64", "200", "", match},
		{"float32", "0.1", "float64", "0.1", "", differ},
		{"float32", "0.5", "float64", "0.5", "", match},
		{"float32", "NaN", "float64", "NaN", "", match},
		{"float64", "-0.0", "float64", "0", "", match},
		{"float64", "0.1", "decimal(3,1)", "0.1", "", differ},
		{"float64", "0.25", "decimal(5,3)", "0.25", "", match},
		{"decimal(5,1)", "7", "decimal(30,4)", "7", "", match},
		{"decimal(5,2)", "7", "int8", "7", "", match},
		{"decimal(5,2)", "7", "int16", "700", "", differ},
		{"date", "2024-01-02", "timestamp(ns)", "2024-01-02T00:00:00", "", match},
		{"timestamp(ms)", "1969-01-02 03:04:05.5", "timestamp(ns)", "1969-01-02T03:04:05.500", "", match},
		{"timestamp(ms)", "2024-01-02 03:04:05", "timestamp(ns)", "2024-01-02T03:04:05.000000001", "", differ},
		{"", "2024-01-02T01:00:00+01:00", "timestamp(utc)", "2024-01-02T00:00:00Z", "", match},
		{"", "2024-01-02T00:00:00", "timestamp(utc)", "2024-01-02T00:00:00Z", "", "time zone"},
		{"timestamp", "2024-01-02T00:00:00", "timestamp(utc)", "2024-01-02T00:00:00Z", "", "time zone"},
		{"", "2024-01-02 00:00", "", "2024-01-02", "date", match},
		{"", "2024-01-02T02:00+02", "", "2024-01-02T00:00Z", "date", match},
		{"", "2024-01-02T00:00Z", "", "2024-01-02T00:00", "date", "time zone"},
		{"", "2024-01-02T00:00Z", "", "2024-01-02", "date", "match"},
		{"timestamp(utc)", "2024-01-02T00:00:00Z", "date", "2024-01-02", "", "match"},
		{"time(ms)", "10:00", "time(us)", "10:00:00", "", match},
		{"", "TRUE", "bool", "true", "", match},
		{"bool", "true", "int8", "1", "", "do not compare"},
		{"date", "2024-01-02", "", "1", "number", "does not compare as number"},
	} {
		for _, swap := range []bool{false, true} {
			join := &spec.Join{
				Left: typed("k\n"+c.a+"\n", c.aType), Right: typed("k\n"+c.b+"\n", c.bType),
				Keys: []spec.Key{{Left: "k", Right: "k", Type: c.keyType}},
			}
			if swap {
				join.Left, join.Right = join.Right, join.Left
			}
			_, report, err := tryEncode(spec.Settings{}, join, spec.Write{})
			got := map[bool]string{true: match, false: differ}[report.Rows == 1]
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) || err != nil && (c.want == match || c.want == differ) {
				t.Errorf("%+v (swapped: %v): got %s", c, swap, got)
			}
		}
	}
}

func TestLooseTextKeys(t *testing.T) {
	t.Parallel()
	join := &spec.Join{
		Left:  typed("k\n\u00a0STRASSE\u200b\nΣΟΦΟΣ\n\xffA\n\xfeA\n"),
		Right: typed("k,v\nstraße,1\nσοφος,2\n\xffa,3\n"),
		Keys:  []spec.Key{{Left: "k", Right: "k"}}, Trim: true, IgnoreCase: true,
	}
	equal(t, "rows", encode(t, spec.Settings{}, join, spec.Write{}), "k,v\n\u00a0STRASSE\u200b,1\nΣΟΦΟΣ,2\n\xffA,3\n")
}

func TestMergedKeyHoldsBothSides(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ leftType, left, rightType, right, keyType, want string }{
		{"int8", "1", "int64", "5000000000", "", "1\n5000000000\n"},
		{"int64", "-1", "uint64", "18446744073709551615", "", "-1\n18446744073709551615\n"},
		{"int64", "9007199254740993", "float64", "0.5", "", "9007199254740993\n0.5\n"},
		{"float32", "0.1", "float64", "0.1", "", "0.10000000149011612\n0.1\n"},
		{"decimal(3,1)", "1.5", "decimal(4,3)", "0.125", "", "1.500\n0.125\n"},
		{"int64", "1", "", "007", "number", "1\n007\n"},
		{"float64", "1", "", "19.90", "", "1.0\n19.90\n"},
		{"date", "9999-12-31", "timestamp(ns)", "2024-01-01", "", "9999-12-31\n2024-01-01T00:00:00\n"},
		{"", "1.0", "int64", "2", "", "1.0\n2\n"},
		{"date", "2024-01-01", "timestamp", "2024-01-01 10:00", "", "2024-01-01T00:00:00\n2024-01-01T10:00:00\n"},
	} {
		join := &spec.Join{
			Left: typed("k\n"+c.left+"\n", c.leftType), Right: typed("k\n"+c.right+"\n", c.rightType), Kind: spec.Full,
			Keys: []spec.Key{{Left: "k", Right: "k", Type: c.keyType}},
		}
		equal(t, c.leftType+" with "+c.rightType, encode(t, spec.Settings{}, join, spec.Write{NoHeader: true}), c.want)
	}
}
