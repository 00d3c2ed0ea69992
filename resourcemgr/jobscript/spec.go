package jobscript

import (
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// Hostfile is the file that the script fills from Spec.Hosts.
var Hostfile = shell.Variable("SLIPWAY_HOSTFILE")

// Shell is the manager's shell, as the script finds it on the node.
var Shell = shell.Variable("slipway_shell")

// Rank is the rank of the process, for Spec.Wrapper.
var Rank = shell.Variable("SLIPWAY_RANK")

// Task is the job's index in an array, which is known before any variable is set.
var Task = shell.Variable("slipway_task")

// Spec is everything that differs between job scripts.
type Spec struct {
	// Interpreter is a POSIX shell; /bin/sh by default.
	Interpreter string
	Directives  []string
	// Batch is set for a user's script that the scheduler reads itself. Program then holds only its arguments.
	Batch *Batch

	// Folder is the name of the job's folder, and Directory is its path.
	Folder    string
	Directory shell.Word
	// ManagerDirectory holds the runtime, and Inbox takes the job's notes.
	ManagerDirectory, Inbox shell.Word
	// NativeID, Task and Node are shell words, and Hosts is shell code, all from
	// the scheduler's definition. Task is empty unless the job is an array.
	NativeID, Task, Node, Hosts string
	// OnlyTasks is set if the scheduler starts further tasks than the job's. Those exit with 0, and leave no trace.
	OnlyTasks []int

	// Fallbacks are set only where the job's environment lacks them.
	Fallbacks, Env []definitions.Variable
	Cwd            shell.Word
	// Unset holds variables that the program should not get from the scheduler.
	Unset []shell.Word

	Stdin, Stdout, Stderr shell.Word
	// StdoutName and StderrName replace Slipway's own names for the files in a Stdout or Stderr that is a folder.
	StdoutName, StderrName shell.Word
	// Log takes both streams, in place of the two logs in the job's folder.
	Log shell.Word
	// Merge sends standard error where standard output goes, and Append keeps
	// what the files already hold.
	Merge, Append bool
	// Terminal leaves the streams as they are, Label tags lines by rank, and
	// Forward passes the script's signals on to the program.
	Terminal, Label, Forward bool
	// StopSignal tells the job to stop, as TERM does, and so does USR2 once Walltime has passed.
	StopSignal string
	Walltime   time.Duration

	// Setup holds pieces of code for Shell, which is a login bash by default.
	Shell string
	Setup []string

	// Before runs in Cwd. Then the program runs, in RunIn if that is set.
	Before [][]shell.Word
	RunIn  shell.Word
	// Ranks is how many the launcher starts, and Threads how many each has. RanksPerNode is 0 if the scheduler chooses.
	Ranks, RanksPerNode, Threads int
	// RankVariables are the launcher's, if its definition names any.
	RankVariables []string
	// Launchers are the names that the MPI launcher may have.
	Launchers, LauncherOptions []shell.Word
	// LauncherScripts is the launcher's own shell code, which may replace the hooks in runtime/launcher.sh.
	LauncherScripts []string
	// FallbackLaunchers are tried in order where the launcher's scripts find that it will not do.
	FallbackLaunchers []FallbackLauncher
	// Wrapper is a tool's command, which each rank puts before Program.
	Wrapper, Program []shell.Word
	// UserWrapper is the launch's own, and may be all that can find Program. It goes before Wrapper, unless ToolOutside.
	UserWrapper []shell.Word
	ToolOutside bool
	// ToolFindsProgram is whether Wrapper can run a Program that is not executable, and reports one that is missing.
	ToolFindsProgram bool
	// LauncherFallbacks are set last, when Hostfile exists.
	LauncherFallbacks []definitions.Variable
	// Rounds lets a debugger have the program run again, or the job given up, through RoundFile.
	Rounds bool
	// Within keeps the program to the CPUs and GPUs that the keeper of its allocation has given it.
	Within bool
}

// Render returns the job script and its settings, by their names in the job's folder, and the runtime that they
// need in the manager's directory. Every text of the user's is quoted and on one line.
func (s *Spec) Render() (files map[string]string, runtime Runtime) {
	runtime = NewRuntime(s.launcherScripts())
	files = map[string]string{Name: s.script(runtime), SettingsName: s.settings()}
	if s.Batch != nil {
		files[BatchName] = s.batch()
	}
	return files, runtime
}

// RankCode returns a shell word that gives the rank of a process, or 0 if no variable tells it.
func (s *Spec) RankCode() string {
	names := s.RankVariables
	if len(names) == 0 {
		names = definitions.DefaultRankVariables()
	}
	return "${" + strings.Join(names, ":-${") + ":-0" + strings.Repeat("}", len(names))
}

func (s *Spec) wrapped() bool { return len(s.Wrapper)+len(s.UserWrapper) > 0 }

func (s *Spec) hasLauncher() bool { return len(s.Launchers) > 0 }

// redirects reports whether the user has said where some output goes.
func (s *Spec) redirects() bool { return s.Stdout != "" || s.Stderr != "" || s.Merge }

// piped reports whether some output goes to a log of Slipway's own.
func (s *Spec) piped() bool {
	return !s.Terminal && s.Batch == nil && (s.Stdout == "" || (s.Stderr == "" && !s.Merge))
}
