package tenon_test

import (
	"context"
	"fmt"
	"log"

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
