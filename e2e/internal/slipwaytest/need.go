package slipwaytest

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips a test whose real tool is absent. Where SLIPWAY_TEST_ALL is set, as in CI, it fails it.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("SLIPWAY_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Need is Missing for programs that are not in PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, "%s is not installed", program)
		}
	}
}
