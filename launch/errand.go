package launch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"maps"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

//go:embed errand.sh
var errandRunner string

// errand is a command for the login node, such as a build. It is a job script of its own, in a
// folder within the job's, so that it gets its cwd, variables, setup and modules as the program will.
type errand struct {
	jobscript.Spec
	folder string
	files  map[string]string
}

func (d *Description) errand(site *resourcemgr.Site, folder string, output shell.Word, program ...shell.Word) errand {
	directory := site.Place.Directory + shell.Word("/"+folder)
	spec := jobscript.Spec{
		Folder: site.Place.Folder + "-build", Directory: directory, Inbox: directory, NativeID: "build",
		ManagerDirectory: site.Directory,
		Cwd:              within(site.Home, d.Cwd), Log: cmp.Or(output, directory+"/output"), Shell: site.Config.Shell,
		// With any setup, it runs in a login shell.
		Setup: append(d.setupCode(site), "true"), Program: program, Env: d.environment(),
	}
	spec.Fallbacks = fallbacks(site, spec.Cwd)
	return errand{Spec: spec, folder: folder}
}

// texts returns the errand's files by their names in the job's folder.
func (e errand) texts() map[string]string {
	texts, _ := e.Render()
	maps.Copy(texts, e.files)
	return inFolder(e.folder, texts)
}

// run gives read the errand's output once it has ended, and cwd without its symbolic links.
func (e errand) run(ctx context.Context, w *resourcemgr.JobHost, cwd string, read func(resolved string, output io.Reader)) (code int, stderr string, err error) {
	if err := w.WriteScripts(ctx, e.texts()); err != nil {
		return 0, "", err
	}
	arguments := []string{e.Directory.Text(), cwd, e.Log.Text(), cmp.Or(w.Place.Sh, "/bin/sh")}
	// The input stays open, and empty, for as long as the errand is wanted.
	input, wanted := io.Pipe()
	defer wanted.Close()
	output, sink := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		buffered := bufio.NewReader(output)
		resolved, _ := buffered.ReadString(0)
		read(strings.TrimRight(resolved, "\n\x00"), buffered)
	}()
	code, stderr, err = w.Run(ctx, shell.WithArguments(errandRunner, arguments...), input, sink)
	_ = sink.Close()
	<-done
	return code, stderr, err
}

// ask runs one of a tool's commands as an errand, if it has that command.
func (d *Description) ask(ctx context.Context, w *resourcemgr.JobHost, t *tool, variables definitions.Variables, name string) (records []definitions.Record, err error) {
	if !t.Commands.Has(name) {
		return nil, nil
	}
	folder := name + "." + rand.Text()[:8]
	variables.Files = w.Place.Directory + shell.Word("/"+folder+"/files")
	scope, err := t.scope(variables)
	if err != nil {
		return nil, err
	}
	command, err := scope.Command(name)
	if fault.Is(err, fault.Unsupported) {
		// With these settings there is nothing to ask.
		return nil, nil
	}
	files, errFiles := scope.Files()
	if err = cmp.Or(err, errFiles); err != nil {
		return nil, err
	}
	e := d.errand(&w.Site, folder, "", command.Argv...)
	e.Env, e.files = append(e.Env, command.Env...), inFolder("files", files)
	e.Stdin, e.Wrapper = command.Stdin, unsetWrapper(command, w.Place.Sh)
	timed, stop := context.WithTimeout(ctx, command.Timeout)
	defer stop()
	var reading definitions.Reading
	code, stderr, err := e.run(timed, w, ".", func(_ string, output io.Reader) {
		reading = t.Read(name, output, func(record definitions.Record) { records = append(records, record) })
	})
	where, verdict := w.Where(), t.Judge(name, reading, stderr, code)
	switch {
	case ctx.Err() == nil && errors.Is(timed.Err(), context.DeadlineExceeded):
		return nil, fault.New(fault.Unreachable, "%s on %s gave no answer within %v", command.Argv[0].Text(), where, command.Timeout)
	case err == nil && (code != 0 || (t.debugs() && verdict.Meaning == definitions.Impossible)):
		return nil, fault.New(fault.Unsupported, "%s cannot be used on %s: %s", t.Name, where, verdict.Words)
	}
	return records, err
}

func inFolder(folder string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, text := range files {
		moved[folder+"/"+name] = text
	}
	return moved
}
