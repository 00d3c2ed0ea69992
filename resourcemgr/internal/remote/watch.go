package remote

import (
	"bytes"
	"context"
	"strconv"
	"sync"
	"time"
)

const (
	// looks bounds one wait on the host to ten seconds, so that it ends even if the link dies in silence.
	looks = 70
	// idleLook is how often the folder is looked into while no file is expected.
	idleLook = time.Minute
)

func (h *machine) Watch(ctx context.Context, folder string, expected func() bool, take func(names []string)) error {
	// The next wait is on its way while the last one's names are dealt with.
	found := make(chan []string, 1)
	var taking sync.WaitGroup
	defer taking.Wait()
	defer close(found)
	taking.Go(func() {
		for names := range found {
			take(names)
		}
	})
	for looked := (time.Time{}); ctx.Err() == nil; {
		pause := 50 * time.Millisecond
		if wanted := expected(); wanted || time.Since(looked) > idleLook {
			waits := wanted && h.link.hasRoom()
			names, err := h.takeFiles(ctx, folder, waits)
			if err != nil && ctx.Err() == nil {
				return err
			}
			if looked = time.Now(); len(names) > 0 {
				found <- names
			}
			if pause = 200 * time.Millisecond; waits || !wanted {
				continue
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

// hasRoom reports whether a shell can be spared for waiting.
func (p *pool) hasRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.room() >= warmShells
}

func (h *machine) takeFiles(ctx context.Context, folder string, wait bool) ([]string, error) {
	what := "empty " + folder
	if !wait {
		output, err := h.onFiles(ctx, what, line("slipway_take", folder, "1"))
		return names(output), err
	}
	var output bytes.Buffer
	result, err := h.link.alone(ctx, filePatience, func(*worker) request {
		return request{body: line("slipway_take", folder, strconv.Itoa(looks)), stdout: &output}
	})
	if err != nil {
		return nil, err
	}
	return names(output.Bytes()), h.fileError(what, result)
}
