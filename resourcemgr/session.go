package resourcemgr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/remote"
	"slipway/resourcemgr/jobscript"
)

// session is a manager from its start to its stop: a host, and the commands to run there.
type session struct {
	service *Service
	manager *manager
	config  Config
	host    host.Host
	// link is nil for this machine. The session ends with it.
	link *remote.Link
	user string
	// directory is the manager's, with its variables filled in.
	directory, inbox string
	tools            atomic.Pointer[tools]
	// sending bounds the submit commands that run at once.
	sending chan struct{}
	// activity counts the changes to the manager's jobs.
	activity     atomic.Int64
	requeueCodes requeueCodes

	ctx  context.Context
	stop context.CancelFunc
	schedule
}

// tools is a definition, and the name of the folder for its files.
type tools struct {
	definition *definitions.Definition
	folder     string
}

func (s *Service) newSession(ctx context.Context, m *manager, config Config, definition *definitions.Definition, asked *atomic.Bool) (*session, error) {
	machine, link, err := s.connect(ctx, m, config, asked)
	if err != nil {
		return nil, err
	}
	installation, err := s.store.Installation()
	if err = cmp.Or(err, checkNeeds(ctx, machine, definition)); err != nil {
		return nil, err
	}
	directory, err := s.directory(config, machine.Getenv).Expand(machine.Getenv)
	if err == nil && !path.IsAbs(directory) {
		err = fmt.Errorf("%s is not an absolute path", directory)
	}
	if err != nil {
		return nil, fault.At("directory", "of the manager %s on %s: %v", config.Name, machine.Name(), err)
	}
	c := &session{service: s, manager: m, config: config, host: machine, link: link, user: machine.User(), directory: path.Clean(directory), sending: make(chan struct{}, 4)}
	c.inbox = path.Join(directory, jobscript.Inbox, installation+"."+config.Name)
	c.tools.Store(c.toolsFor(definition))
	c.ctx, c.stop = context.WithCancel(s.ctx)
	c.initSchedule()
	return c, nil
}

// checkNeeds spares a job that could be started, but neither watched nor ended.
func checkNeeds(ctx context.Context, machine host.Host, definition *definitions.Definition) error {
	missing, err := machine.Lacks(ctx, definition.Needs...)
	if err == nil && len(missing) > 0 {
		err = &host.NotInstalled{Program: strings.Join(missing, ", "), Host: machine.Name()}
	}
	return err
}

func (s *Service) directory(config Config, getenv func(string) string) shell.Word {
	switch {
	case config.Directory != "":
		return shell.Path(config.Directory)
	case config.Host == "":
		return shell.Word(filepath.ToSlash(s.State))
	case path.IsAbs(getenv("XDG_STATE_HOME")):
		return shell.Variable("XDG_STATE_HOME") + "/slipway"
	}
	return shell.Path("~/.local/state/slipway")
}

// lost reports whether the link to the host has died.
func (c *session) lost() bool { return c.link != nil && c.link.Err() != nil }

func (c *session) definition() *definitions.Definition { return c.tools.Load().definition }

func (c *session) toolsFor(definition *definitions.Definition) *tools {
	if current := c.tools.Load(); current != nil && current.definition == definition {
		return current
	}
	return &tools{definition: definition, folder: filesFolder(definition)}
}

// filesFolder names a definition's files by their content, so that a running job's never change.
func filesFolder(definition *definitions.Definition) string {
	sum, files := sha256.New(), definition.FileContents()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%s %d %s", name, len(files[name]), files[name])
	}
	return fmt.Sprintf("%s/%x", jobscript.Files, sum.Sum(nil)[:6])
}

// install makes sure that the inbox and the definition's files are on the host, and writes more with them.
func (c *session) install(ctx context.Context, more ...host.File) error {
	if c.directory == "" {
		return nil
	}
	tools := c.tools.Load()
	files := []host.File{{Path: c.inbox + "/", Mode: host.Keep}}
	for name, data := range tools.definition.FileContents() {
		files = append(files, host.File{Path: path.Join(c.directory, tools.folder, name), Data: data, Mode: host.Keep})
	}
	return c.host.Write(ctx, append(files, more...)...)
}

func (c *session) jobDirectory(r *record) string {
	if r.Directory != "" || r.Folder == "" {
		return r.Directory
	}
	return path.Join(c.directory, jobscript.Jobs, r.Folder)
}

// update is the ledger's, and also notes where the job is.
func (c *session) update(job *record, change func(*record)) (*record, error) {
	return c.service.jobs.update(job, func(r *record) {
		r.Directory = c.jobDirectory(r)
		change(r)
	})
}

func (c *session) setHealth(err error) {
	c.service.mu.Lock()
	defer c.service.mu.Unlock()
	if c.ctx.Err() == nil && !c.lost() && !fault.Is(err, fault.Cancelled) {
		c.service.show(c.manager, running, err)
	}
}

func (c *session) command(invocation definitions.Invocation) (host.Command, error) {
	var failure error
	expand := func(word shell.Word) string {
		text, err := word.Expand(c.host.Getenv)
		failure = cmp.Or(failure, err)
		return text
	}
	command := host.Command{Stdin: expand(invocation.Stdin), Unset: invocation.Unset, Timeout: c.config.CommandTimeout.Or(invocation.Timeout)}
	for _, word := range invocation.Argv {
		command.Argv = append(command.Argv, expand(word))
	}
	for _, variable := range invocation.Env {
		command.Env = append(command.Env, variable.Name+"="+expand(variable.Value))
	}
	if failure != nil {
		return command, fault.At("manager", "on %s, %v", c.host.Name(), failure)
	}
	return command, nil
}

// run runs one of the definition's commands. The error is for one that never started.
func (c *session) run(ctx context.Context, name string, command host.Command, emit func(definitions.Record)) (definitions.Verdict, error) {
	definition := c.definition()
	output, input := io.Pipe()
	read := make(chan definitions.Reading)
	go func() { read <- definition.Read(name, output, emit) }()
	result, err := c.host.Run(ctx, command, input)
	_ = input.Close()
	verdict := definition.Judge(name, <-read, result.Stderr, result.ExitCode)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return definitions.Verdict{Meaning: definitions.Uncertain, Words: fmt.Sprintf("no answer within %v %s", command.Timeout, result.Stderr)}, nil
	case result.Killed && err == nil:
		return definitions.Verdict{Meaning: definitions.Uncertain, Words: "it was killed " + result.Stderr}, nil
	}
	return verdict, err
}

// render returns one of the definition's commands, once its files are on the host.
func (c *session) render(ctx context.Context, name string, variables definitions.Variables) (host.Command, error) {
	tools := c.tools.Load()
	variables.User = c.user
	variables.Root = cmp.Or(variables.Root, shell.Word(path.Join(c.directory, jobscript.Jobs)))
	variables.Files = shell.Word(path.Join(c.directory, tools.folder))
	scope, err := tools.definition.Scope(variables, c.config.Attributes)
	if err != nil {
		return host.Command{}, err
	}
	invocation, err := scope.Command(name)
	if err != nil {
		return host.Command{}, err
	}
	command, err := c.command(invocation)
	return command, cmp.Or(err, c.install(ctx))
}

// ask renders and runs a command. Unless it is an error, the verdict is Fine or Gone.
func (c *session) ask(ctx context.Context, name string, variables definitions.Variables, emit func(definitions.Record)) (definitions.Verdict, error) {
	command, err := c.render(ctx, name, variables)
	if err != nil {
		return definitions.Verdict{}, err
	}
	verdict, err := c.run(ctx, name, command, emit)
	return verdict, cmp.Or(err, verdict.Err(c.subject(name, command)))
}

func (c *session) query(ctx context.Context, name string, variables definitions.Variables, emit func(definitions.Record)) error {
	_, err := c.ask(ctx, name, variables, emit)
	return err
}

// subject names a command in an error: by its program, unless that only runs a script.
func (c *session) subject(name string, command host.Command) string {
	if program := path.Base(command.Argv[0]); program != "sh" {
		name = program
	}
	return name + " on " + c.host.Name()
}

func (c *session) pollInterval() time.Duration {
	return c.config.PollInterval.Or(c.definition().PollInterval.Or(30 * time.Second))
}

func (c *session) grace() time.Duration {
	return c.definition().Grace.Or(min(max(3*c.pollInterval(), 3*time.Second), 90*time.Second))
}
