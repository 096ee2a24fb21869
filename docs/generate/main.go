// Command generate writes the reference page, the list of functions, the man pages or the lists of what is promised, from their definitions.
package main

//go:generate go run . -reference ../reference.md -functions ../functions.md

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/cli"
	"github.com/tenon/tenon/internal/cli/manual"
)

func main() {
	referenceFile := flag.String("reference", "", "write the reference to `FILE`")
	functionsFile := flag.String("functions", "", "write the list of functions to `FILE`")
	manFolder := flag.String("man", "", "write the man pages into `FOLDER`")
	printsFlags := flag.Bool("flags", false, "print the facts about the flags that are promised")
	printsReports := flag.Bool("reports", false, "print the keys of the JSON reports")
	if flag.Parse(); *printsReports {
		fmt.Print(reportKeys())
	}
	if *printsFlags {
		fmt.Print(promises(cli.Commands()))
	}
	if err := write(cli.Manual(), *referenceFile, *functionsFile, *manFolder); err != nil {
		log.Fatal(err)
	}
}

func write(pages []manual.Page, referenceFile, functionsFile, manFolder string) error {
	files := map[string]string{}
	if referenceFile != "" {
		files[referenceFile] = reference(pages)
	}
	if functionsFile != "" {
		files[functionsFile] = functions()
	}
	if manFolder != "" {
		for _, page := range pages {
			files[filepath.Join(manFolder, slug(page.Path)+".1")] = manPage(page)
		}
	}
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}
