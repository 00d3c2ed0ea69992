package submit

import (
	"context"
	"log/slog"
	"path"
	"slices"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// placeSibling copies the file for the scheduler into the folder of the user's script, since a job can ask which
// folder it came from. It returns the submit command with that copy, or as it is if the folder takes no file.
func (s *sender) placeSibling(ctx context.Context, rendered *Rendered) definitions.Invocation {
	command := rendered.Command
	if rendered.Sibling == "" {
		return command
	}
	file := host.File{Path: rendered.Sibling, Data: []byte(rendered.Files[jobscript.BatchName])}
	if err := s.monitor.Host.Write(ctx, file); err != nil {
		slog.Info("a script is submitted from the job's folder", "job", s.job.ID, "error", err)
		s.warnings = []string{"no file can be made in " + path.Dir(rendered.Sibling) +
			", so a script that asks the scheduler for its own path is given one in the job's folder"}
		return command
	}
	command.Argv = slices.Clone(command.Argv)
	for i, word := range command.Argv {
		if folder, name := path.Split(string(word)); name == jobscript.BatchName && path.Base(folder) == s.job.Folder {
			command.Argv[i] = shell.Word(rendered.Sibling)
		}
	}
	return command
}

// removeSibling takes back what placeSibling has done. If it cannot, the job does so when it starts.
func (s *sender) removeSibling(ctx context.Context, rendered *Rendered) {
	if rendered.Sibling != "" {
		_ = s.monitor.Host.Remove(context.WithoutCancel(ctx), rendered.Sibling)
	}
}
