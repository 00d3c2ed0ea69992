//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	"slipway/e2e/internal/webtest"
	"slipway/resourcemgr/sshtest"
)

// The job runs on the login node, so that ssh -L can reach the same server. Slipway still goes through
// its hub and a relay. Half the throughput is twice the time.
func BenchmarkForwardedPort(b *testing.B) {
	for _, link := range []struct {
		name      string
		gateways  int
		roundTrip time.Duration
		megabytes int
	}{
		{"over SSH", 0, 0, 200},
		{"through two gateways", 2, 0, 200},
		{"over the slow link", 2, slowLink, 40},
	} {
		b.Run(link.name, func(b *testing.B) {
			l := remotetest.NewLaptop(b, sshtest.Start(b, sshtest.Options{Gateways: link.gateways}))
			id := l.Submit(M{"manager": "forge", "program": webtest.Server(b), "args": []string{"127.0.0.1:0"}}).ID
			_, digits, _ := strings.Cut(strings.TrimSpace(l.Sees(id, "\n")), ":")
			port, err := strconv.Atoi(digits)
			require.NoError(b, err)
			ours, theirs := webtest.Open(l.Client, M{"id": id, "port": port}).Address, startSSHForward(b, l, port)
			l.Chain.Delay(link.roundTrip)

			body := make([]byte, link.megabytes<<20)
			directions := []func(address string){
				func(address string) { download(b, address, body) },
				func(address string) { upload(b, address, body) },
			}
			var times, baselines [2][]float64
			for b.Loop() {
				for i, move := range directions {
					baselines[i] = append(baselines[i], figure.Milliseconds(func() { move(theirs) }))
					times[i] = append(times[i], figure.Milliseconds(func() { move(ours) }))
				}
			}
			for i, direction := range []string{"from", "to"} {
				figure.Ratio(b, fmt.Sprintf("%d MB %s a forwarded port, %s", link.megabytes, direction, link.name),
					figure.Median(times[i]), "ms", "`ssh -L`", figure.Median(baselines[i]), 2)
			}
		})
	}
}

// startSSHForward returns the address at which ssh -L leads to a port of the login node.
func startSSHForward(b *testing.B, l *remotetest.Laptop, port int) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	address := free.Addr().String()
	require.NoError(b, free.Close())
	l.Chain.Configure(fmt.Sprint("PermitOpen 127.0.0.1:", port))
	forward := []string{"-O", "forward", "-L", fmt.Sprintf("%s:127.0.0.1:%d", address, port), "forge"}
	require.NoError(b, exec.Command("ssh", append(l.StartMaster(), forward...)...).Run())
	return address
}

func download(b *testing.B, address string, body []byte) {
	response, err := webtest.Client().Get(fmt.Sprintf("http://%s/bytes?n=%d", address, len(body)))
	require.NoError(b, err)
	defer response.Body.Close()
	_, err = io.ReadFull(response.Body, body)
	require.NoError(b, err)
}

func upload(b *testing.B, address string, body []byte) {
	response, err := webtest.Client().Post("http://"+address+"/sink", "application/octet-stream", bytes.NewReader(body))
	require.NoError(b, err)
	require.NoError(b, response.Body.Close())
	require.Equal(b, http.StatusOK, response.StatusCode)
}
