package host

import (
	"context"

	"slipway/definitions/fault"
)

// Local refuses, since job scripts need a POSIX shell.
func Local(context.Context, string, string) (Host, error) {
	return nil, fault.New(fault.Unsupported, "jobs cannot run on Windows itself; run Slipway in WSL, or on the cluster")
}
