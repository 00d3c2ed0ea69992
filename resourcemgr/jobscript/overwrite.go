package jobscript

import (
	"errors"
	"os"
	"strings"
)

// Overwrite replaces the line in a private file that a job's processes share, and fills
// what is left of a longer one with line breaks.
//
// The file is never empty meanwhile: emptying it waits for the disk, and that is just
// when the launcher kills a rank because another has ended. Nor is a new file renamed
// into its place, since other NFS clients would go on opening the old one.
func Overwrite(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	old, err := file.Stat()
	if err == nil {
		_, err = file.WriteString(line + strings.Repeat("\n", max(int(old.Size())-len(line), 1)))
	}
	return errors.Join(err, file.Close())
}
