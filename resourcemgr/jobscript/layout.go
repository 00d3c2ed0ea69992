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

// Shared is a file in the folder of a job in which another job has run or written. It keeps the folder from being
// deleted once no record tells of that.
const Shared = "shared-with-another-job"

// The files that Spec.Render makes for the job's folder.
const (
	Name         = "job.sh"
	SettingsName = "settings.sh"
	// BatchName is what the scheduler gets of a job with a Batch.
	BatchName = "batch"
)

// UserScriptName is the copy of the user's script in the job's folder. As with a
// scheduler, a later edit of the original does not change the job.
const UserScriptName = "script"

// RoundFile is in the job's folder. If its line changes while the program runs, the program
// is ended and run again, in the same allocation; unless that line is Abandoned.
const RoundFile = "round"

// Abandoned is what ranks write there when no debugger has come for them in time.
const Abandoned = "abandoned"
