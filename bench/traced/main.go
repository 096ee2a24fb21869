// Command traced is tenon, under Go's execution tracer and with samples of its stacks. It prints the nanoseconds of CPU time
// that it had used when it began, when the job ended, and when the trace had been written.
//
//	traced TRACE [ARGUMENT...]
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"syscall"

	"github.com/tenon/tenon/internal/cli"
)

func main() {
	began := cpuTime()
	file, err := os.Create(os.Args[1])
	check(err)
	os.Args = append(os.Args[:1], os.Args[2:]...)
	check(trace.Start(file))
	runtime.SetCPUProfileRate(100) // well below a kernel's ticks, since samples that fall within one count once
	status := cli.Main()
	ended := cpuTime()
	trace.Stop()
	check(file.Close())
	fmt.Println(began, ended, cpuTime())
	os.Exit(status)
}

func cpuTime() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
