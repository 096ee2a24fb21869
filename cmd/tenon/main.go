// Command tenon joins and converts tables in files.
package main

import (
	"os"

	"github.com/tenon/tenon/internal/cli"
)

func main() { os.Exit(cli.Main()) }
