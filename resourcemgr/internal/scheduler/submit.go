package scheduler

import (
	"bytes"
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

// Submission is a submit command, or an interactive one, that is ready to run.
type Submission struct {
	scheduler *Scheduler
	command   host.Command
}

// Submission prepares a rendered command. It is to run in the first of dirs that exists.
func (s *Scheduler) Submission(invocation definitions.Invocation, dirs ...string) (*Submission, error) {
	command, err := s.expand(invocation)
	if err != nil {
		return nil, err
	}
	command.Dirs = dirs
	// The job runs the manager's setup itself, and here no scheduler needs it first.
	command.BeforeSetup = s.Detaches()
	return &Submission{scheduler: s, command: command}, nil
}

// Detaches reports whether the submit command is the job itself, which then only this machine can see.
func (s *Scheduler) Detaches() bool { return s.Definition.Commands.Get(definitions.Submit).Detach }

// Reply is what a scheduler has made of a submission. It has either a NativeID or a Failure.
type Reply struct {
	NativeID string
	// Cluster is set if the scheduler names the one that took the job.
	Cluster string
	// Warnings is what else the command has said while it accepted the job.
	Warnings []string
	Failure  error
	// Uncertain is whether the job may have been queued in spite of Failure.
	Uncertain bool
}

// Run runs the submit command. The error is for one that never started.
func (u *Submission) Run(ctx context.Context) (Reply, error) {
	var reply Reply
	verdict, err := u.scheduler.run(ctx, definitions.Submit, u.command, func(r definitions.Record) {
		reply.NativeID, reply.Cluster = r.NativeID, r.Cluster
	})
	if reply.NativeID != "" {
		reply.Warnings = verdict.Warnings
		return reply, nil
	}
	if err != nil {
		return Reply{}, err
	}
	if verdict.Meaning == definitions.Fine || verdict.Meaning == definitions.Gone {
		verdict.Meaning = definitions.Refused
	}
	return Reply{
		Failure:   verdict.Err(u.scheduler.subject(definitions.Submit, u.command)),
		Uncertain: verdict.Meaning == definitions.Uncertain,
	}, nil
}

// Detach starts a submit command that is the job itself. Its pid is the job's native id.
func (u *Submission) Detach(ctx context.Context) (nativeID string, err error) {
	pid, err := u.scheduler.host.Detach(ctx, u.command)
	return strconv.Itoa(pid), err
}

// OpenTerminal starts the interactive command. timeout is how long the job may take to get a native id.
func (u *Submission) OpenTerminal(ctx context.Context) (_ host.Terminal, timeout time.Duration, _ error) {
	command := u.command
	command.Agent = host.OfferAgent()
	device, err := u.scheduler.host.Terminal(ctx, command)
	return device, u.command.Timeout, err
}

// NativeID returns the id in the first output of the interactive command, or "".
func (u *Submission) NativeID(greeting []byte) string {
	nativeID, _ := u.readGreeting(greeting)
	return nativeID
}

// Refusal explains an interactive command that has ended without a job.
func (u *Submission) Refusal(greeting []byte) error {
	_, reading := u.readGreeting(greeting)
	verdict := u.scheduler.Definition.Judge(definitions.Interactive, reading, "", 1)
	if err := verdict.Err(u.scheduler.subject(definitions.Interactive, u.command)); err != nil {
		return err
	}
	return fault.At("interactive", "%s", verdict.Words)
}

func (u *Submission) readGreeting(greeting []byte) (nativeID string, reading definitions.Reading) {
	wholeLines := greeting[:bytes.LastIndexByte(greeting, '\n')+1]
	text := strings.NewReader(strings.ReplaceAll(string(wholeLines), "\r", ""))
	reading = u.scheduler.Definition.Read(definitions.Interactive, text, func(reply definitions.Record) {
		nativeID = cmp.Or(nativeID, reply.NativeID)
	})
	return nativeID, reading
}
