package debug

// Size returns the number of the job's own ranks as its workers have told it, or 0 while there is no worker. Some of
// those ranks may be yet to join. Any rank from this number on is a further process that a rank has started.
func (s *Session) Size() (size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.isWorker() {
			size = max(size, m.hello.Worker.Ranks)
		}
	}
	return size
}
