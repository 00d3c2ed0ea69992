package jobscript

// The folders of a manager's directory.
const (
	Jobs   = "jobs"
	Files  = "files"
	Relays = "relays"
	Inbox  = "inbox"
)

// The folders that a launch makes within its job's. Pruning must know each of them.
const (
	BuildFolder   = "build.d"
	ToolFolder    = "tool"
	ProfileFolder = "profile"
	DebugFolder   = "debug"
	StacksFolder  = "stacks"
)
