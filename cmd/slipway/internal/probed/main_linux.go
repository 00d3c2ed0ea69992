// Command probed is Slipway, and also writes what it holds to the file in SLIPWAY_PROBE on
// each USR1: the bytes of its live heap in a line, and then the stacks of its goroutines.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"

	"slipway/cmd/slipway/internal/cli"
)

func main() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			if err := report(os.Getenv("SLIPWAY_PROBE")); err != nil {
				log.Fatal(err)
			}
		}
	}()
	os.Exit(cli.Main("probed"))
}

func report(path string) error {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var text bytes.Buffer
	fmt.Fprintln(&text, memory.HeapAlloc)
	if err := pprof.Lookup("goroutine").WriteTo(&text, 2); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
