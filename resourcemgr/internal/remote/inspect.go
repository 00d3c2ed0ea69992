package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

// readSections runs a script that reads a profile, and returns the first count sections of its output.
// The script ends each with a line that is its $1. What a profile leaves running holds the output
// open, so the script has a session of its own, and kills all of that when it ends.
func (h *sshHost) readSections(ctx context.Context, script string, count int, timeout time.Duration) ([]string, error) {
	mark := rand.Text()
	script = line("set --", mark, host.ReportSurroundings) + script + `kill -s KILL -- "-$$"`
	c, err := h.link.startPrivate(ctx, script, sessionOptions{use: forProfile})
	if err != nil {
		return nil, err
	}
	defer c.close()
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(waiting, c.close)()
	var sections []string
	for len(sections) < count && err == nil {
		var output strings.Builder
		err = copyUntil(&output, c.stdout, mark)
		sections = append(sections, output.String())
	}
	switch {
	case err == nil:
		return sections, nil
	case errors.Is(waiting.Err(), context.DeadlineExceeded):
		return nil, fault.New(fault.Unreachable,
			"the login shell on %s has not got through its profile and the manager's setup in %v; "+
				"see that they wait for nothing without a terminal", h.Name(), timeout)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, h.link.earlyEnd("")
}

// inspect learns the host's names and its tar, and the surroundings before and after the account's profile.
func (h *sshHost) inspect(ctx context.Context) error {
	sections, err := h.readSections(ctx, source("inspect.sh"), 4, startTimeout)
	if err != nil {
		return err
	}
	facts := append(strings.Split(sections[1], "\n"), "", "", "")
	h.node, h.user, h.tarOptions = facts[0], facts[1], facts[2]
	var found bool
	h.plain, found = host.ReadSurroundings(sections[2])
	if !found || h.plain.Env.Get("HOME") == "" {
		return fault.New(fault.Unsupported,
			"%s does not tell its environment: /usr/bin/env -0 must work there, and HOME be set", h.Name())
	}
	h.login, found = host.ReadSurroundings(sections[3])
	if found {
		return nil
	}
	// The profile may have read the command from the input, as one does that asks a question or runs ssh.
	const asArgument = `"${SHELL:-/bin/sh}" -l -c "$2" </dev/null 2>/dev/null; printf '\n%s\n' "$1"` + "\n"
	sections, err = h.readSections(ctx, asArgument, 1, startTimeout)
	if err != nil {
		return err
	}
	h.login, found = host.ReadSurroundings(sections[0])
	if !found {
		// A profile that ends the shell leaves what "ssh host command" would get.
		h.login = h.plain
	}
	return nil
}

// profileHost is the host, for commands that read a profile.
type profileHost struct{ *sshHost }

// Run joins the command's two outputs. They go to stdout if it succeeds, and otherwise to the result's Stderr.
func (h profileHost) Run(ctx context.Context, command host.Command, stdout io.Writer) (host.Result, error) {
	_, definition := h.define(command)
	script := source("command.sh") + definition +
		"(\n" + h.invoke("exec", command) + "\n) </dev/null 2>&1\n" +
		`printf '\n%s\n' "$1" "$?" "$1"` + "\n"
	sections, err := h.readSections(ctx, script, 2, command.Timeout)
	if err != nil {
		return host.Result{}, err
	}
	code, err := strconv.Atoi(strings.TrimSpace(sections[1]))
	switch {
	case err != nil:
		return host.Result{}, h.cannotStart(command, sections[1])
	case sections[0] == notInstalled:
		return host.Result{}, &host.NotInstalled{Program: command.Argv[0], Host: h.Name()}
	case code == 0:
		_, err = io.WriteString(stdout, sections[0])
		return host.Result{}, err
	}
	var complaint fault.Tail
	_, _ = io.WriteString(&complaint, sections[0])
	return host.Result{ExitCode: code, Stderr: complaint.String()}, nil
}
