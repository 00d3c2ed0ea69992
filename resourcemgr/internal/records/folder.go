package records

import (
	"path"
	"strings"

	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Stream is one of a job's outputs.
type Stream string

// A launch can redirect Stdout and Stderr. BuildOutput is what its build has printed, and
// SchedulerOutput what the scheduler itself has written for the job.
const (
	Stdout          Stream = "stdout"
	Stderr          Stream = "stderr"
	BuildOutput     Stream = "build"
	SchedulerOutput Stream = "scheduler"
)

// Choices lists the streams.
func (Stream) Choices() []string {
	return []string{string(Stdout), string(Stderr), string(BuildOutput), string(SchedulerOutput)}
}

// TokenOf returns the random end of the name of a job's folder.
func TokenOf(folder string) string { return folder[strings.LastIndex(folder, ".")+1:] }

// Token returns the random end of the name of the job's folder.
func (r *Record) Token() string { return TokenOf(r.Folder) }

// Adopted reports whether the job was submitted without Slipway, and so has neither a folder nor a journal.
func (r *Record) Adopted() bool { return r.Folder == "" }

// HasFolder reports whether it is known where the job's folder is.
func (r *Record) HasFolder() bool { return r.Folder != "" && path.Base(r.Directory) == r.Folder }

// Root returns the folder above the job's, which stays there if its manager's file is edited. It may be empty.
func (r *Record) Root() shell.Word {
	return shell.Word(strings.TrimSuffix(r.Directory, "/"+r.Folder))
}

// OutputPath returns the file of a stream, or "" while that is not known. A file
// that the user named may hold an earlier job's output until this one starts.
func (r *Record) OutputPath(task int, unit *lifecycle.Unit, stream Stream) string {
	named, isNameable := map[Stream]string{Stdout: unit.Stdout, Stderr: unit.Stderr}[stream]
	switch {
	case isNameable && unit.Redirected:
		return named
	case r.Directory == "" || (isNameable && r.Redirects && !unit.State.Final()):
		return ""
	}
	return jobscript.Path(r.Directory, string(stream), task)
}
