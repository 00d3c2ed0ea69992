//go:build !windows

package lineinput

import "os"

// enableEscapes has nothing to do, since a terminal acts on the sequences that move the cursor by itself.
func enableEscapes(*os.File) error { return nil }
