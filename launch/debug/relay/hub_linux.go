package relay

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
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
	"slipway/launch/debug/private"
)

// detachPatience is how long relays get to let go of their ranks, once the session has gone.
const detachPatience = 20 * time.Second

func runHub() error {
	signals, conn := catchSignals(), channel.NewConn(os.Stdin, os.Stdout)
	var config HubConfig
	if err := conn.Hear(&config); err != nil {
		return err
	}
	if config.Remove {
		defer os.RemoveAll(config.Directory)
	}
	file := filepath.Join(config.Directory, doorFile)
	earlier := channel.ReadDoor(file)
	if config.Resume && earlier.Session != config.Session && earlier.Session != "" {
		return conn.Say(HubReady{Taken: true})
	}
	door, listener, err := config.listen()
	if err == nil {
		door.Number = earlier.Number + 1
		err = door.Write(file)
	}
	if err != nil {
		return conn.Say(HubReady{Error: err.Error()})
	}
	isOurs := func() bool {
		found := channel.ReadDoor(file)
		if found.Session != "" && found.Secret == nil && found.Number < door.Number {
			// An earlier hub was closing its door just as this one opened.
			return door.Write(file) == nil
		}
		return bytes.Equal(found.Secret, door.Secret)
	}
	if err := conn.Say(HubReady{}); err != nil {
		return errors.Join(err, door.Closed().Write(file))
	}
	shared, err := channel.Share(conn, true)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var ways sync.WaitGroup
	go admit(ctx, listener, shared)
	ways.Go(func() {
		for stream, err := shared.Accept(); err == nil; stream, err = shared.Accept() {
			ways.Go(func() { enter(ctx, stream) })
		}
		// Accept fails here only if the link has broken or stalled. The hub ends, so that the session learns of it.
		stop()
	})
	for open, ticks := true, time.Tick(time.Second); open; {
		select {
		case <-shared.CloseChan():
			open = false
		case <-ctx.Done():
			open = false
		case caught := <-signals:
			open = !ends(caught)
		case <-ticks:
			open = isOurs()
		}
	}
	if isOurs() {
		err = door.Closed().Write(file)
	}
	stop()
	_ = listener.Close()
	// Closing waits for a read of standard input, which nothing interrupts.
	go shared.Close()
	ways.Wait()
	return err
}

func (c *HubConfig) listen() (*channel.Door, net.Listener, error) {
	door := &channel.Door{Session: c.Session, Secret: channel.NewSecret()}
	door.Node, _ = os.Hostname()
	bind, hosts := "", []string{c.Address}
	if c.Loopback {
		bind, hosts = "127.0.0.1", []string{"127.0.0.1"}
	} else if c.Address == "" {
		hosts = ownAddresses()
	}
	from, to, isRange := strings.Cut(c.Ports, "-")
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if !isRange {
		last = first
	}
	config, err := door.TLS()
	if err != nil {
		return nil, nil, err
	}
	err = errors.New("the range runs backwards")
	for _, offset := range rand.Perm(max(last-first+1, 0)) {
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(first+offset))); err == nil {
			for _, host := range hosts {
				door.Addresses = append(door.Addresses, net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
			}
			return door, tls.NewListener(listener, config), nil
		}
	}
	return nil, nil, fmt.Errorf("cannot listen on %s (debug.ports: %s): %w", door.Node, cmp.Or(c.Ports, "any"), err)
}

// ownAddresses puts first those of private networks, where compute nodes usually are.
func ownAddresses() []string {
	var internal, public []string
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		switch network, _ := address.(*net.IPNet); {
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

// admit passes on the connections that have the secret, and drops the rest unread.
func admit(ctx context.Context, listener net.Listener, shared *yamux.Session) {
	private.AcceptAll(listener, func(conn net.Conn) {
		go func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			waiting, cancel := context.WithTimeout(ctx, channel.HandshakePatience)
			defer cancel()
			if conn.(*tls.Conn).HandshakeContext(waiting) != nil {
				return
			}
			stream, err := shared.Open()
			if err != nil {
				return
			}
			defer stream.Close()
			go func() {
				_, _ = io.Copy(conn, stream)
				_ = conn.Close()
			}()
			_, _ = io.Copy(stream, conn)
		}()
	})
}

// enter runs the command that the session asks for on a stream.
func enter(ctx context.Context, stream net.Conn) {
	defer stream.Close()
	conn := channel.NewConn(stream, stream)
	var way Way
	if conn.Hear(&way) != nil || len(way.Argv) == 0 {
		return
	}
	var words fault.Tail
	cmd := exec.CommandContext(ctx, way.Argv[0], way.Argv[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return shell.Hides(way.Unset, variable) }), way.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = strings.NewReader(way.Input), &words, &words, &syscall.SysProcAttr{Setsid: true}
	// Relays end by themselves. Killed with breakpoints in place, they would take their ranks along.
	cmd.Cancel, cmd.WaitDelay = func() error { return nil }, detachPatience
	err := cmd.Run()
	ended := WayEnded{Failed: err != nil, Words: strings.TrimSpace(words.String())}
	if ended.Words == "" && err != nil {
		ended.Words = err.Error()
	}
	_ = conn.Say(ended)
}
