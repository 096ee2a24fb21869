// Command cross checks the types of Tenon and its libraries for other systems, which takes far less time than compiling.
//
//	go run -C tools ./cross OS/ARCH...
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: cross OS/ARCH...")
	}
	for _, target := range os.Args[1:] {
		if target == runtime.GOOS+"/"+runtime.GOARCH {
			continue // the tests compile it
		}
		if err := check("..", target); err != nil {
			log.Fatalf("%s: %v", target, err)
		}
	}
}

// check returns what is wrong, for a target, with the packages of the module in dir.
func check(dir, target string) error {
	system, processor, ok := strings.Cut(target, "/")
	if !ok {
		return errors.New("a target is written OS/ARCH")
	}
	// With NeedSyntax and NeedDeps, every package is read from its source and none is compiled.
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports | packages.NeedDeps,
		Dir:  dir,
		Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor),
	}, "./...")
	if err != nil {
		return err
	}
	if len(loaded) == 0 {
		return fmt.Errorf("no package in %s", dir)
	}
	var faults []error
	for p := range packages.Postorder(loaded) {
		for _, fault := range p.Errors {
			faults = append(faults, fault)
		}
	}
	return errors.Join(faults...)
}
