package lineinput

import (
	"context"
	"io"
	"sync"
)

const ctrlC = 3

// keyboard reads a terminal all the time, so that Ctrl-C is seen while no line is wanted. It keeps what is typed
// ahead for the next line.
type keyboard struct {
	mu      sync.Mutex
	changed *sync.Cond
	// line and question hold the keys that are yet to be read. question is nil unless one is being asked.
	line, question *keys
	closed         bool
}

// keys is what has been typed for one reader.
type keys struct {
	keyboard *keyboard
	typed    []byte
	// err ends the next Read.
	err error
}

func newKeyboard(in io.Reader, interrupt func()) *keyboard {
	k := &keyboard{}
	k.changed = sync.NewCond(&k.mu)
	k.line = &keys{keyboard: k}
	go func() {
		defer k.change(func() { k.closed = true })
		buffer := make([]byte, 1024)
		for {
			count, err := in.Read(buffer)
			k.change(func() {
				for _, key := range buffer[:count] {
					k.press(key, interrupt)
				}
			})
			if err != nil {
				return
			}
		}
	}()
	return k
}

func (k *keyboard) change(apply func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	apply()
	k.changed.Broadcast()
}

func (k *keyboard) press(key byte, interrupt func()) {
	switch {
	case k.question != nil && key == ctrlC:
		k.question.typed, k.question.err = nil, ErrInterrupted
	case k.question != nil:
		k.question.typed = append(k.question.typed, key)
	case key != ctrlC:
		k.line.typed = append(k.line.typed, key)
	default:
		// Like a terminal's own Ctrl-C, this drops what has been typed ahead.
		k.line.typed, k.line.err = nil, ErrInterrupted
		interrupt()
	}
}

// forLine returns the keys of a new line, which an earlier Ctrl-C does not concern.
func (k *keyboard) forLine() io.Reader {
	k.change(func() { k.line.err = nil })
	return k.line
}

// forQuestion takes all keys from now until done. What was typed before the question cannot be its answer.
func (k *keyboard) forQuestion(ctx context.Context) (answer io.Reader, done func()) {
	question := &keys{keyboard: k}
	k.change(func() { k.question = question })
	unwatch := context.AfterFunc(ctx, func() { k.change(func() { question.err = ctx.Err() }) })
	return question, func() {
		unwatch()
		k.change(func() { k.question = nil })
	}
}

// Read gives one byte, so that an editor takes nothing beyond its own line.
func (s *keys) Read(into []byte) (int, error) {
	k := s.keyboard
	k.mu.Lock()
	defer k.mu.Unlock()
	for len(s.typed) == 0 && s.err == nil && !k.closed {
		k.changed.Wait()
	}
	if err := s.err; err != nil {
		s.err = nil
		return 0, err
	}
	if len(s.typed) == 0 {
		return 0, io.EOF
	}
	into[0], s.typed = s.typed[0], s.typed[1:]
	// Some terminals paste both for a line break, and the second would be an empty line.
	if into[0] == '\r' && len(s.typed) > 0 && s.typed[0] == '\n' {
		s.typed = s.typed[1:]
	}
	return 1, nil
}

// editorKeys ends an escape sequence that is about to fill the editor's buffer, as after Esc and a paste of numbers.
// The editor would go on to read into no room at all.
type editorKeys struct{ io.Reader }

func (k editorKeys) Read(into []byte) (int, error) {
	if len(into) == 1 {
		return copy(into, "~"), nil
	}
	return k.Reader.Read(into)
}
