package cli

import (
	"sync"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// narrator says what a job is waiting for. One that starts at once needs no words.
type narrator struct {
	mu     sync.Mutex
	latest map[string]resourcemgr.Job
	id     string
	said   string
	// speaking is whether the first moment has passed.
	speaking bool
}

func (n *narrator) hear(job resourcemgr.Job) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.latest == nil {
		n.latest = map[string]resourcemgr.Job{}
	}
	if job.Revision >= n.latest[job.ID].Revision && (n.id == "" || n.id == job.ID) {
		n.latest[job.ID] = job
		n.speak()
	}
}

func (n *narrator) speak() {
	job := n.latest[n.id]
	text := summary(job)
	if n.speaking && text != n.said && !job.State.Final() && (n.said != "" || job.State != lifecycle.Running || job.Stale) {
		n.said = text
		notice("%s", text)
	}
}

func (n *narrator) begin(job resourcemgr.Job) (end func()) {
	n.hear(job)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.id = job.ID
	timer := time.AfterFunc(400*time.Millisecond, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.speaking = n.id == job.ID
		n.speak()
	})
	return func() { timer.Stop() }
}

func (n *narrator) hush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.id, n.speaking = " ", false
}
