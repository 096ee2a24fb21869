package tenon

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/verb"
)

func TestMessagesNameGoOptions(t *testing.T) {
	ctx, db := t.Context(), New(Config{})
	scan := func(text string, options ReadOptions) Query { return db.ScanReader(strings.NewReader(text), options) }
	rows := scan("k,n\na,1\na,2\n", ReadOptions{})
	for want, query := range map[string]Query{
		"a distance in RangeFrame needs one column in Order, and there are 0": rows.Window(WindowOptions{Frame: RangeFrame(1, 0), Agg: SQL("sum(n)")}),
		`"outer" is not a kind of join (JoinOptions.How takes inner`:          rows.Join(rows, JoinOptions{How: "outer", On: Keys("k")}),
		"(set JoinOptions.On or Where)":                                       scan("x\n1\n", ReadOptions{}).Join(rows, JoinOptions{}),
		`JoinOptions.Indicator does not apply to JoinOptions.How "semi"`:      rows.Join(rows, JoinOptions{How: Semi, On: Keys("k"), Indicator: "i"}),
		"(say how to combine them, with PivotOptions.Agg)":                    rows.Pivot(PivotOptions{Names: "k", Values: "n"}),
		`"sum"`: rows.Pivot(PivotOptions{Names: "k", Values: "n", Agg: SQL("sum")}),
		`"pass --null x" is not a number (to read it as null, set ReadOptions.Null to hold "pass --null x"; or change ReadOptions.Types)`: scan(
			"n\npass --null x\n", ReadOptions{Types: map[string]string{"n": "int64"}}),
	} {
		if _, err := query.Collect(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	report, err := scan("a;b\n1;2\n", ReadOptions{}).Count(ctx)
	if want := []string{"input: read with ';' as the delimiter (to choose another, set ReadOptions.Delimiter)"}; !slices.Equal(report.Notes, want) {
		t.Errorf("got %q and %v, want %q", report.Notes, err, want)
	}
	if got, want := opt.Declare("a:b", "text").In(goTerms), `set ReadOptions.Types["a:b"] to "text"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoMessageBelowTheFrontEndsSpellsAFlag(t *testing.T) {
	frontEnds := []string{"internal/cli", "internal/verb", "internal/tessellate/pipeline", "internal/diag/opt"}
	flag, files := regexp.MustCompile(`(^|[ (])(--[a-z%]|-o\b)`), 0
	err := filepath.WalkDir("internal", func(path string, _ fs.DirEntry, err error) error {
		if path = filepath.ToSlash(path); slices.Contains(frontEnds, path) {
			return fs.SkipDir
		} else if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		files++
		for _, text := range stringsIn(t, path) {
			isSparksOwn := strings.HasPrefix(path, "internal/spark/submit/") && !strings.Contains(text, " ")
			if flag.MatchString(text) && !isSparksOwn {
				t.Errorf("%s: mention the option from package opt in %q", path, text)
			}
		}
		return err
	})
	if err != nil || files < 100 {
		t.Errorf("read %d files, and got %v", files, err)
	}
}

func TestEveryOptionHasAGoName(t *testing.T) {
	// These are in messages that only a command line can bring about, or in the command that a check suggests.
	commandOnly := []diag.Option{opt.MinMatch, opt.Debug, opt.Spark, opt.SparkBinary, opt.SparkOption, opt.LeftOn, opt.RightOn}
	options := slices.DeleteFunc(stringsIn(t, "internal/diag/opt/opt.go"), func(text string) bool { return !strings.Contains(" "+text, " -") })
	for _, option := range options {
		if goName(diag.Option(option)) == "" && !slices.Contains(commandOnly, diag.Option(option)) {
			t.Errorf("terms.go has no name for %s", option)
		}
	}
	if len(options) < 50 {
		t.Errorf("only %d options were found", len(options))
	}
}

func stringsIn(t *testing.T, path string) (texts []string) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
		if text, err := strconv.Unquote(literal); kind == token.STRING && err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}

func TestOptionsHaveTheNamesOfTheirFlags(t *testing.T) {
	// These are a method or its argument in Go, or a part of a Key.
	others := []string{"count", "main", "drop", "left-on", "right-on", "query", "file", "exit-code"}
	sets := []*pflag.FlagSet{verb.NewReading().Flags, verb.NewWriting().Flags}
	for _, v := range verb.All() {
		sets = append(sets, v.Call().Flags)
	}
	for _, set := range sets {
		set.VisitAll(func(flag *pflag.Flag) {
			if goName(diag.Option("--"+flag.Name)) == "" && !slices.Contains(others, flag.Name) {
				t.Errorf("no option has the name of --%s", flag.Name)
			}
		})
	}
}

func TestOptionsAndReportsCanGrow(t *testing.T) {
	for _, value := range append([]any{MapOptions{}, IndexOptions{}, HashOptions{}, Report{}, JoinReport{}, Progress{}, Error{}}, optionTypes...) {
		if reflect.TypeOf(value).Comparable() {
			t.Errorf("%T can be compared, so it could never gain a slice: give it a field of the type growing", value)
		}
	}
}
