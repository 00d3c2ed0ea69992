package reports

import "strings"

// finding is one error as a checker has reported it in one process.
type finding struct {
	class class
	// kind is the checker's name for the error. Unlike text, it has no sizes or values, which differ between ranks.
	kind, text string
	// stack starts with the innermost call. column belongs to that, and is 0 if it is unknown.
	stack   []frame
	column  int
	earlier []event
}

// class tells by which rule a finding may be a library's own.
type class int

const (
	badOperation class = iota
	unsetValue
	leak
	// A crash has ended the process, and so matters whoever is to blame.
	crash
)

// frame is a call, with the paths that the host has.
type frame struct {
	object, function, file string
	line                   int
}

// event is something that happened earlier to the memory that a finding is about.
type event struct {
	what  string
	stack []frame
}

// What can have happened to memory.
const (
	allocated = "allocated"
	freed     = "freed"
	declared  = "declared"
	leftUnset = "left unset"
)

// report is what a process's report tells besides its findings.
type report struct {
	// finished is whether the checker got to its end, and damaged whether the report cannot tell.
	finished, damaged bool
	// complaint is the checker's first word about a trouble of its own.
	complaint string
}

// maxText is the most bytes of any one text. A C++ function's name alone can have thousands.
const maxText = 300

func shorten(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
