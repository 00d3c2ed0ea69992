// Package slipwaytest runs the built binary as a user would, for the end-to-end tests and the benchmarks.
//
// A Home is one user's folders. A Client speaks JSON-RPC to that user's service, and an Adapter speaks the
// Debug Adapter Protocol. Every package that uses them calls Main or MainAlsoInShortMode from its TestMain.
package slipwaytest

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Timeout bounds every wait, so that a fault fails a test and does not hang it.
const Timeout = 4 * time.Minute

// testsAtOnce is the default of -parallel. go test runs a package on each core, so this is the load of a core.
// It is more than one because these tests spend much of their time waiting.
const testsAtOnce = "3"

// scratch holds all that the tests of one package make. No two packages share a folder.
var scratch string

// Main runs a package's tests, unless -short is given.
func Main(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		setFlag("test.run", "^$")
		os.Exit(m.Run())
	}
	MainAlsoInShortMode(m)
}

// MainAlsoInShortMode is Main for a package whose tests take seconds in all, and need neither root nor a daemon.
func MainAlsoInShortMode(m *testing.M) {
	flag.Parse()
	if !isGiven("test.parallel") {
		setFlag("test.parallel", testsAtOnce)
	}
	// Under nohup or in a shell's background, the binary would inherit these as ignored, unless they are caught.
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	var err error
	scratch, err = os.MkdirTemp("", "slipway-test-")
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	preventCaching()
	os.Exit(code)
}

// preventCaching keeps go test from repeating this run's result. It would do so until the test's own code changes,
// or a file in its log of those that the test opened. That log knows nothing of the built binary or the real tools.
// Without the log, go test caches nothing.
func preventCaching() {
	path := flag.Lookup("test.testlogfile").Value.String()
	if path == "" {
		return
	}
	if err := os.Remove(path); err != nil {
		log.Fatal(err)
	}
}

func isGiven(name string) (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

func setFlag(name, value string) {
	if err := flag.Set(name, value); err != nil {
		log.Fatal(err)
	}
}

// Scratch returns a folder that lasts for all tests of the package.
func Scratch() string { return scratch }

// Repository returns a path within the checkout.
func Repository(parts ...string) string {
	return filepath.Join(append([]string{checkout()}, parts...)...)
}

// checkout asks go for the module's folder, since a test that was built with -trimpath does not know its source.
var checkout = sync.OnceValue(func() string {
	file, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		log.Fatalf("go env GOMOD: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(file)))
})
