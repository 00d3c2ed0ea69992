package check

import (
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type scenario struct {
	name, title string
	needsJobs   bool
	run         func(*trial) error
}

const basicCheck = "run"

// The slowest comes early, so that the others run beside it.
var scenarios = []scenario{
	{"queues", "The queues can be listed", false, queues},
	{"nodes", "The nodes can be listed", false, nodes},
	{basicCheck, "A job runs, and compute nodes can write to the manager's directory", true, runs},
	{"walltime", "A job that runs out of time fails with the reason timeout", true, walltime},
	{"exitCode", "Exit codes and fatal signals are told apart", true, exitCode},
	{"text", "Arguments and variables arrive byte for byte", true, text},
	{"rejected", "A refused submission comes back in the scheduler's words", true, rejected},
	{"cancel", "Output is live, and a cancelled job that exits 0 is not completed", true, cancel},
	{"jobs", "A job shows in the system's list", true, systemJobs},
	{"hold", "A held job waits until it is released or cancelled", true, hold},
	{"signal", "A signal reaches the program", true, signal},
	{"suspend", "A job can be suspended and resumed", true, suspend},
	{"array", "Each task of an array has its own state and output", true, array},
	{"after", "A job waits for another, and fails if that one does", true, after},
	{"script", "A batch script with CRLF line ends runs unchanged", true, script},
	{"ranks", "The launcher starts ranks on the job's nodes, and they are listed and labelled", true, ranks},
	{"interactive", "An interactive job has a terminal and its true exit code", true, interactive},
}

// idle waits in short steps, so that a trap runs soon, and never for ever.
const idle = `echo ready; n=0; while [ $((n += 1)) -le 290 ]; do sleep 1; done`

func queues(t *trial) error {
	found, err := t.parts.Cluster.Queues(t.ctx, t.options.Name)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		t.failf("the scheduler lists no queue")
	}
	return t.err
}

func nodes(t *trial) error {
	found, err := t.parts.Cluster.Nodes(t.ctx, t.options.Name)
	if err != nil {
		return err
	}
	isDescribed := func(n resourcemgr.Node) bool { return n.State != "unknown" && n.Cores != nil }
	if !slices.ContainsFunc(found, isDescribed) {
		t.failf("the scheduler lists no node with a state and cores")
	}
	return t.err
}

func walltime(t *trial) error {
	d := shell(`trap 'exit 0' TERM USR2; ` + idle)
	// Schedulers that count in minutes round this up.
	d.Resources.Walltime = "2s"
	id := t.submit(d)
	next := t.dependant(id)
	t.because(t.expect(id, whole, lifecycle.Failed), lifecycle.Timeout)
	t.neverRuns(next)
	return t.err
}

func exitCode(t *trial) error {
	plain := t.submit(shell("exit 3"))
	high := t.submit(shell("exit 137"))
	killed := t.submit(shell("kill -s KILL $$"))
	t.exits(t.expect(plain, whole, lifecycle.Failed), 3)
	t.exits(t.expect(high, whole, lifecycle.Failed), 137)
	if job := t.expect(killed, whole, lifecycle.Failed); job.Signal != "KILL" {
		t.failf("the job should have died of KILL, but is %s", describe(job))
	}
	return t.err
}

func text(t *trial) error {
	awkward := "a b 'c' \"d\" $(e) `f` \\ ,é\n" + t.definition.Script.Prefix + " -q none\r\n*"
	d := shell(`printf '<%s>' "$1" "$2" "$CHECK"`)
	d.Args = append(d.Args, "sh", awkward, "")
	d.Env = map[string]string{"CHECK": awkward}
	id := t.submit(d)
	t.expect(id, whole, lifecycle.Completed)
	t.sees(id, whole, "<"+awkward+"><><"+awkward+">")
	return t.err
}

func rejected(t *trial) error {
	if !t.definition.HonoursResource("queue") {
		return fault.New(fault.Unsupported, "%s has no queues to choose from", t.definition.Name)
	}
	d := shell("true")
	d.Resources.Queue = "slipway-no-such-queue"
	t.submit(d)
	switch {
	case t.err == nil:
		return skipped("the scheduler took a job for a queue that does not exist; the site may choose queues itself")
	case fault.Is(t.err, fault.Rejected):
		return nil
	}
	return t.err
}

func cancel(t *trial) error {
	id := t.submit(shell(`trap 'exit 0' INT TERM; ` + idle))
	t.sees(id, whole, "ready")
	// No other check that every definition must pass needs an answer from its status command.
	t.confirm(id, lifecycle.Running)
	next := t.dependant(id)
	t.cancel(id, whole)
	t.expect(id, whole, lifecycle.Cancelled)
	t.neverRuns(next)
	return t.err
}

func systemJobs(t *trial) error {
	id := t.submit(shell(idle))
	t.sees(id, whole, "ready")
	t.until("the job to be listed as running on a node", func() bool {
		var all []resourcemgr.SystemJob
		all, t.err = t.parts.Cluster.Jobs(t.ctx, t.options.Name)
		return slices.ContainsFunc(all, func(job resourcemgr.SystemJob) bool {
			return job.ID == id && job.State == string(lifecycle.Running) && len(job.Nodes) > 0
		})
	}, 2*time.Second)
	return t.err
}

func held(code string) description.Description {
	d := shell(code)
	d.Hold = true
	return d
}

func hold(t *trial) error {
	released := t.submit(held("echo released"))
	cancelled := t.submit(held("true"))
	// A job that waits for a held one is sure to be still queued.
	waiting := shell("true")
	waiting.After = []resourcemgr.Dependency{{ID: released}}
	t.confirm(released, lifecycle.Held)
	t.cancel(cancelled, whole)
	t.expect(cancelled, whole, lifecycle.Cancelled)
	if t.definition.Honours("after") {
		id := t.submit(waiting)
		t.control(definitions.Hold, id, "")
		t.confirm(id, lifecycle.Held)
	}
	t.control(definitions.Release, released, "")
	t.expect(released, whole, lifecycle.Completed)
	return t.err
}

func signal(t *trial) error {
	id := t.submit(shell(`trap 'echo caught; exit 0' USR1; ` + idle))
	t.sees(id, whole, "ready")
	t.confirm(id, lifecycle.Running)
	t.control(definitions.Signal, id, "USR1")
	t.sees(id, whole, "caught")
	t.exits(t.expect(id, whole, lifecycle.Completed), 0)
	return t.err
}

func suspend(t *trial) error {
	if !t.definition.Commands.Has(definitions.Suspend) {
		return fault.New(fault.Unsupported, "%s has no way to suspend a job", t.definition.Name)
	}
	id := t.submit(shell(idle))
	t.sees(id, whole, "ready")
	t.confirm(id, lifecycle.Running)
	t.control(definitions.Suspend, id, "")
	t.confirm(id, lifecycle.Suspended)
	t.control(definitions.Resume, id, "")
	t.confirm(id, lifecycle.Running)
	return t.err
}

func array(t *trial) error {
	d := shell(`echo "task $SLIPWAY_TASK"; case $SLIPWAY_TASK in 2) exit 7 ;; 3) ` + idle + ` ;; esac`)
	d.Array = "1-3"
	id := t.submit(d)
	t.exits(t.expect(id, 1, lifecycle.Completed), 0)
	t.exits(t.expect(id, 2, lifecycle.Failed), 7)
	t.sees(id, 2, "task 2\n")
	t.sees(id, 3, "ready")
	t.confirm(id, lifecycle.Running)
	t.cancel(id, 3)
	t.expect(id, 3, lifecycle.Cancelled)
	t.exits(t.expect(id, whole, lifecycle.Failed), 7)
	return t.err
}

func after(t *trial) error {
	behind := func(id string, on resourcemgr.Condition) string {
		d := shell("true")
		d.After = []resourcemgr.Dependency{{ID: id, On: on}}
		return t.submit(d)
	}
	good := t.submit(held("sleep 1"))
	bad := t.submit(held("exit 1"))
	next := behind(good, "")
	doomed := behind(bad, "")
	regardless := behind(bad, resourcemgr.Any)
	t.confirm(next, lifecycle.Queued)
	t.control(definitions.Release, good, "")
	t.control(definitions.Release, bad, "")
	first := t.expect(good, whole, lifecycle.Completed)
	second := t.expect(next, whole, lifecycle.Completed)
	if second.Started.Before(first.Ended) {
		t.failf("the second job started at %v, before the first had ended at %v", second.Started, first.Ended)
	}
	t.because(t.expect(doomed, whole, lifecycle.Failed), lifecycle.Dependency)
	t.expect(regardless, whole, lifecycle.Completed)
	return t.err
}

func script(t *trial) error {
	// The scheduler would put a script's output among the user's files.
	id := t.submit(description.Description{
		ScriptText:  "#!/bin/sh\r\n\r\n[ \"$1\" = 'an argument' ] && exit 4\r\n",
		Args:        []string{"an argument"},
		Stdout:      "/dev/null",
		MergeOutput: true,
	})
	t.exits(t.expect(id, whole, lifecycle.Failed), 4)
	return t.err
}

func interactive(t *trial) error {
	d := shell(`[ -t 0 ] && [ -t 1 ] && echo terminal; read -r line; echo "got <$line>"; exit 5`)
	d.Interactive = true
	id := t.submit(d)
	t.sees(id, whole, "terminal")
	if t.err == nil {
		_, t.err = t.parts.Terminals.Type(t.ctx, id, resourcemgr.Input{Text: "hello\n"})
	}
	t.sees(id, whole, "got <hello>")
	t.exits(t.expect(id, whole, lifecycle.Failed), 5)
	return t.err
}
