//go:build !linux

package relay

import (
	"fmt"
	"os"
)

// Main refuses, since ranks are debugged on Linux only.
func Main([]string) int {
	fmt.Fprintln(os.Stderr, "slipway: the relay runs only on Linux")
	return 1
}
