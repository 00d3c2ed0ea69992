package lineinput

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes has a console act on the sequences that move the cursor.
func enableEscapes(screen *os.File) error {
	var mode uint32
	if err := windows.GetConsoleMode(windows.Handle(screen.Fd()), &mode); err != nil {
		return err
	}
	return windows.SetConsoleMode(windows.Handle(screen.Fd()), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}
