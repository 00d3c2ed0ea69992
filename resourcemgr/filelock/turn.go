package filelock

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// lookInterval is how often a process that waits for its turn looks at who has it.
const lookInterval = 500 * time.Millisecond

// card lies beside the lock of a turn, and says who has it.
type card struct {
	Purpose  string `json:"purpose"`
	Hostname string `json:"hostname"`
	PID      int    `json:"pid"`
	// Holder is from newHolderName.
	Holder string `json:"holder"`
}

// Turn is Lock for a lock that may be held for long. purpose names what it is taken for, such as "job 4f2a". While
// Turn waits, it tells waiting who has the lock, in words that follow "waiting for", and again when those change.
func (f *Folder) Turn(ctx context.Context, name, purpose string, waiting func(holder string)) (unlock func(), err error) {
	cardFile := filepath.Join(f.path, name+".holder")
	var watcher sync.WaitGroup
	watching, stopWatching := context.WithCancel(ctx)
	watcher.Go(func() { watchCard(watching, cardFile, waiting) })
	lock, err := f.Lock(ctx, name)
	stopWatching()
	watcher.Wait()
	if err != nil {
		return nil, err
	}
	hostname, _ := os.Hostname()
	own, _ := json.Marshal(card{Purpose: purpose, Hostname: hostname, PID: os.Getpid(), Holder: newHolderName()})
	// Without its card, the lock still holds.
	_ = os.WriteFile(cardFile, own, 0o600)
	return sync.OnceFunc(func() {
		_ = os.Remove(cardFile)
		lock.Unlock()
	}), nil
}

func watchCard(ctx context.Context, file string, waiting func(holder string)) {
	var told string
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookInterval):
		}
		if holder := describeHolder(file); holder != told {
			told = holder
			waiting(holder)
		}
	}
}

func describeHolder(cardFile string) string {
	var c card
	text, _ := os.ReadFile(cardFile)
	if json.Unmarshal(text, &c) != nil {
		return "another Slipway process"
	}
	switch alive, known := livesHere(c.Holder); {
	case !known:
		return fmt.Sprintf("%s (process %d on %s)", c.Purpose, c.PID, c.Hostname)
	case !alive:
		// That process was killed, and the lock's new holder has yet to write its card.
		return "another Slipway process"
	case isStopped(c.PID):
		return fmt.Sprintf("%s, whose process %d is stopped; resume that with fg or kill -CONT %[2]d", c.Purpose, c.PID)
	default:
		return fmt.Sprintf("%s (process %d)", c.Purpose, c.PID)
	}
}
