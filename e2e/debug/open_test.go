//go:build linux

package debug

import (
	"bufio"
	"net"
	"testing"
	"time"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugOpenOutlastsAShortageOfDescriptors(t *testing.T) {
	c := st.Serve(t)
	address := st.Call[struct{ Address string }](c, "debug/open", nil).Address
	pid := c.Process.Process.Pid
	var usual unix.Rlimit
	require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &usual))
	require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: usual.Max}, nil))
	conn, err := net.Dial("unix", address)
	require.NoError(t, err)
	defer conn.Close()
	// The service has been woken for the connection before it is for these requests.
	for range 20 {
		st.Call[any](c, "debug/open", nil)
	}
	require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &usual, nil))

	require.NoError(t, conn.SetDeadline(time.Now().Add(st.Timeout)))
	require.NoError(t, dap.WriteBaseMessage(conn, []byte(`{"seq":1,"type":"request","command":"initialize"}`)))
	response, err := dap.ReadBaseMessage(bufio.NewReader(conn))
	require.NoError(t, err)
	require.Contains(t, string(response), `"success":true`)
}
