package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// Sh returns the path of a site's POSIX shell.
func Sh(site *resourcemgr.Site) string { return cmp.Or(site.Place.Sh, "/bin/sh") }

// Shell runs scripts on a host, without the launch's setup. It takes any exit code but 0 for an error.
func Shell(host *resourcemgr.JobHost) transfer.Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		code, stderr, err := host.Run(ctx, script, stdin, stdout)
		if err != nil || code == 0 {
			return err
		}
		kind := fault.Conflict
		if strings.Contains(stderr, "No space left") || strings.Contains(stderr, "quota") {
			kind = fault.Limit
		}
		why := cmp.Or(strings.TrimSpace(stderr), fmt.Sprint("exit code ", code))
		return fault.New(kind, "on %s: %s", host.Where(), why)
	}
}
