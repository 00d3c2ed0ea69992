package jobscript

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"slipway/definitions/shell"
)

// Batch is the part of a Spec for a user's own script that the scheduler reads itself. The scheduler gets the file
// BatchName: that script, with an exec before its first command that hands over to the job script.
type Batch struct {
	// Header is what stands between the script's #! line and its first command, and Rest is all that follows.
	Header, Rest string
	// Interpreter runs the script. If that is the one of its #! line, the script is Executable without.
	Interpreter []shell.Word
	Executable  bool
	// OwnCopy is the end of the name of the scheduler's copy, if that may be given the user's text.
	OwnCopy string
	// PIDVariable is one in which the scheduler gives the pid of the script.
	PIDVariable string
	// Sibling is a copy of BatchName that the submit command may have been given.
	Sibling shell.Word
	// Stays leaves the job in the folder where the scheduler starts it.
	Stays bool
	// Spooled is whether the scheduler holds the output back, so that the job's folder needs a mirror of it.
	Spooled bool
	// Log and LogID are shell words: the file in which the scheduler says why it ended the job, and the job's id there.
	Log, LogID string
	// Before and After are the definition's commands around the script.
	Before, After []shell.Word
}

// batch returns the text of BatchName.
func (s *Spec) batch() string {
	sh := cmp.Or(s.Interpreter, "/bin/sh")
	start := shell.Word(sh).Script()
	if path.Base(sh) == "bash" {
		// This keeps bash from reading the file in BASH_ENV, which is for the user's script to read, once.
		sh, start = sh+" -p", start+" -p"
	}
	var out code
	out.line("#!%s", sh)
	out.line("# Slipway's job %s. The exec below runs this script, and records how it ends.", s.Folder)
	out.WriteString(s.Batch.Header)
	if strings.Contains(string(s.Directory), "\n") {
		out.line("%s", shell.DefineNewline)
	}
	handOver := fmt.Sprintf(`exec %s %s/%s batch "$0"`, start, s.Directory.Script(), Name)
	// Some schedulers ignore the #! line. Only csh passes this test, and it has no "$@".
	out.line(`test "$?shell" = 1 && %s`, handOver)
	out.line(`%s "$@"`, handOver)
	out.WriteString(s.Batch.Rest)
	return out.String()
}

// writeSettings adds what runtime/batch.sh needs to the settings file.
func (b *Batch) writeSettings(out *code) {
	out.line("slipway_own_copy=%s", shell.Word(b.OwnCopy).Script())
	out.line("slipway_sibling=%s", b.Sibling.Script())
	out.line("slipway_pid_variable=%s", shell.Word(b.PIDVariable).Script())
	var shebang shell.Word
	if b.Executable {
		shebang = b.Interpreter[0]
	}
	out.line("slipway_shebang=%s", shebang.Script())
	out.flag("slipway_spooled", b.Spooled)
	out.function("slipway_identify_log",
		"slipway_scheduler_log="+cmp.Or(b.Log, "''"), "slipway_log_id="+cmp.Or(b.LogID, "''"))
	out.function("slipway_interpret", "slipway_launch "+arguments(b.Interpreter)+` "$@"`)
	out.function("slipway_before_script", arguments(b.Before))
	var after string
	if len(b.After) > 0 {
		after = arguments(b.After) + ` "$1"`
	}
	out.function("slipway_after_script", after)
}
