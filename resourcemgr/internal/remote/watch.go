package remote

import (
	"bytes"
	"context"
	"strconv"
	"sync"
	"time"
)

const (
	// looksPerWait bounds one wait on the host to ten seconds, so that it ends even if the link dies in silence.
	looksPerWait = 70
	// idleInterval is how often the folder is looked into while no file is expected.
	idleInterval = time.Minute
)

func (h *sshHost) Watch(ctx context.Context, folder string, expected func() bool, take func(names []string)) error {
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
	var lastLook time.Time
	for ctx.Err() == nil {
		isExpected := expected()
		if !isExpected && time.Since(lastLook) <= idleInterval {
			sleep(ctx, 50*time.Millisecond)
			continue
		}
		waitOnHost := isExpected && h.link.beginFolderWait()
		names, err := h.takeFiles(ctx, folder, waitOnHost)
		if waitOnHost {
			h.link.change(func() { h.link.folderWaits-- })
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		lastLook = time.Now()
		if len(names) > 0 {
			found <- names
		}
		if isExpected && !waitOnHost {
			sleep(ctx, 200*time.Millisecond)
		}
	}
	return nil
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// beginFolderWait reports whether one more shell can be spared for waiting, and if so counts it.
func (p *pool) beginFolderWait() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shellLimit()-p.folderWaits < warmShells {
		return false
	}
	p.folderWaits++
	return true
}

// takeFiles removes the files in a folder and returns their names. With wait, the host waits a while for the first.
func (h *sshHost) takeFiles(ctx context.Context, folder string, wait bool) ([]string, error) {
	what := "empty " + folder
	if !wait {
		output, err := h.fileRequest(ctx, what, line("slipway_take", folder, "1"))
		return splitNames(output), err
	}
	var output bytes.Buffer
	result, err := h.link.runExclusive(ctx, fileTimeout, func(*worker) request {
		return request{body: line("slipway_take", folder, strconv.Itoa(looksPerWait)), stdout: &output}
	})
	if err != nil {
		return nil, err
	}
	return splitNames(output.Bytes()), h.fileError(what, result)
}
