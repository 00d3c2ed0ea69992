package simtest

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Ways for one of the scheduler's commands to fail.
var (
	// Down never reaches the scheduler.
	Down = hosttest.Fails(1, "cannot reach the server")
	// Reset leaves open whether the command has taken effect.
	Reset = hosttest.Fails(1, "connection reset")
	// Refuses is the scheduler's no.
	Refuses = hosttest.Fails(1, "not allowed: too many jobs")
)

// Hangs is a command that never answers.
func Hangs(ctx context.Context, _ *hosttest.Process) int {
	<-ctx.Done()
	return hosttest.Killed
}

// Scheduler is the commands that sim.toml names, on a fake host. Its jobs start and end only when the test says so.
type Scheduler struct {
	host     *hosttest.Fake
	programs map[string]hosttest.Program

	mu     sync.Mutex
	jobs   []*Job
	lastID int
}

func newScheduler(host *hosttest.Fake) *Scheduler {
	s := &Scheduler{host: host}
	s.programs = map[string]hosttest.Program{
		"simsub":    s.submit,
		"simrun":    s.runOnTerminal,
		"simctl":    s.control,
		"simstat":   s.lists(func(j *Job, p *hosttest.Process) bool { return j.isQueuedFor(p) && j.isNamedBy(p) }),
		"simacct":   s.lists(func(j *Job, p *hosttest.Process) bool { return j.listing != nowhere && j.isNamedBy(p) }),
		"simfind":   s.lists(func(j *Job, p *hosttest.Process) bool { return j.isQueuedFor(p) && j.user == hosttest.User }),
		"simjobs":   s.lists((*Job).isQueuedFor),
		"simlocate": s.locate,
		"simconfig": hosttest.Prints("requeue=99\n"),
		"simqueues": hosttest.Prints("batch open 3600\ndebug closed 600\n"),
		"simnodes":  hosttest.Prints("n1 mixed 8 batch\nn1 mixed 8 debug\nn2 idle 8 batch\n"),
	}
	for name, program := range s.programs {
		host.Install(name, program)
	}
	return s
}

func (j *Job) isQueuedFor(p *hosttest.Process) bool {
	return j.listing == inQueue && j.cluster == p.Env.Get("SIM_CLUSTER")
}

func (j *Job) isNamedBy(p *hosttest.Process) bool { return slices.Contains(p.Argv[1:], j.id) }

// Replace puts another program in the place of a command, until restore is called.
func (s *Scheduler) Replace(command string, program hosttest.Program) (restore func()) {
	s.host.Install(command, program)
	return func() { s.host.Install(command, s.programs[command]) }
}

// InsteadOnce puts another program in the place of a command's next run.
func (s *Scheduler) InsteadOnce(command string, program hosttest.Program) {
	s.host.Install(command, func(ctx context.Context, p *hosttest.Process) int {
		s.host.Install(command, s.programs[command])
		return program(ctx, p)
	})
}

// AfterOnce lets a command's next run take effect, but another program gives the answer.
func (s *Scheduler) AfterOnce(command string, answer hosttest.Program) {
	s.InsteadOnce(command, func(ctx context.Context, p *hosttest.Process) int {
		muted := *p
		muted.Stdout, muted.Stderr = io.Discard, io.Discard
		s.programs[command](ctx, &muted)
		return answer(ctx, p)
	})
}

// PauseOnce holds up a command's next run until resume is called.
func (s *Scheduler) PauseOnce(command string) (resume func()) {
	resumed := make(chan struct{})
	s.InsteadOnce(command, func(ctx context.Context, p *hosttest.Process) int {
		select {
		case <-resumed:
			return s.programs[command](ctx, p)
		case <-ctx.Done():
			return hosttest.Killed
		}
	})
	return func() { close(resumed) }
}

// Job returns the latest job that has an id, which counts from "1". A task's id is like "1_7".
func (s *Scheduler) Job(id string) *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range slices.Backward(s.jobs) {
		if job.hasID(id) {
			return job
		}
	}
	panic("the scheduler has never had a job " + id)
}

func (j *Job) hasID(id string) bool { return id == j.id || id == fmt.Sprintf("%s_%d", j.id, j.task) }

// Count returns how many jobs and tasks the scheduler has ever taken.
func (s *Scheduler) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs)
}

// LoseState forgets all jobs, and counts ids from the start again.
func (s *Scheduler) LoseState() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID = 0
	for _, job := range s.jobs {
		job.listing = nowhere
	}
}

// SubmitByHand queues a job, or an array, that Slipway knows nothing of. Its output is /tmp/NAME.out.
func (s *Scheduler) SubmitByHand(user, name string, tasks ...int) (id string) {
	return s.enqueue(Job{user: user, name: name, stdout: "/tmp/" + name + ".out", state: lifecycle.Queued}, tasks)
}

func (s *Scheduler) enqueue(job Job, tasks []int) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	job.scheduler, job.id, job.submitted = s, strconv.Itoa(s.lastID), time.Now()
	if len(tasks) == 0 {
		tasks = []int{jobscript.NoTask}
	}
	for _, task := range tasks {
		job.task = task
		s.jobs = append(s.jobs, new(job))
	}
	return job.id
}

func (s *Scheduler) submit(_ context.Context, p *hosttest.Process) int {
	if _, err := s.accept(p); err != nil {
		fmt.Fprintln(p.Stderr, "not allowed:", err)
		return 1
	}
	return 0
}

// accept queues the job of a submit command. It refuses a missing script, and a dependency that it has forgotten.
func (s *Scheduler) accept(p *hosttest.Process) (id string, _ error) {
	job := Job{user: hosttest.User, state: lifecycle.Queued}
	var tasks []int
	options := flag.NewFlagSet(p.Argv[0], flag.ContinueOnError)
	options.SetOutput(io.Discard)
	options.StringVar(&job.directory, "directory", "", "")
	options.StringVar(&job.inbox, "inbox", "", "")
	options.StringVar(&job.name, "name", "", "")
	hold := options.Bool("hold", false, "")
	options.Func("task", "", func(digits string) error {
		task, err := strconv.Atoi(digits)
		tasks = append(tasks, task)
		return err
	})
	options.Func("after", "", func(parent string) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !slices.ContainsFunc(s.jobs, func(j *Job) bool { return j.id == parent && j.listing == inQueue }) {
			return fmt.Errorf("there is no job %s to wait for", parent)
		}
		return nil
	})
	if err := options.Parse(p.Argv[1:]); err != nil {
		return "", err
	}
	if p.Disk.Text(job.directory+"/"+jobscript.Name) == "" {
		return "", fmt.Errorf("there is no script in %s", job.directory)
	}
	if *hold {
		job.state = lifecycle.Held
	}
	id = s.enqueue(job, tasks)
	fmt.Fprintln(p.Stdout, "job", id)
	return id, nil
}

// runOnTerminal runs a job that prints its input, up to a Ctrl-D. A hang-up does not end that job, as when
// an SSH server has not noticed the loss of a link.
func (s *Scheduler) runOnTerminal(_ context.Context, p *hosttest.Process) int {
	id, err := s.accept(p)
	if err != nil {
		fmt.Fprintln(p.Stderr, "not allowed:", err)
		return 1
	}
	job := s.Job(id)
	job.Start()
	typed, err := bufio.NewReader(p.Stdin).ReadString('\x04')
	if err != nil {
		return hosttest.Killed
	}
	fmt.Fprint(p.Stdout, strings.TrimSuffix(typed, "\x04"))
	job.Exit(0)
	return 0
}

// lists returns a command that prints the jobs for which shows holds.
func (s *Scheduler) lists(shows func(*Job, *hosttest.Process) bool) hosttest.Program {
	return func(_ context.Context, p *hosttest.Process) int {
		var rows strings.Builder
		s.mu.Lock()
		for _, job := range s.jobs {
			if shows(job, p) {
				fmt.Fprintln(&rows, job.row())
			}
		}
		s.mu.Unlock()
		fmt.Fprint(p.Stdout, rows.String())
		return 0
	}
}

func (s *Scheduler) locate(_ context.Context, p *hosttest.Process) int {
	var rows strings.Builder
	s.mu.Lock()
	for _, job := range s.jobs {
		if job.listing == inQueue && job.cluster != "" {
			fmt.Fprintln(&rows, job.cluster, job.directory)
		}
	}
	s.mu.Unlock()
	fmt.Fprint(p.Stdout, rows.String())
	return 0
}

// control acts on a job, or on all tasks of an array. It refuses another user's job, and one in the wrong state.
func (s *Scheduler) control(_ context.Context, p *hosttest.Process) int {
	verb, id := p.Argv[1], p.Argv[2]
	s.mu.Lock()
	defer s.mu.Unlock()
	var known, done bool
	for _, job := range s.jobs {
		if job.hasID(id) && job.isQueuedFor(p) && !job.state.Final() {
			known = true
			done = (job.user == hosttest.User && job.obey(verb, p.Argv[3:])) || done
		}
	}
	switch {
	case !known:
		fmt.Fprintln(p.Stderr, "unknown job", id)
	case !done:
		fmt.Fprintln(p.Stderr, "not allowed: cannot", verb, id)
	default:
		return 0
	}
	return 1
}

func (j *Job) obey(verb string, signals []string) bool {
	switch {
	case verb == "cancel":
		j.stop(lifecycle.Cancelled)
	case verb == "hold" && j.state == lifecycle.Queued:
		j.state = lifecycle.Held
	case verb == "release" && j.state == lifecycle.Held:
		j.state = lifecycle.Queued
	case verb == "suspend" && j.state == lifecycle.Running:
		j.state = lifecycle.Suspended
	case verb == "resume" && j.state == lifecycle.Suspended:
		j.state = lifecycle.Running
	case verb == "signal" && !j.state.Waiting():
		j.signals = append(j.signals, signals...)
	default:
		return false
	}
	return true
}
