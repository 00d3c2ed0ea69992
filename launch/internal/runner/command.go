// Package runner runs what a launch needs outside its job: builds, small scripts, and the commands of
// profilers and debuggers. It is the only place that runs a command of a tool's definition.
package runner

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the script
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"sync"

	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

//go:embed command.sh
var commandScript string

// Command is a command for the login node, such as a build. It is a job script of its own, in a
// folder within the job's, so that it gets its cwd, variables, setup and modules as the program will.
type Command struct {
	jobscript.Spec
	// Files go into the command's folder, beside its script.
	Files map[string]string
	// WithAgent lets the command use the user's SSH agent, if ForwardAgent says so.
	WithAgent bool

	subfolder string
}

// Exit is how a command has ended. Stderr has only what went wrong around the command, whose own is in its output.
type Exit struct {
	Code   int
	Stderr string
}

// Why returns the words for a command's failure, given what it has printed.
func (e Exit) Why(output string) string {
	return cmp.Or(WithoutOwnName(output+e.Stderr), fmt.Sprint("exit code ", e.Code))
}

var ownName = regexp.MustCompile(`(?m)^slipway: `)

// WithoutOwnName returns a job script's output for use within a message. The script begins each complaint with
// "slipway: ", and so does a client that shows the message.
func WithoutOwnName(output string) string {
	return strings.TrimSpace(ownName.ReplaceAllString(output, ""))
}

// NewCommand returns a command that runs program as a launch would. subfolder is its folder within the job's.
func NewCommand(d *description.Description, site *resourcemgr.Site, subfolder string, program ...shell.Word) *Command {
	directory := site.Place.Directory + shell.Word("/"+subfolder)
	cwd := d.CwdOn(site)
	return &Command{subfolder: subfolder, Spec: jobscript.Spec{
		Folder:           site.Place.Folder + "-build",
		Directory:        directory,
		ManagerDirectory: site.Directory,
		Inbox:            directory,
		NativeID:         "build",
		Cwd:              cwd,
		Log:              directory + "/output",
		Shell:            site.Config.Shell,
		// With any setup, the command runs in a login shell.
		Setup:     append(d.SetupCode(site), "true"),
		Program:   program,
		Env:       d.Environment(),
		Fallbacks: description.Fallbacks(site, cwd),
	}}
}

// UniqueFolder returns a name for the folder of a command that may run several times at once.
func UniqueFolder(purpose string) string { return purpose + "." + rand.Text()[:8] }

// Texts returns the command's files by their names in the job's folder.
func (c *Command) Texts() map[string]string {
	texts, _ := c.Render()
	maps.Copy(texts, c.Files)
	return InFolder(c.subfolder, texts)
}

// Run runs the command until it ends, or ctx does. Then it gives read the real path of folder, and the output.
func (c *Command) Run(
	ctx context.Context, host *resourcemgr.JobHost, folder string, read func(resolved string, output io.Reader),
) (Exit, error) {
	if err := host.WriteScripts(ctx, c.Texts()); err != nil {
		return Exit{}, err
	}
	script := shell.WithArguments(commandScript, c.Directory.Text(), folder, c.Log.Text(), Sh(&host.Site))
	// The input stays open, and empty, for as long as the command is wanted.
	input, keepAlive := io.Pipe()
	defer keepAlive.Close()

	output, sink := io.Pipe()
	var reader sync.WaitGroup
	reader.Go(func() {
		buffered := bufio.NewReader(output)
		resolved, _ := buffered.ReadString(0)
		read(strings.TrimRight(resolved, "\n\x00"), buffered)
	})
	run := host.Run
	if c.WithAgent {
		run = host.RunWithAgent
	}
	code, stderr, err := run(ctx, script, input, sink)
	_ = sink.Close()
	reader.Wait()
	return Exit{Code: code, Stderr: stderr}, err
}

// Fields runs the command, and returns its output cut at each NUL. The first field has what the setup printed.
func (c *Command) Fields(ctx context.Context, host *resourcemgr.JobHost) ([]string, Exit, error) {
	var output []byte
	exit, err := c.Run(ctx, host, ".", func(_ string, from io.Reader) { output, _ = io.ReadAll(from) })
	return strings.Split(string(output), "\x00"), exit, err
}

// InFolder returns files, given by name, with their names in a folder.
func InFolder(folder string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, text := range files {
		moved[folder+"/"+name] = text
	}
	return moved
}
