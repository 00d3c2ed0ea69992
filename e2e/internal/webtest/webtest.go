// Package webtest has a web server for jobs to run, and reaches it through forwarded ports.
package webtest

import (
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Forward is the result of job/forward, and the params of forward/changed.
type Forward struct {
	ID, Node, Address, State, Message string
	Port                              int
}

// Server returns the program in the folder server, which takes the address to listen on. Any account may run it.
func Server(t testing.TB) string {
	require.NoError(t, os.Chmod(st.Scratch(), 0o711))
	return st.Build(t, "webserver", "go", "build", "-buildvcs=false", "-o", "OUT", "./e2e/internal/webtest/server")
}

// Client returns one that uses no proxy, and makes a connection for each request.
func Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: st.Timeout}
}

// Get returns a page.
func Get(t testing.TB, address, path string) string {
	t.Helper()
	response, err := Client().Get("http://" + address + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

// Open forwards a port, and returns once its server listens.
func Open(c *st.Client, params st.M) Forward {
	c.T.Helper()
	return Await(c, st.Call[Forward](c, "job/forward", params), "open")
}

// Await returns the first notification, past or future, in which a forward has a state.
func Await(c *st.Client, f Forward, state string) Forward {
	c.T.Helper()
	news, _ := st.Notified(c, "forward/changed", func(news Forward) bool {
		return news.ID == f.ID && news.Address == f.Address && news.State == state
	})
	return news
}
