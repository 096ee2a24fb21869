package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon"
)

func ExampleQuery_Check() {
	ctx, db := context.Background(), tenon.New(tenon.Config{})
	payments := db.Scan("examples/payments.csv", tenon.ReadOptions{})
	members := db.Scan("examples/members.csv", tenon.ReadOptions{})

	check, err := payments.Filter("amount >= 20").Check(ctx, members, tenon.JoinOptions{On: tenon.Keys("name")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(check.Relation, check.Rows[tenon.Inner], "of", check.Left.Rows)
	for _, cause := range check.Causes {
		example := cause.LeftExamples[0]
		fmt.Printf("%v: %d, such as %q in row %d\n", cause.Reasons, cause.LeftRows, example.Key, example.Row)
	}

	joined, err := payments.Join(members, check.Suggested).Count(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(joined.Rows)
	// Output:
	// 1:1 1 of 5
	// [spaces]: 1, such as ["Mei Chen "] in row 4
	// [case]: 1, such as ["ana lima"] in row 2
	// [accents]: 1, such as ["Jose Ruiz"] in row 3
	// [absent]: 1, such as ["Raj Patel"] in row 5
	// 5
}

func TestCheckRefusesWhatItCannotHonour(t *testing.T) {
	members, on := tenon.New(tenon.Config{}).Scan("examples/members.csv", tenon.ReadOptions{}), tenon.Keys("name")
	lost := filepath.Join(t.TempDir(), "lost.csv")
	writing := members.Join(members, tenon.JoinOptions{On: on, UnmatchedLeft: tenon.Output{Path: lost}})
	for name, c := range map[string]struct {
		left    tenon.Query
		options tenon.JoinOptions
	}{
		"a condition":   {members, tenon.JoinOptions{On: on, Where: tenon.SQL("left.city = right.city")}},
		"a side output": {writing, tenon.JoinOptions{On: on}},
		"no input":      {},
	} {
		_, err := c.left.Check(t.Context(), members, c.options)
		if failure, ok := errors.AsType[*tenon.Error](err); !ok || failure.Kind != tenon.UsageError {
			t.Errorf("%s: got %v, want a usage error", name, err)
		}
	}
	if _, err := os.Stat(lost); err == nil {
		t.Error("the side output was written")
	}
}

func TestTheSuggestedJoinDoesNotRelyOnOrder(t *testing.T) {
	names := func(rows string) tenon.Query {
		return new(tenon.DB).ScanReader(strings.NewReader("name\n"+rows), tenon.ReadOptions{})
	}
	const left, right = "Zoë\nana\n", "Ana\nZoe\n"
	check, err := names(left).Check(t.Context(), names(right), tenon.JoinOptions{On: tenon.Keys("name"), Sorted: true, Algorithm: tenon.MergeJoin})
	if err != nil {
		t.Fatal(err)
	}
	if joined, err := names(left).Join(names(right), check.Suggested).Count(t.Context()); err != nil || joined.Rows != 2 {
		t.Errorf("got %d rows (error: %v), want 2", joined.Rows, err)
	}
}
