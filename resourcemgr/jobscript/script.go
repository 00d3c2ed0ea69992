// Package jobscript writes the script that a job runs, and reads the records
// that the script leaves in the job's folder. docs/architecture.md lists the files.
package jobscript

import (
	"cmp"
	"embed"
	"fmt"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// Name is the script's name in the job's folder.
const Name = "job.sh"

// RoundFile is in the job's folder. If its line changes while the program runs, the program
// is ended and run again, in the same allocation; unless that line is Abandoned.
const RoundFile = "round"

// Abandoned is what ranks write there when no debugger has come for them in time.
const Abandoned = "abandoned"

// Hostfile is the file that the script fills from Spec.Hosts.
var Hostfile = shell.Variable("SLIPWAY_HOSTFILE")

// Shell is the manager's shell, as the script finds it on the node.
var Shell = shell.Variable("slipway_shell")

// Rank is the rank of the process, for Spec.Wrapper.
var Rank = shell.Variable("SLIPWAY_RANK")

// Task is the job's index in an array, which is known before any variable is set.
var Task = shell.Variable("slipway_task")

// RankCode returns a shell word that gives the rank of a process, or 0 if no variable tells it.
func (s *Spec) RankCode() string {
	names := s.RankVariables
	if len(names) == 0 {
		names = definitions.DefaultRankVariables()
	}
	return "${" + strings.Join(names, ":-${") + ":-0" + strings.Repeat("}", len(names))
}

//go:embed *.sh *.pl
var sources embed.FS

// part returns a function that gives a file of shell code without its comments.
func part(name string) func() string {
	return sync.OnceValue(func() string {
		source, _ := sources.ReadFile(name)
		return shell.WithoutComments(string(source))
	})
}

var (
	copierPart   = part("copier.pl")
	labelPart    = part("label.sh")
	launcherPart = part("launcher.sh")
	loginPart    = part("login.sh")
	outputPart   = part("output.sh")
	programPart  = part("program.sh")
	rankPart     = part("rank.sh")
	redirectPart = part("redirect.sh")
	roundsPart   = part("rounds.sh")
	runtimePart  = part("runtime.sh")
	signalPart   = part("signal.sh")
)

// Spec is everything that differs between job scripts.
type Spec struct {
	// Interpreter is a POSIX shell; /bin/sh by default.
	Interpreter string
	Directives  []string

	Folder           string
	Directory, Inbox shell.Word
	// NativeID, Task and Node are shell words, and Hosts is shell code, all from
	// the scheduler's definition. Task is empty unless the job is an array.
	NativeID, Task, Node, Hosts string

	// Fallbacks are set only where the job's environment lacks them.
	Fallbacks, Env []definitions.Variable
	Cwd            shell.Word

	Stdin, Stdout, Stderr shell.Word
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
	// Ranks is how many the launcher starts.
	Ranks int
	// RankVariables are the launcher's, if its definition names any.
	RankVariables []string
	// Launchers are the names that the MPI launcher may have.
	Launchers, LauncherOptions []shell.Word
	// LauncherScripts is the launcher's own shell code, which may replace the hooks in launcher.sh.
	LauncherScripts []string
	// Wrapper is a tool's command, which each rank puts before Program.
	Wrapper, Program []shell.Word
	// LauncherFallbacks are set last, when Hostfile exists.
	LauncherFallbacks []definitions.Variable
	// Rounds lets a debugger have the program run again, or the job given up, through RoundFile.
	Rounds bool
}

const divider = "\n# The rest is Slipway's own: it claims the job, runs the above, and records how it ends."

// Outline returns the part of a script that comes from the launch.
func Outline(script string) string {
	outline, _, _ := strings.Cut(script, "\n"+divider+"\n")
	return outline
}

// Render returns the script. Every text of the user's is quoted and on one line.
func (s *Spec) Render() string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	function := func(name string, body ...string) {
		line("slipway_%s() {\n\t%s\n}", name, cmp.Or(strings.Join(body, "\n\t"), ":"))
	}
	line("#!%s", cmp.Or(s.Interpreter, "/bin/sh"))
	for _, directive := range s.Directives {
		line("%s", directive)
	}
	line("\n%s", shell.DefineNewline)
	function("environment", s.environment()...)
	function("enter", "slipway_cd "+s.Cwd.Script())
	function("files", fmt.Sprintf("slipway_in=%s slipway_out=%s slipway_err=%s", s.Stdin.Script(), s.Stdout.Script(), s.Stderr.Script()))
	function("setup", s.setup()...)
	function("before", each(s.Before, func(words []shell.Word) string { return shell.Line(words) + " || exit" })...)
	function("move", onlyIf(s.RunIn != "", "slipway_cd "+s.RunIn.Script())...)
	function("launch", s.launch()...)
	function("program", "slipway_exec "+shell.Line(s.Program))

	line("%s", divider)
	function("wrap", strings.TrimSpace("slipway_become "+shell.Line(s.Wrapper))+` "$@"`)
	function("identify", fmt.Sprintf("slipway_id=%s slipway_task=%s", s.NativeID, cmp.Or(s.Task, "''")))
	function("identify_node", "slipway_node="+cmp.Or(s.Node, "''"))
	function("hosts", s.Hosts)
	line("slipway_folder=%s", shell.Word(s.Folder).Script())
	line("slipway_dir=%s", s.Directory.Script())
	line("slipway_note=%s/$slipway_folder", s.Inbox.Script())
	line("slipway_shell=%s", shell.Path(s.Shell).Script())
	line("slipway_login=%s slipway_terminal=%s slipway_label=%s slipway_forward=%s", flag(len(s.Setup) > 0), flag(s.Terminal), flag(s.Label), flag(s.Forward))
	line("slipway_merge=%s slipway_append=%s slipway_hostfile=%s", flag(s.Merge), flag(s.Append), flag(s.Hosts != ""))
	line("slipway_stop=%s slipway_walltime=%d slipway_rounds=%s", shell.Word(s.StopSignal).Script(), s.Walltime/time.Second, flag(s.Rounds))
	line("slipway_launched=%s slipway_rank_count=%d", flag(len(s.Launchers) > 0), s.Ranks)
	line("slipway_redirects=%s slipway_piped=%s slipway_log=%s", flag(s.redirects()), flag(s.piped()), s.Log.Script())
	if s.piped() {
		line("slipway_copier_code=%s", shellescape.Quote(copierPart()))
	}
	if s.Rounds {
		out.WriteString(roundsPart())
	}
	if s.redirects() {
		out.WriteString(redirectPart())
	}
	if len(s.Setup) > 0 {
		out.WriteString(loginPart())
	}
	if s.Label {
		out.WriteString(labelPart())
	}
	if len(s.Launchers) > 0 {
		function("identify_rank", "slipway_rank="+s.RankCode())
		out.WriteString(launcherPart() + rankPart())
	}
	for _, script := range s.LauncherScripts {
		line("%s", strings.TrimSpace(shell.WithoutComments(script)))
	}
	return out.String() + outputPart() + programPart() + runtimePart()
}

func (s *Spec) redirects() bool { return s.Stdout != "" || s.Stderr != "" || s.Merge }

// piped reports whether some output goes to a log of Slipway's own.
func (s *Spec) piped() bool {
	return !s.Terminal && (s.Stdout == "" || (s.Stderr == "" && !s.Merge))
}

func fallback(v definitions.Variable) string {
	return fmt.Sprintf(`[ -n "${%s-}" ] || export %[1]s=%s`, v.Name, v.Value.Script())
}

func (s *Spec) environment() []string {
	return append(each(s.Fallbacks, fallback), each(s.Env, func(v definitions.Variable) string { return "export " + v.Name + "=" + v.Value.Script() })...)
}

func (s *Spec) setup() []string {
	return each(s.Setup, func(code string) string {
		lines := each(strings.Split(strings.TrimRight(code, "\n"), "\n"), func(line string) string { return shell.Word(line).Script() })
		return "slipway_step " + strings.Join(lines, " \\\n\t\t")
	})
}

func (s *Spec) launch() []string {
	if len(s.Launchers) == 0 {
		return []string{"slipway_program"}
	}
	lines := []string{"slipway_find " + s.Program[0].Script(), "slipway_share"}
	lines = append(lines, each(s.LauncherFallbacks, fallback)...)
	for _, name := range shell.Variables(s.Cwd, s.RunIn, s.Program[0]) {
		lines = append(lines, onlyIf(name != "HOME", fmt.Sprintf(`slipway_carry %s "$%[1]s"`, name))...)
	}
	launcher := s.Launchers[0].Script()
	if len(s.Launchers) > 1 {
		lines = append(lines, "slipway_pick "+shell.Line(s.Launchers))
		launcher = `"$slipway_found"`
	}
	return append(lines, strings.TrimSpace("slipway_launcher_start "+launcher+" "+shell.Line(s.LauncherOptions)))
}

func each[T any](items []T, write func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = write(item)
	}
	return lines
}

func onlyIf(condition bool, line string) []string {
	if condition {
		return []string{line}
	}
	return nil
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return "''"
}
