package gdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/launch/debug/gdb/internal/mi"
	"slipway/launch/debug/internal/proc"
)

// Arguments are the options that go after gdb's name. A gdb that lacks a setting complains and goes on.
func Arguments() []string {
	return []string{
		"--interpreter=mi2", "--quiet", "-nx",
		"-iex", "set debuginfod enabled off",
		// The default is a thread for each core, and there is a gdb for each core already.
		"-iex", "maint set worker-threads 0",
	}
}

// settings are tried one by one, since each gdb lacks some.
const settings = `set mi-async on
set confirm off
set pagination off
set width 0
set style enabled off
set charset UTF-8
set auto-solib-add off
set print frame-arguments none
set print object on
set print static-members off
set print inferior-events off
set print thread-events off
set max-value-size 1048576
set unwindonsignal on
set unwind-on-signal on
add-auto-load-safe-path /usr/share/gdb/auto-load
add-auto-load-scripts-directory /usr/share/gdb/auto-load
handle all nostop noprint pass
handle SIGINT nostop noprint pass
handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGSYS stop print pass
handle SIGSTOP stop print nopass`

// prepare applies the settings and reads the program, if one is named.
func (d *Debugger) prepare(program string) error {
	if d.started.Load() {
		return errors.New("this gdb has had a process already")
	}
	if program != "" {
		if err := checkProgram(program); err != nil {
			return err
		}
	}
	for setting := range strings.SplitSeq(settings, "\n") {
		d.try("%s", cli(setting))
	}
	d.try("-enable-pretty-printing")
	if _, err := d.send("%s", cli(fmt.Sprintf("set $rank = %d", d.options.Rank))); err != nil {
		return err
	}
	standard := d.show("debug-file-directory")
	for _, command := range d.options.Commands {
		err := checkCommand(command)
		if err == nil {
			_, err = d.sendTyped(cli(command))
		}
		if err != nil {
			d.emitOutput(fmt.Sprintf("gdb command %q: %v", command, err))
		}
	}
	if d.show("debug-file-directory") == standard {
		d.libraries.debugFolder = standard
	}
	defer d.useDebugFiles(false)
	d.libraries.own(d.options.Own, program)
	if program == "" {
		return nil
	}
	r, err := d.send("%s", cli("file "+quoteFile(program)))
	if err != nil {
		return fmt.Errorf("gdb cannot load %s: %w", program, err)
	}
	if strings.Contains(strings.ToLower(r.output), "no debugging symbols found") {
		d.emitOutput(program + " has no debug information; build it with -g to see its lines and variables")
	}
	return nil
}

func (d *Debugger) show(setting string) string {
	r, _ := d.send("-gdb-show %s", setting)
	return r.Str("value")
}

func checkProgram(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return fmt.Errorf("cannot debug the program: %w", err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 2))
	if err != nil {
		return fmt.Errorf("cannot debug the program: %w", err)
	}
	if string(start) == "#!" {
		return fmt.Errorf("%s is a script; name the compiled program that it runs", program)
	}
	return nil
}

// quoteFile makes a path one word for a console command that splits its arguments. Being
// absolute, it is taken for neither an option nor a home folder.
func quoteFile(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

// Load reads a program for Run. The wrapper is a command that gets the program's path as a
// further argument, and must exec it. Without one, the program writes to gdb's standard error.
func (d *Debugger) Load(ctx context.Context, program string, wrapper []string) error {
	return d.doInTurn(ctx, func() error {
		if program == "" {
			return errors.New("no program is named")
		}
		if err := d.prepare(program); err != nil {
			return err
		}
		setting := "set args </dev/null >&2"
		if len(wrapper) > 0 {
			setting = "set exec-wrapper " + shellescape.QuoteCommand(wrapper)
		}
		_, err := d.send("%s", cli(setting))
		return err
	})
}

// LoadSpawned is Load for a program that is not to be gdb's child. Run calls spawn, which returns the pid of
// a process that is stopped by SIGSTOP at the program's first instruction.
func (d *Debugger) LoadSpawned(ctx context.Context, program string, spawn func() (int, error)) error {
	return d.doInTurn(ctx, func() error {
		d.spawn = spawn
		return d.prepare(program)
	})
}

func (d *Debugger) attachSpawned() error {
	pid, err := d.spawn()
	if err != nil {
		return err
	}
	d.spawn = nil
	p := findProcess(pid)
	if err := d.attach(p); err != nil {
		return err
	}
	// Otherwise the kernel would stop each new thread, and the process itself once gdb has left.
	p.release()
	d.entered = true
	return nil
}

// Run starts the program. The entry is main, or Fortran's main program, or in a stripped one the first instruction.
func (d *Debugger) Run(ctx context.Context, stopAtEntry bool) error {
	return d.doInTurn(ctx, func() error {
		if d.started.Load() {
			return errors.New("the program has been started already")
		}
		if d.spawn != nil {
			if err := d.attachSpawned(); err != nil {
				return fmt.Errorf("cannot start the program: %w", err)
			}
		}
		switch {
		case stopAtEntry && !d.hasFunction("main"):
			return d.stopAtFirstInstruction()
		case d.entered:
			return d.runEntered(stopAtEntry)
		case stopAtEntry:
			return d.startChild("-exec-run --start")
		}
		return d.startChild("-exec-run")
	})
}

// startChild has gdb start the program with a command.
func (d *Debugger) startChild(command string) error {
	d.setInternalBreakpoints()
	r, err := d.send("%s", command)
	if err != nil {
		return fmt.Errorf("cannot start the program: %w", withLog(err, r))
	}
	for _, made := range d.conn.async.extract(is("breakpoint-created")) {
		if b := made.Get("bkpt"); strings.HasSuffix(command, "--start") && b.Str("disp") == "del" {
			d.breakpoints.entry = b.Int("number")
		}
	}
	pid := 0
	for _, group := range d.conn.async.extract(is("thread-group-started")) {
		pid = group.Int("pid")
	}
	if pid <= 0 {
		return errors.New("gdb has started no process")
	}
	d.process.Store(findProcess(pid))
	d.alive, d.running = true, true
	d.resumedBy = r.Token
	d.announceStart(pid)
	return nil
}

func (d *Debugger) announceStart(pid int) {
	d.thread = 1
	d.started.Store(true)
	d.events.push(Event{Started: pid})
}

// stopAtFirstInstruction starts a program that has no main to stop at.
func (d *Debugger) stopAtFirstInstruction() error {
	const why = "the program has no symbol for main, so this is its first instruction; build it with -g and do not strip it"
	switch {
	case d.alive:
		d.announceStart(d.process.Load().pid)
	case d.entered:
		return errNoProcess
	default:
		if err := d.startChild(cli("starti")); err != nil {
			return err
		}
		if err := d.awaitStop(); err != nil || !d.alive {
			return err
		}
		d.running = false
	}
	d.report(Stop{Reason: AtEntry, Thread: 1, Text: why})
	return nil
}

// withLog adds what gdb has said beside an error, which is often the cause.
func withLog(err error, r reply) error {
	if log := strings.TrimSpace(strings.Replace(r.log, r.Str("msg"), "", 1)); log != "" {
		return fmt.Errorf("%w (%s)", err, readable(strings.Join(strings.Fields(log), " ")))
	}
	return err
}

// Attach takes hold of a process and leaves it stopped. The program may be empty.
func (d *Debugger) Attach(ctx context.Context, pid int, program string) (Stop, error) {
	return inTurn(ctx, d, func() (Stop, error) {
		if pid <= 0 {
			return Stop{}, fmt.Errorf("%d is not a process id", pid)
		}
		started := proc.ReadStat(pid).Started
		program, err := d.programOf(pid, program)
		if err != nil {
			return Stop{}, err
		}
		if err := d.prepare(program); err != nil {
			return Stop{}, err
		}
		// Reading a large program takes long enough for the pid to go to another process.
		if now := proc.ReadStat(pid).Started; now != started && now != "" {
			return Stop{}, fmt.Errorf("process %d has ended", pid)
		}
		p := findProcess(pid)
		p.suspended.Store(proc.Field(procPath(pid, "status"), "State") == "T")
		if err := d.attach(p); err != nil {
			return Stop{}, err
		}
		return d.begin(Stop{Reason: Paused, Thread: 1}), nil
	})
}

// programOf returns the file that gdb is to read for a process, unless the user has given one.
// It is empty for a program that has been deleted or replaced, which gdb finds by itself.
func (d *Debugger) programOf(pid int, given string) (string, error) {
	path, _ := os.Readlink(procPath(pid, "exe"))
	if c := findContainer(pid); c != nil {
		var err error
		path, err = d.useContainer(c, strings.TrimPrefix(path, c.prefix))
		// Without the sysroot, gdb still has its own way in, if it is privileged.
		if errors.Is(err, ErrEnded) {
			return "", err
		}
	}
	if given == "" && checkProgram(path) == nil {
		return path, nil
	}
	return given, nil
}

// attach takes hold of a process, and waits until it has stopped.
func (d *Debugger) attach(p *process) error {
	_, err := d.send("-target-attach %d", p.pid)
	if errors.Is(err, ErrEnded) {
		return err
	}
	if err != nil {
		return whyNoAttach(p.pid, err)
	}
	d.process.Store(p)
	d.alive = true
	if err := d.awaitStop(); err != nil {
		return err
	}
	if !d.alive {
		return fmt.Errorf("process %d has ended", p.pid)
	}
	return nil
}

// OpenCore reads the core file of a program.
func (d *Debugger) OpenCore(ctx context.Context, program, core string) (Stop, error) {
	return inTurn(ctx, d, func() (Stop, error) {
		core, err := filepath.Abs(core)
		if err == nil {
			_, err = os.Stat(core)
		}
		if err != nil {
			return Stop{}, fmt.Errorf("cannot open the core file: %w", err)
		}
		if err := d.prepare(program); err != nil {
			return Stop{}, err
		}
		// An old gdb takes the rest of the line as the name, and a new one wants it quoted.
		r, err := d.send("%s", cli("core-file "+quoteFile(core)))
		if err != nil && strings.Contains(err.Error(), "No such file") {
			r, err = d.send("%s", cli("core-file "+core))
		}
		if err != nil {
			return Stop{}, fmt.Errorf("gdb cannot read the core file %s: %w", core, err)
		}
		if strings.Contains(r.log, "may not match") || strings.Contains(r.log, "newer than core") {
			d.emitOutput("the core file may be from another build of " + program + ", so its stacks may be wrong")
		}
		d.core, d.alive = true, true
		d.conn.async.extract(isExec)
		d.handleAsync()
		stop := Stop{Reason: Paused, Thread: 1}
		if _, rest, ok := strings.Cut(r.output, "terminated with signal "); ok {
			line, _, _ := strings.Cut(rest, "\n")
			name, meaning, _ := strings.Cut(strings.TrimSuffix(line, "."), ", ")
			// These two are in a core that a debugger made of a live process.
			if name != "SIGSTOP" && name != "SIGTRAP" {
				stop.Reason, stop.Cause, stop.Text = Crashed, name, meaning
			}
		}
		return d.begin(stop), nil
	})
}

// begin records the first stop of a process that was there before gdb.
func (d *Debugger) begin(stop Stop) Stop {
	d.loadWanted()
	stop = d.describeStop(stop)
	d.stop.Store(&stop)
	d.started.Store(true)
	return stop
}

func is(class string) func(mi.Record) bool {
	return func(r mi.Record) bool { return r.Class == class }
}

func isExec(r mi.Record) bool { return r.Kind == mi.Exec }
