package sessions

// HasRegisters reports whether the session's debugger sees the machine, and not only an interpreter's frames.
func (s *Debugging) HasRegisters() bool { return s.debugger == nil || !s.debugger.HasAdapter() }
