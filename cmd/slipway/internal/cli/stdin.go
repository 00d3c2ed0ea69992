package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// checkStdin keeps a job from running without the input that was meant for it. A job outlives this command, and may
// be on another machine, so only an interactive one reads this command's standard input.
func checkStdin(described params) error {
	const advice = "give --stdin with a file on the job's host, or use slipway run -i; </dev/null says that it needs none"
	if described["stdin"] != nil || described["interactive"] == true {
		return nil
	}
	if isUnreadFile(os.Stdin) {
		return errors.New("a job cannot read the file that is redirected to this command; " + advice)
	}
	// A pipe cannot show whom it is meant for: it may feed a loop around this command.
	if pipeHasData(os.Stdin) {
		notice("warning: the job does not read what is piped to this command; %s", advice)
	}
	return nil
}

// isUnreadFile is false for a file that a loop around this command has begun to read, or a shell as its script.
func isUnreadFile(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	return err == nil && offset == 0
}

func pipeHasData(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0 && bytesWaiting(file, info) > 0
}
