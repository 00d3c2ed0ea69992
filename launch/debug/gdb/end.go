package gdb

import (
	"context"
	"errors"
	"time"
)

// Detach takes the breakpoints out and leaves the process running. gdb exits.
func (d *Debugger) Detach(ctx context.Context) error {
	d.urgent.Add(1)
	defer d.urgent.Add(-1)
	return d.doInTurn(ctx, func() error {
		err := d.whileStopped(func() error {
			if d.process.Load() == nil {
				return nil
			}
			d.disableTraps()
			d.try("-break-delete")
			if _, err := d.send("-target-detach"); err != nil {
				return err
			}
			d.forgetProcess()
			return nil
		})
		if err != nil {
			return err
		}
		return d.exit()
	})
}

// Kill kills the process, if there is one. gdb exits.
func (d *Debugger) Kill(ctx context.Context) error {
	d.urgent.Add(1)
	defer d.urgent.Add(-1)
	// gdb 8 may loop forever if the process dies while gdb reads it, so a signal is the last resort.
	force := func() {
		if p := d.process.Load(); p != nil && !closed(d.conn.ended) {
			p.kill()
		}
	}
	defer force()
	defer time.AfterFunc(10*interruptInterval, force).Stop()
	err := d.doInTurn(ctx, func() error {
		return d.whileStopped(func() error {
			if d.process.Load() != nil {
				d.killProcess()
			}
			return d.exit()
		})
	})
	if errors.Is(err, ErrEnded) {
		return nil
	}
	return err
}

func (d *Debugger) exit() error {
	if _, err := d.send("-gdb-exit"); err != nil && !errors.Is(err, ErrEnded) {
		return err
	}
	return nil
}
