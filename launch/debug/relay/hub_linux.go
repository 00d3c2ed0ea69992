package relay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/internal/channel"
	"slipway/resourcemgr/private"
)

// detachTimeout is how long relays get to let go of their ranks, once the session has gone.
const detachTimeout = 20 * time.Second

// runHub joins the relays' connections into conn, the channel to the session, until that ends.
func runHub(conn *channel.Conn, signals <-chan os.Signal) error {
	var config HubConfig
	if err := conn.ReadJSON(&config); err != nil {
		return err
	}
	if config.Remove {
		defer os.RemoveAll(config.Directory)
	}
	h := &hub{file: filepath.Join(config.Directory, endpointFile)}
	earlier := channel.ReadEndpoint(h.file)
	if config.Resume && earlier.Session != config.Session && earlier.Session != "" {
		return conn.WriteJSON(HubReady{Taken: true})
	}
	if err := h.open(config, earlier.Number+1); err != nil {
		return conn.WriteJSON(HubReady{Error: err.Error()})
	}
	if err := conn.WriteJSON(HubReady{}); err != nil {
		return errors.Join(err, h.close())
	}
	shared, err := channel.Multiplex(conn, true)
	if err != nil {
		return errors.Join(err, h.close())
	}

	ctx, stop := context.WithCancel(context.Background())
	go h.acceptRelays(ctx, shared)
	var commands sync.WaitGroup
	commands.Go(func() {
		// Accept fails only if the link has broken or stalled. The hub then ends, so that the session learns of it.
		defer stop()
		for {
			stream, err := shared.Accept()
			if err != nil {
				return
			}
			commands.Go(func() { runNodeCommand(ctx, stream) })
		}
	})
	h.waitForEnd(ctx, shared, signals)
	err = h.close()
	stop()
	// Closing waits for a read of standard input, which nothing interrupts.
	go shared.Close()
	commands.Wait()
	return err
}

// hub is a listener for relays, and the file that tells them of it.
type hub struct {
	file     string
	endpoint *channel.Endpoint
	listener net.Listener
	secure   *tls.Config
}

// open listens, and publishes the endpoint as that of the job's hub of this number.
func (h *hub) open(config HubConfig, number int) error {
	h.endpoint = &channel.Endpoint{Session: config.Session, Number: number, Secret: channel.NewSecret()}
	h.endpoint.Node, _ = os.Hostname()
	secure, err := h.endpoint.TLS()
	if err != nil {
		return err
	}
	bind, hosts := "", []string{config.Address}
	if config.Loopback {
		bind, hosts = "127.0.0.1", []string{"127.0.0.1"}
	} else if config.Address == "" {
		hosts = ownAddresses()
	}
	if config.Own {
		if err := os.MkdirAll(filepath.Dir(h.file), 0o700); err != nil {
			return err
		}
	}
	listener, err := listenInRange(bind, config.Ports)
	if err != nil {
		return fmt.Errorf(
			"cannot listen on %s (debug.ports: %s): %w", h.endpoint.Node, cmp.Or(config.Ports, "any"), err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	for _, host := range hosts {
		h.endpoint.Addresses = append(h.endpoint.Addresses, net.JoinHostPort(host, port))
	}
	if err := h.endpoint.Write(h.file); err != nil {
		_ = listener.Close()
		return err
	}
	h.listener, h.secure = listener, secure
	return nil
}

// isCurrent reports whether the file still leads to this hub, and not to a later one.
func (h *hub) isCurrent() bool {
	found := channel.ReadEndpoint(h.file)
	if found.Session != "" && found.Secret == nil && found.Number < h.endpoint.Number {
		// An earlier hub was marking its endpoint as closed just as this one opened.
		return h.endpoint.Write(h.file) == nil
	}
	return bytes.Equal(found.Secret, h.endpoint.Secret)
}

// waitForEnd returns when the session has gone, the hub is told to end, or another hub has the job.
func (h *hub) waitForEnd(ctx context.Context, shared *yamux.Session, signals <-chan os.Signal) {
	ticks := time.Tick(time.Second)
	for {
		select {
		case <-shared.CloseChan():
			return
		case <-ctx.Done():
			return
		case caught := <-signals:
			if isTermination(caught) {
				return
			}
		case <-ticks:
			if !h.isCurrent() {
				return
			}
		}
	}
}

// close takes the secret out of the file, and stops listening.
func (h *hub) close() error {
	defer h.listener.Close()
	if !h.isCurrent() {
		return nil
	}
	return h.endpoint.Closed().Write(h.file)
}

// listenInRange listens on any free port of a range such as "5000-5010". With no range, the system chooses.
func listenInRange(host, ports string) (net.Listener, error) {
	from, to, isRange := strings.Cut(ports, "-")
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if !isRange {
		last = first
	}
	failure := errors.New("the range runs backwards")
	for _, offset := range rand.Perm(max(last-first+1, 0)) {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(first+offset)))
		if err == nil {
			return listener, nil
		}
		failure = err
	}
	return nil, failure
}

// ownAddresses puts first those of private networks, where compute nodes usually are.
func ownAddresses() []string {
	var internal, public []string
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		network, _ := address.(*net.IPNet)
		switch {
		case network == nil || !network.IP.IsGlobalUnicast():
		case network.IP.IsPrivate():
			internal = append(internal, network.IP.String())
		default:
			public = append(public, network.IP.String())
		}
	}
	if all := append(internal, public...); len(all) > 0 {
		return all
	}
	return []string{"127.0.0.1"}
}

// acceptRelays passes on the connections that have the secret, and drops the rest unread.
func (h *hub) acceptRelays(ctx context.Context, shared *yamux.Session) {
	private.AcceptAll(h.listener, func(socket net.Conn) {
		go func() {
			conn := channel.NewSecure(socket, h.secure, tls.Server)
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			waiting, cancel := context.WithTimeout(ctx, channel.HandshakeTimeout)
			defer cancel()
			if err := conn.HandshakeContext(waiting); err != nil {
				return
			}
			stream, err := shared.Open()
			if err != nil {
				return
			}
			defer stream.Close()
			go func() {
				channel.Copy(conn, stream)
				_ = conn.Close()
			}()
			channel.Copy(stream, conn)
		}()
	})
}

// runNodeCommand runs the command that the session asks for on a stream.
func runNodeCommand(ctx context.Context, stream net.Conn) {
	defer stream.Close()
	conn := channel.NewConn(stream, stream)
	var command NodeCommand
	if err := conn.ReadJSON(&command); err != nil || len(command.Argv) == 0 {
		return
	}
	var output fault.Tail
	lifetime := ctx
	if command.Stays {
		lifetime = context.Background()
	}
	cmd := exec.CommandContext(lifetime, command.Argv[0], command.Argv[1:]...)
	isUnset := func(variable string) bool { return shell.Hides(command.Unset, variable) }
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isUnset), command.Env...)
	cmd.Stdin = strings.NewReader(command.Input)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Relays end by themselves. Killed with breakpoints in place, they would take their ranks along.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = detachTimeout
	var err error
	if command.Stays {
		err = runToStay(ctx, cmd, conn)
	} else {
		err = cmd.Run()
	}
	if errors.Is(err, errStillRunning) {
		return
	}
	result := NodeCommandResult{Failed: err != nil, Output: strings.TrimSpace(output.String())}
	if result.Output == "" && err != nil {
		result.Output = err.Error()
	}
	_ = conn.WriteJSON(result)
}

var errStillRunning = errors.New("the command has not ended")

// runToStay runs a command until it ends, or the session withdraws it. When the hub ends, the command runs on.
func runToStay(ctx context.Context, cmd *exec.Cmd, session *channel.Conn) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	ended, withdrawn := make(chan error, 1), make(chan struct{})
	go func() { ended <- cmd.Wait() }()
	go func() {
		if _, err := session.ReadByte(); err == nil {
			close(withdrawn)
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return errStillRunning
	case <-withdrawn:
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		return errStillRunning
	}
}
