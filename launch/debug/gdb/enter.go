package gdb

import (
	"context"
	"errors"
	"fmt"

	"slipway/launch/debug/gdb/internal/mi"
)

// Enter is Load for a program that gdb cannot start itself. The process pid waits for release, and then execs the
// program, which is named as that process sees it. It is held at its first instruction until Run.
func (d *Debugger) Enter(ctx context.Context, pid int, program string, release func()) error {
	return d.doInTurn(ctx, func() error {
		var err error
		if c := findContainer(pid); c != nil {
			_, err = d.useContainer(c, program)
		} else {
			err = checkProgram(program)
			d.libraries.own(nil, program)
		}
		if err != nil {
			return err
		}
		if err := d.prepare(""); err != nil {
			return err
		}
		if err := d.attach(findProcess(pid)); err != nil {
			return err
		}
		if err := d.followExec(release); err != nil {
			return err
		}
		d.entered = true
		return nil
	})
}

// followExec runs the process until it has become another program.
func (d *Debugger) followExec(release func()) error {
	if _, err := d.send("%s", cli("tcatch exec")); err != nil {
		return err
	}
	release()
	for d.alive {
		if _, err := d.send("-exec-continue"); err != nil {
			return err
		}
		stop, err := d.awaitOwnStop()
		if err != nil {
			return err
		}
		if stop.Str("reason") == "exec" {
			return nil
		}
	}
	return errors.New("the program has ended before its first instruction")
}

// awaitOwnStop waits for a stop that the user is not told of, or for the end of the process.
func (d *Debugger) awaitOwnStop() (mi.Record, error) {
	for d.alive {
		r, ok := d.conn.async.pop()
		switch {
		case !ok:
			select {
			case <-d.conn.asyncArrived:
			case <-d.conn.ended:
				return mi.Record{}, ErrEnded
			}
		case r.Class == "stopped":
			return r, nil
		case r.Kind != mi.Exec:
			d.handle(r)
		}
	}
	return mi.Record{}, nil
}

// runEntered is Run after Enter.
func (d *Debugger) runEntered(stopAtEntry bool) error {
	p := d.process.Load()
	if p == nil {
		return errNoProcess
	}
	if stopAtEntry {
		d.breakAtEntry()
	}
	if err := d.runFreely(); err != nil {
		return fmt.Errorf("cannot start the program: %w", err)
	}
	d.announceStart(p.pid)
	return nil
}

// breakAtEntry stops at Fortran's main program, or else at main.
func (d *Debugger) breakAtEntry() {
	for _, name := range []string{"MAIN__", "main"} {
		if r, err := d.send("-break-insert -t --function %s", name); err == nil {
			d.breakpoints.entry = r.Get("bkpt").Int("number")
			return
		}
	}
}
