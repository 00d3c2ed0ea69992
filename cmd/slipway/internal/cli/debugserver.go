package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"slipway/launch/debug/editors"
	"slipway/resourcemgr"
)

// serve is slipway debug --server.
func (v *debugVerb) serve(command *cobra.Command, o *launchOptions, args []string) error {
	defer v.removeWritten()
	if v.job != "" {
		return v.join(o)
	}
	o.debug.mode = "server"
	o.submitted = func(job resourcemgr.Job) error { return v.configure(job.ID, "") }
	_, err := v.runJob(command, o, args)
	return err
}

// join follows a job that exists. Unlike one that this command has submitted, it is not cancelled by Ctrl-C.
func (v *debugVerb) join(o *launchOptions) error {
	status, err := v.reportStatus()
	if err != nil {
		return err
	}
	job, err := call[resourcemgr.Job](v.app, "job/get", params{"id": v.job})
	if err != nil {
		return err
	}
	if err := v.configure(job.ID, o.debug.ranks); err != nil {
		return err
	}
	_, err = v.followToEnd(v.ctx, job, o, status)
	return err
}

// removeWritten removes the files whose addresses now lead nowhere, unless the user has changed them.
func (v *debugVerb) removeWritten() {
	for _, file := range v.written {
		path := filepath.Join(v.output, file.Name)
		if text, _ := os.ReadFile(path); string(text) == file.Text {
			_ = os.Remove(path)
		}
	}
}

// configure prints or writes the configurations.
func (v *debugVerb) configure(id, ranks string) error {
	if err := v.showProgress(); err != nil {
		return err
	}
	request := params{"id": id, "format": v.format, "ranks": ranks, "localGdb": v.gdb}
	result, err := show(v.app, "debug/configurations", request, func(result editors.Configurations) error {
		warn(result.Warnings)
		if v.output != "" {
			return nil
		}
		return printConfigurations(result)
	})
	if err != nil {
		return err
	}
	if v.output != "" {
		if err := v.write(result.Files); err != nil {
			return err
		}
	}
	notice("each rank of job %s starts when its gdb connects; leave this command running", id)
	return nil
}

func (v *debugVerb) write(files []editors.File) error {
	if err := os.MkdirAll(v.output, 0o777); err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(v.output, file.Name)
		if err := setAside(path); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Text), 0o600); err != nil {
			return err
		}
		v.written = append(v.written, file)
		notice("wrote %s", path)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// setAside renames a file that is in the way, since the user may have edited it.
func setAside(path string) error {
	if !exists(path) {
		return nil
	}
	kept := path + "~"
	for exists(kept) {
		kept += "~"
	}
	if err := os.Rename(path, kept); err != nil {
		return err
	}
	notice("kept the earlier %s as %s", path, kept)
	return nil
}

func printConfigurations(result editors.Configurations) error {
	var text string
	for i, file := range result.Files {
		if len(result.Files) > 1 || result.Format == editors.GDB {
			text += fmt.Sprintf("# rank %d\n", result.Ranks[i].Rank)
		}
		argv, isCommand := result.Configurations[i]["argv"].([]any)
		if !isCommand {
			text += file.Text
			continue
		}
		var words []string
		for _, word := range argv {
			words = append(words, fmt.Sprint(word))
		}
		text += shellescape.QuoteCommand(words) + "\n"
	}
	return printCode(text)
}
