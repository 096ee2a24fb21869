// Command inmemory loads two files as tables, prints the seconds that their inner join takes through the Go API, and
// writes the result.
//
//	inmemory LEFT RIGHT KEY OUT
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tenon/tenon"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "inmemory:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 4 {
		return errors.New("pass LEFT RIGHT KEY OUT")
	}
	db := tenon.New(tenon.Config{})
	var sides [2]tenon.Query
	for i := range sides {
		table, err := db.Scan(args[i], tenon.ReadOptions{}).Collect(ctx)
		if err != nil {
			return err
		}
		sides[i] = db.From(table)
	}
	start := time.Now()
	joined, err := sides[0].Join(sides[1], tenon.JoinOptions{On: tenon.Keys(args[2])}).Collect(ctx)
	if err != nil {
		return err
	}
	fmt.Println(time.Since(start).Seconds())
	_, err = db.From(joined).Write(ctx, args[3], tenon.WriteOptions{})
	return err
}
