package slipwaytest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// ServeProbed is Serve for a build that Probe can look into.
func (h *Home) ServeProbed() *Client {
	h.T.Helper()
	binary := goProgram(h.T, "./cmd/slipway/internal/probed")
	probed := *h
	// The collector would close the files that are leaked.
	probed.Env = append([]string{"SLIPWAY_PROBE=" + h.Path("probe"), "GOGC=off", "GOMEMLIMIT=500MiB"}, h.Env...)
	probed.Prefix = []string{"sh", "-c", `shift; exec "$0" "$@"`, binary}
	return probed.Serve()
}

// Holdings is what a service holds at one moment.
type Holdings struct {
	// Goroutines counts them by the function that they began in.
	Goroutines map[string]int
	Heap       int
}

var frame = regexp.MustCompile(`(?m)^(\S+)\(.*\)$`)

// Probe looks into a service from ServeProbed, which must have replied to something.
func (c *Client) Probe() Holdings {
	c.T.Helper()
	_ = os.Remove(c.Path("probe"))
	require.NoError(c.T, c.Process.Process.Signal(syscall.SIGUSR1))
	Until(c.T, "the probe", func() bool { return c.Read("probe") != "" })
	heap, stacks, _ := strings.Cut(c.Read("probe"), "\n")
	held := Holdings{Goroutines: map[string]int{}}
	held.Heap, _ = strconv.Atoi(heap)
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		var outermost string
		for _, match := range frame.FindAllStringSubmatch(stack, -1) {
			// Groups start all their goroutines in one function.
			if name := match[1]; !strings.HasPrefix(name, "sync.") && !strings.Contains(name, "errgroup.") {
				outermost = name
			}
		}
		held.Goroutines[outermost]++
	}
	return held
}

// Descriptors returns what the service has open, by kind or path.
func (c *Client) Descriptors() map[string]int {
	open := map[string]int{}
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", c.Process.Process.Pid))
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			kind, _, _ := strings.Cut(target, ":[")
			open[kind]++
		}
	}
	return open
}
