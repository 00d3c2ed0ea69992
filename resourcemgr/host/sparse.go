package host

import (
	"bytes"
	"context"
	"fmt"
)

// smallSparse is the size up to which reading a file's holes is quicker than running a command.
const smallSparse = 256 << 10

// ReadSparse returns a file that is mostly holes, without its NUL bytes. An absent file is empty.
func ReadSparse(ctx context.Context, h Host, path string) ([]byte, error) {
	data, size, err := h.ReadAt(ctx, path, 0, smallSparse)
	if err != nil || size <= smallSparse {
		return bytes.ReplaceAll(data, []byte{0}, nil), err
	}
	var text bytes.Buffer
	strip := Command{
		Argv:        []string{"tr", "-d", `\000`},
		Dirs:        []string{"/"},
		Stdin:       path,
		Env:         []string{"LC_ALL=C"},
		BeforeSetup: true,
	}
	result, err := h.Run(ctx, strip, &text)
	if err == nil && (result.ExitCode != 0 || result.Killed) {
		err = fmt.Errorf("cannot read %s on %s: %s", path, h.Name(), result.Stderr)
	}
	return text.Bytes(), err
}
