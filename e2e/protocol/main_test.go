// Package protocol tests what clients and stored files rely on: the protocol, the golden files, the
// promises and the stored formats. It needs only a POSIX shell, and also runs with -short.
package protocol

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.MainAlsoInShortMode(m) }
