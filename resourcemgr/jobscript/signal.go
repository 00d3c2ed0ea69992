package jobscript

import (
	_ "embed"
	"path"
	"strconv"

	"slipway/definitions/shell"
)

//go:embed signal.sh
var signalScript string

// SignalSent is the last line that a SignalScript prints if it has done its work.
const SignalSent = "sent"

// SignalScript returns shell code that signals the ranks which a job has on one node.
func SignalScript(directory string, task int, signal string, wrapped Wrapped, pids []int) string {
	mark := path.Base(directory)
	if task != NoTask {
		mark += "@" + strconv.Itoa(task)
	}
	arguments := []string{signal, mark, Path(directory, "ranks", task), wrapped.Wrapper, wrapped.Program}
	for _, pid := range pids {
		arguments = append(arguments, strconv.Itoa(pid))
	}
	return shell.WithArguments(signalScript, arguments...)
}
