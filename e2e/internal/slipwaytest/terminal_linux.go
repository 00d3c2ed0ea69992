package slipwaytest

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Screen is what a terminal has shown.
type Screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *Screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *Screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// Echoes reports whether a terminal shows what is typed.
func Echoes(t *testing.T, terminal *os.File) bool {
	modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	require.NoError(t, err)
	return modes.Lflag&unix.ECHO != 0
}
