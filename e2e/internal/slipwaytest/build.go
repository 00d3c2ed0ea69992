package slipwaytest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// builds maps the name of each program in scratch to a function that makes it, once, and returns the error.
var builds sync.Map

func buildOnce(t testing.TB, name string, build func(path string) error) string {
	t.Helper()
	path := filepath.Join(scratch, name)
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(path) }))
	require.NoError(t, once.(func() error)())
	return path
}

func runInRepository(argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = Repository()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", argv, err, output)
	}
	return nil
}

// Build runs a command in the checkout, once, to make a program. The program's path replaces OUT in the command.
func Build(t testing.TB, name string, argv ...string) string {
	t.Helper()
	return buildOnce(t, name, func(path string) error {
		command := slices.Clone(argv)
		command[slices.Index(command, "OUT")] = path
		return runInRepository(command...)
	})
}

// Binary returns Slipway, with the race detector if the tests have it.
func Binary(t testing.TB) string {
	t.Helper()
	return goProgram(t, "./cmd/slipway")
}

// goProgram builds a main package of the checkout. All test packages and all runs build it at one path, where
// go build links it only if it is out of date. Each then takes a copy, which a later build cannot change.
func goProgram(t testing.TB, mainPackage string) string {
	t.Helper()
	name := filepath.Base(mainPackage)
	return buildOnce(t, name, func(path string) error {
		shared := filepath.Join(sharedFolder(), name)
		if raceEnabled {
			shared += "-race"
		}
		lock := flock.New(shared + ".lock")
		if err := lock.Lock(); err != nil {
			return err
		}
		defer lock.Close()
		// Without symbols, as in a release, it is quicker to link and to copy as the debug relay.
		race := fmt.Sprint("-race=", raceEnabled)
		err := runInRepository("go", "build", race, "-buildvcs=false", "-ldflags=-s", "-o", shared, mainPackage)
		if err != nil {
			return err
		}
		// If this process wrote the copy, another test's child could inherit the open file, and keep it from running.
		return runInRepository("cp", shared, path)
	})
}

// sharedFolder returns this checkout's folder in the user's cache, or scratch if there is no such cache.
func sharedFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return scratch
	}
	checkout := sha256.Sum256([]byte(Repository()))
	folder := filepath.Join(cache, "slipway-test", fmt.Sprintf("%x", checkout[:6]))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return scratch
	}
	return folder
}
