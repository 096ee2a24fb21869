// Command traced is tenon, under Go's execution tracer and with samples of its stacks.
//
//	traced TRACE SAMPLES-PER-SECOND [ARGUMENT...]
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"

	"github.com/tenon/tenon/internal/cli"
)

func main() {
	file, err := os.Create(os.Args[1])
	check(err)
	rate, err := strconv.Atoi(os.Args[2])
	check(err)
	os.Args = append(os.Args[:1], os.Args[3:]...)
	check(trace.Start(file))
	runtime.SetCPUProfileRate(rate)
	status := cli.Main()
	trace.Stop()
	check(file.Close())
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
