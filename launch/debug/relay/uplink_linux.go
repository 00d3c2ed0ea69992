package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"slipway/launch/debug/internal/channel"
	"slipway/resourcemgr/jobscript"
)

// uplink keeps a rank connected to whichever session has its job.
type uplink struct {
	directory string
	hello     Hello
	// serve is started for each session.
	serve func(*channel.Stream)

	session string
	stream  *channel.Stream
}

func newUplink(at jobRank, serve func(*channel.Stream)) *uplink {
	l := &uplink{
		directory: at.Directory,
		hello:     Hello{Rank: at.Rank, Instance: rand.Text(), Round: readRound(at.Directory), Version: version},
		serve:     serve,
	}
	// The scheduler's name for the node may not be its host name.
	l.hello.Host = at.Slot.Node()
	if l.hello.Host == "" {
		l.hello.Host, _ = os.Hostname()
	}
	return l
}

func readRound(directory string) string {
	text, _ := os.ReadFile(filepath.Join(directory, jobscript.RoundFile))
	return strings.TrimSpace(string(text))
}

var errNoSession = errors.New("no session is open")

// connectOnce carries the stream until one connection ends. Once ctx has ended, what the
// stream still holds gets a few seconds to arrive.
func (l *uplink) connectOnce(ctx context.Context) error {
	endpoint := channel.ReadEndpoint(filepath.Join(l.directory, endpointFile))
	if endpoint.Secret == nil || (endpoint.Session == l.session && l.stream == nil) {
		return errNoSession
	}
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return fmt.Errorf("%w\nif a firewall is in the way, give debug.address or debug.ports", err)
	}
	if endpoint.Session != l.session {
		l.close()
		l.session, l.stream = endpoint.Session, channel.NewStream()
		go l.serve(l.stream)
	}
	stream, framed := l.stream, channel.NewConn(conn, conn)
	defer context.AfterFunc(ctx, func() {
		_ = stream.Close()
		_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	})()
	// If this fails, so does the next step.
	_ = framed.WriteJSON(l.hello)
	if over := stream.Carry(framed); over {
		l.close()
	}
	return nil
}

func (l *uplink) close() {
	if l.stream != nil {
		_ = l.stream.Close()
	}
	l.stream = nil
}

// reconnect connects again and again until ctx ends. It fails once there has been no session for the grace period.
func (l *uplink) reconnect(ctx context.Context, grace time.Duration) error {
	defer l.close()
	const quickest, slowest, quiet = 10 * time.Millisecond, time.Second, 15 * time.Second
	lost := time.Now()
	warned := false
	for pause := quickest; ; pause = min(pause*3/2, slowest) {
		err := l.connectOnce(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			lost, pause = time.Now(), quickest
		case time.Since(lost) > grace:
			return fmt.Errorf("rank %d has had no debugger for %v, so the job ends: %w", l.hello.Rank, grace, err)
		case time.Since(lost) > quiet && !warned && !errors.Is(err, errNoSession):
			warn("rank %d on %s: %v", l.hello.Rank, l.hello.Host, err)
			warned = true
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// keepInBackground keeps the uplink in the background. If the grace period runs out, the job script is
// told why the job ends, and abandoned closes. leave waits until all has been delivered.
func (l *uplink) keepInBackground(grace time.Duration) (abandoned <-chan struct{}, leave func()) {
	ctx, stop := context.WithCancel(context.Background())
	lost, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		if err := l.reconnect(ctx, grace); err != nil {
			errMark := jobscript.Overwrite(filepath.Join(l.directory, jobscript.RoundFile), jobscript.Abandoned)
			warn("%v", errors.Join(err, errMark))
			close(lost)
		}
	}()
	return lost, func() {
		stop()
		<-done
	}
}
