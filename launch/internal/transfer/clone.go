package transfer

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
)

const cleanupTimeout = time.Minute

// cloneSuffix matches the suffixes that Clone is given: a dot, and the name of a job's folder.
var cloneSuffix = regexp.MustCompile(`^\.[^/]+\.[a-z2-7]{10}$`)

// Clone copies a folder on the host, which it makes if need be, to one beside it whose name has a suffix
// added. A copy that exists is left as it is. It returns the folder's path without symbolic links.
func Clone(ctx context.Context, run Shell, folder, suffix string) (resolved string, err error) {
	var output strings.Builder
	if err := run(ctx, script("clone.sh", folder, suffix, "copy"), nil, &output); err != nil {
		// A script that is cancelled is killed, and cannot remove its half of a copy.
		cleanup, stop := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer stop()
		_ = run(cleanup, script("clone.sh", folder, suffix, "cleanup"), nil, io.Discard)
		return "", fmt.Errorf("cannot make a copy of %s beside it: %w", folder, err)
	}
	resolved, whole := strings.CutSuffix(output.String(), "\x00")
	if !whole {
		return "", errCutShort
	}
	return resolved, nil
}

// Resolve returns the paths of folders on the host without their symbolic links. One that is absent keeps its own.
func Resolve(ctx context.Context, run Shell, folders []string) (map[string]string, error) {
	calls := make([]string, len(folders))
	for i, folder := range folders {
		calls[i] = command("resolve", folder)
	}
	answers, err := run.inspect(ctx, "/", calls...)
	if err != nil {
		return nil, err
	}
	resolved := map[string]string{}
	for i, folder := range folders {
		resolved[folder] = folder
		if answers[i] != "" {
			resolved[folder] = strings.TrimSuffix(answers[i], "\n")
		}
	}
	return resolved, nil
}
