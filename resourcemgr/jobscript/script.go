package jobscript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/shell"
)

const divider = "\n# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.\n"

// Outline returns the part of a script that comes from the launch.
func Outline(script string) string {
	outline, _, _ := strings.Cut(script, divider)
	return outline
}

// script returns the text of job.sh. It names its files by their whole paths, since a scheduler runs a copy of it.
func (s *Spec) script(runtime Runtime) string {
	var out code
	out.line("#!%s", cmp.Or(s.Interpreter, "/bin/sh"))
	for _, directive := range s.Directives {
		out.line("%s", directive)
	}
	out.line("")
	out.function("slipway_job", s.steps()...)
	if s.wrapped() {
		out.line("\n# The program runs under this command.")
		out.function("slipway_wrap", s.wrapping()...)
	}

	out.WriteString(divider)
	if strings.Contains(string(s.Directory+s.ManagerDirectory), "\n") {
		out.line("%s", shell.DefineNewline)
	}
	out.line("slipway_dir=%s", s.Directory.Script())
	out.line("slipway_runtime=%s/%s", s.ManagerDirectory.Script(), runtime.Path())
	// These two count parts of this very text, so they stay with it.
	if len(s.Setup) > 0 {
		out.line("slipway_setups=%d", len(s.Setup))
	}
	if s.hasLauncher() {
		out.line("slipway_launcher_words=%d", 1+len(s.LauncherOptions))
	}
	// 125 is the status of a job that cannot use its folder.
	out.line(`command . "$slipway_dir/%s" || exit 125`, SettingsName)
	out.line(`slipway_main "$@"`)
	return out.String()
}

// steps returns the lines of slipway_job. runtime/steps.sh has their commands.
func (s *Spec) steps() []string {
	var lines []string
	for _, variable := range s.Fallbacks {
		lines = append(lines, whenDue("export", "slipway_default "+assignment(variable), variable.Value))
	}
	for _, variable := range s.Env {
		lines = append(lines, whenDue("export", "slipway_export "+assignment(variable), variable.Value))
	}
	if s.Batch == nil || !s.Batch.Stays {
		lines = append(lines, whenDue("cd", "slipway_cd "+s.Cwd.Script(), s.Cwd))
	}
	if streams := s.streams(); len(streams) > 0 {
		line := "slipway_streams " + strings.Join(streams, " ")
		lines = append(lines, whenDue("streams", line, s.Stdin, s.Stdout, s.Stderr, s.StdoutName, s.StderrName))
	}
	for _, piece := range s.Setup {
		lines = append(lines, setupLine(piece))
	}
	for _, command := range s.Before {
		lines = append(lines, whenDue("once", "slipway_once "+arguments(command), command...))
	}
	if s.RunIn != "" {
		lines = append(lines, whenDue("move", "slipway_move "+s.RunIn.Script(), s.RunIn))
	}
	if len(s.Launchers) > 1 {
		lines = append(lines, "# The launcher is whichever of these is earliest in PATH: "+arguments(s.Launchers))
	}
	return append(lines, s.launchLine())
}

// whenDue returns the line of a step that is made of words. A step's command knows when it is skipped, but the shell
// would fail before that on a variable that is unset. So a line that reads a variable asks first.
func whenDue(step, line string, words ...shell.Word) string {
	mayBeUnset := func(name string) bool { return name != "HOME" }
	if slices.ContainsFunc(shell.Variables(words...), mayBeUnset) {
		return fmt.Sprintf("slipway_due %s && %s", step, line)
	}
	return line
}

// streams returns the arguments of slipway_streams.
func (s *Spec) streams() []string {
	var words []string
	if s.Stdin != "" {
		words = append(words, "stdin="+s.Stdin.Script())
	}
	if s.Stdout != "" {
		words = append(words, "stdout="+s.Stdout.Script())
	}
	if s.Stderr != "" {
		words = append(words, "stderr="+s.Stderr.Script())
	}
	if s.StdoutName != "" {
		words = append(words, "stdoutName="+s.StdoutName.Script())
	}
	if s.StderrName != "" {
		words = append(words, "stderrName="+s.StderrName.Script())
	}
	if s.Merge {
		words = append(words, "merge")
	}
	return words
}

// setupLine quotes each line of a piece of setup, since it is code for another shell.
func setupLine(piece string) string {
	var quoted []string
	for line := range strings.SplitSeq(strings.TrimRight(piece, "\n"), "\n") {
		quoted = append(quoted, shell.Word(line).Script())
	}
	return "slipway_setup " + strings.Join(quoted, " \\\n\t\t")
}

// launchLine returns the last step. Each rank reads it too, and may lack the variables in the launcher's words. So
// those are checked only on the first node, by slipway_prepare_launcher.
func (s *Spec) launchLine() string {
	if s.Batch != nil {
		return strings.TrimSpace("slipway_script " + arguments(s.Program))
	}
	words := []string{"slipway_launch"}
	if s.hasLauncher() {
		for _, word := range slices.Concat(s.Launchers[:1], s.LauncherOptions) {
			words = append(words, word.UncheckedScript())
		}
	}
	return strings.Join(append(words, arguments(s.Program)), " ")
}

// wrapping returns the lines of slipway_wrap, which gets the program and its arguments.
func (s *Spec) wrapping() []string {
	if len(s.UserWrapper) == 0 {
		return []string{"slipway_become " + arguments(s.Wrapper) + ` "$@"`}
	}
	outside, inside := []shell.Word(nil), s.Wrapper
	if s.ToolOutside {
		outside, inside = inside, outside
	}
	command := slices.Concat(outside, []shell.Word{shell.Variable("slipway_file")}, s.UserWrapper[1:], inside)
	return []string{
		"slipway_require wrapper " + s.UserWrapper[0].Script(),
		"slipway_become " + arguments(command) + ` "$@"`,
	}
}

func assignment(variable definitions.Variable) string {
	return variable.Name + "=" + variable.Value.Script()
}

// arguments returns words as the arguments of a command.
func arguments(words []shell.Word) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word.Script()
	}
	return strings.Join(quoted, " ")
}

// code is a shell file that is being written.
type code struct{ strings.Builder }

func (c *code) line(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// function defines a function. The shell does not allow an empty one.
func (c *code) function(name string, body ...string) {
	c.line("%s() {\n\t%s\n}", name, cmp.Or(strings.Join(body, "\n\t"), ":"))
}
