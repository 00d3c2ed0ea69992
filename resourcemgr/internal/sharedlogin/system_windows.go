package sharedlogin

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/windows"
)

// isPrivate relies on the user's profile, whose files only that user can open.
func isPrivate(fs.FileInfo) bool { return true }

// waysToDetach returns the attributes, to be tried in turn, that keep a console's signals from a process.
// An editor may also end all processes of its job object, and may forbid them to leave that.
func waysToDetach() []*syscall.SysProcAttr {
	const flags = windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	return []*syscall.SysProcAttr{{CreationFlags: flags | windows.CREATE_BREAKAWAY_FROM_JOB}, {CreationFlags: flags}}
}

// hideDescriptors has nothing to do, since Go passes on only the handles that it is given.
func hideDescriptors() {}

// socketIsGone is false, since a named pipe lasts as long as its listener.
func socketIsGone(string) bool { return false }
