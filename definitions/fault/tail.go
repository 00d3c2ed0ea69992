package fault

import "sync"

// Tail keeps the last 4 KiB that are written to it: a command's last words, to explain its failure.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(len(t.kept)-4<<10, 0):]
	return len(data), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
