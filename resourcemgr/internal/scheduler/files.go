package scheduler

import (
	"context"
	"path"

	"slipway/definitions"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// FilesFolder names a definition's files by their content, so that those of a running job never change.
func FilesFolder(definition *definitions.Definition) string {
	return path.Join(jobscript.Files, definition.FilesSum())
}

// RuntimeFile returns a job script's runtime as a file in the manager's directory. A file that is there already is
// kept, since it has the same content.
func (s *Scheduler) RuntimeFile(runtime jobscript.Runtime) host.File {
	return host.File{Path: path.Join(s.settings.Directory, runtime.Path()), Data: []byte(runtime.Text), Mode: host.Keep}
}

// Install makes sure that the inbox and the definition's files are on the host, and writes more files with them.
func (s *Scheduler) Install(ctx context.Context, more ...host.File) error {
	if s.settings.Directory == "" {
		return nil
	}
	files := []host.File{{Path: s.settings.Inbox + "/", Mode: host.Keep}}
	for name, data := range s.Definition.FileContents() {
		files = append(files, host.File{
			Path: path.Join(s.settings.Directory, s.filesFolder, name),
			Data: data,
			Mode: host.Keep,
		})
	}
	return s.host.Write(ctx, append(files, more...)...)
}
