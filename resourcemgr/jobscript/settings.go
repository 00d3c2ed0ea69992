package jobscript

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway/definitions/shell"
)

//go:embed load.sh
var loadScript string

// settings returns the text of settings.sh: the variables and functions that the runtime needs to know of this job.
func (s *Spec) settings() string {
	var out code
	out.line("# What Slipway's runtime needs to know about this job. %s reads this file.", Name)
	out.line("%s", shell.DefineNewline)
	out.line("slipway_folder=%s", shell.Word(s.Folder).Script())
	out.line("slipway_note=%s/$slipway_folder", s.Inbox.Script())
	out.line("slipway_shell=%s", shell.Path(s.Shell).Script())
	out.line("slipway_log=%s", s.Log.Script())
	out.line("slipway_stop=%s", shell.Word(s.StopSignal).Script())
	out.line("slipway_walltime=%d", s.Walltime/time.Second)
	out.line("slipway_rank_count=%d", s.Ranks)
	if len(s.OnlyTasks) > 0 {
		out.line("slipway_only_tasks='%s'", strings.Trim(fmt.Sprint(s.OnlyTasks), "[]"))
	}

	out.flag("slipway_append", s.Append)
	out.flag("slipway_batch", s.Batch != nil)
	out.flag("slipway_forward", s.Forward)
	out.flag("slipway_hostfile", s.Hosts != "")
	out.flag("slipway_label", s.Label)
	out.flag("slipway_launched", s.hasLauncher())
	out.flag("slipway_login", len(s.Setup) > 0)
	out.flag("slipway_piped", s.piped())
	out.flag("slipway_redirects", s.redirects())
	out.flag("slipway_rounds", s.Rounds)
	out.flag("slipway_terminal", s.Terminal)
	out.flag("slipway_within", s.Within)
	out.flag("slipway_wrapped", s.wrapped())
	out.flag("slipway_tool_finds", s.ToolFindsProgram)
	out.flag("slipway_user_wrapper", len(s.UserWrapper) > 0)

	out.function("slipway_identify", fmt.Sprintf("slipway_id=%s slipway_task=%s", s.NativeID, cmp.Or(s.Task, "''")))
	out.function("slipway_identify_node", "slipway_node="+cmp.Or(s.Node, "''"))
	if s.hasLauncher() {
		out.function("slipway_identify_rank", "slipway_rank="+s.RankCode())
		out.line("slipway_ranks_per_node=%d slipway_threads=%d", s.RanksPerNode, max(s.Threads, 1))
		out.function("slipway_hosts", s.Hosts)
		out.function("slipway_fall_back", s.fallBack()...)
		out.function("slipway_prepare_launcher", s.launcherPreparation()...)
	}
	var unset string
	if len(s.Unset) > 0 {
		unset = "unset " + arguments(s.Unset)
	}
	out.function("slipway_unset", unset)
	if s.Batch != nil {
		s.Batch.writeSettings(&out)
	}
	out.WriteString(shell.WithoutComments(loadScript))
	return out.String()
}

// launcherPreparation returns what the first node does just before it starts the launcher.
func (s *Spec) launcherPreparation() []string {
	var lines []string
	// The launch line does not check these.
	for _, name := range shell.Variables(slices.Concat(s.Launchers, s.LauncherOptions)...) {
		lines = append(lines, ": "+shell.Variable(name).Script())
	}
	for _, variable := range s.LauncherFallbacks {
		// The value may read a variable that the job lacks, which matters only if the fallback is needed.
		lines = append(lines, fmt.Sprintf(`[ -n "${%s-}" ] || export %s`, variable.Name, assignment(variable)))
	}
	for _, name := range shell.Variables(s.Cwd, s.RunIn, s.Program[0], cmp.Or(s.UserWrapper...)) {
		if name != "HOME" {
			lines = append(lines, fmt.Sprintf(`slipway_carry %s "$%[1]s"`, name))
		}
	}
	if s.Stdin != "" {
		lines = append(lines, `slipway_carry SLIPWAY_STDIN "$SLIPWAY_STDIN"`)
	}
	if len(s.Launchers) > 1 {
		lines = append(lines, "slipway_pick "+arguments(s.Launchers), "slipway_chosen=$slipway_found")
	}
	return lines
}

// flag sets a variable to 1, or to nothing.
func (c *code) flag(name string, on bool) {
	if on {
		c.line("%s=1", name)
	} else {
		c.line("%s=''", name)
	}
}
