// Command slipway runs jobs on this machine or on a cluster, for editors through
// JSON-RPC and for people through its verbs.
package main

import (
	"os"
	"runtime/debug"

	"slipway/cmd/slipway/internal/cli"
)

// version is set by the linker in a release build.
var version string

func main() {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		version = info.Main.Version
	}
	os.Exit(cli.Main(version))
}
