// Command tenon joins and converts tables in files.
package main

import (
	"os"

	_ "github.com/tenon/tenon/databases"
	"github.com/tenon/tenon/internal/cli"
)

func main() { os.Exit(cli.Main()) }
