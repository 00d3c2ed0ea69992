// Package editors tests the clients. It needs VS Code, Neovim, Node.js, Python and Java, and root for logins.
package editors

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
