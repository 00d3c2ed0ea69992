package host

import (
	"context"

	"slipway/definitions/fault"
)

// Local refuses, since job scripts need a POSIX shell.
func Local(context.Context, string, string) (Host, error) {
	return nil, fault.New(fault.Unsupported,
		"jobs cannot run on Windows itself; use a manager with a host, or run Slipway in WSL")
}
