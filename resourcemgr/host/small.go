package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// smallBlocks is 64 KiB, in the unit of find.
const smallBlocks = "128"

// ReadSmall returns those of some files that are small, in two round trips. An absent file is empty.
func ReadSmall(ctx context.Context, h Host, paths []string) (map[string][]byte, error) {
	// find fails if a file is absent. That it has listed the root too is what shows that it has looked at all.
	others := []string{"/", "-prune", "(", "!", "-type", "f", "-o", "-size", "+" + smallBlocks, ")", "-print"}
	command := Command{Argv: slices.Concat([]string{"find", "-L"}, paths, others), Dirs: []string{"/"}, BeforeSetup: true}
	var stdout strings.Builder
	result, err := h.Run(ctx, command, &stdout)
	if err != nil {
		return nil, err
	}
	listed := "\n" + stdout.String()
	if !strings.HasSuffix(listed, "\n/\n") {
		return nil, fmt.Errorf("cannot tell the sizes of files on %s: %s", h.Name(), result.Stderr)
	}
	isListed := func(path string) bool { return strings.Contains(listed, "\n"+path+"\n") }
	small := slices.DeleteFunc(slices.Clone(paths), isListed)
	files, err := h.Read(ctx, small...)
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for i, file := range files {
		contents[small[i]] = file.Data
	}
	return contents, nil
}
