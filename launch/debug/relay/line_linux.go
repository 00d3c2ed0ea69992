package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"slipway/launch/debug/internal/channel"
	"slipway/resourcemgr/jobscript"
)

// line keeps a rank connected to whichever session has its job.
type line struct {
	directory string
	hello     Hello
	// serve is started for each session.
	serve func(*channel.Stream)

	session string
	stream  *channel.Stream
}

func newLine(at place, serve func(*channel.Stream)) *line {
	l := &line{directory: at.Directory, hello: Hello{Rank: at.Rank, Instance: rand.Text(), Round: readRound(at.Directory)}, serve: serve}
	// The scheduler's name for the node may not be its host name.
	recorded, _ := os.ReadFile(filepath.Join(at.file("ranks"), strconv.Itoa(at.Rank)))
	if l.hello.Host, _, _ = jobscript.ReadRank(recorded); l.hello.Host == "" {
		l.hello.Host, _ = os.Hostname()
	}
	return l
}

func readRound(directory string) string {
	text, _ := os.ReadFile(filepath.Join(directory, jobscript.RoundFile))
	return strings.TrimSpace(string(text))
}

var errNoSession = errors.New("no session is open")

// hold carries the stream until one connection ends. Once ctx has ended, what the
// stream still holds gets a few seconds to arrive.
func (l *line) hold(ctx context.Context) error {
	door := channel.ReadDoor(filepath.Join(l.directory, doorFile))
	if door.Secret == nil || (door.Session == l.session && l.stream == nil) {
		return errNoSession
	}
	conn, err := door.Dial(ctx)
	if err != nil {
		return fmt.Errorf("%w\nif a firewall is in the way, give debug.address or debug.ports", err)
	}
	if door.Session != l.session {
		l.close()
		l.session, l.stream = door.Session, channel.NewStream()
		go l.serve(l.stream)
	}
	stream, greeted := l.stream, channel.NewConn(conn, conn)
	defer context.AfterFunc(ctx, func() {
		_ = stream.Close()
		_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	})()
	// If this fails, so does the next step.
	_ = greeted.Say(l.hello)
	if over := stream.Carry(greeted); over {
		l.close()
	}
	return nil
}

func (l *line) close() {
	if l.stream != nil {
		_ = l.stream.Close()
	}
	l.stream = nil
}

// keep connects again and again until ctx ends. It fails once there has been no session for the grace period.
func (l *line) keep(ctx context.Context, grace time.Duration) error {
	defer l.close()
	const quickest, slowest, quiet = 10 * time.Millisecond, time.Second, 15 * time.Second
	for lost, pause, complained := time.Now(), quickest, false; ; pause = min(pause*3/2, slowest) {
		switch err := l.hold(ctx); {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			lost, pause = time.Now(), quickest
		case time.Since(lost) > grace:
			return fmt.Errorf("rank %d has had no debugger for %v, so the job ends: %w", l.hello.Rank, grace, err)
		case time.Since(lost) > quiet && !complained && !errors.Is(err, errNoSession):
			complain("rank %d on %s: %v", l.hello.Rank, l.hello.Host, err)
			complained = true
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// attend keeps the line in the background. If the grace period runs out, the job script is
// told why the job ends, and abandoned closes. leave waits until all has been delivered.
func (l *line) attend(grace time.Duration) (abandoned <-chan struct{}, leave func()) {
	ctx, stop := context.WithCancel(context.Background())
	lost, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		if err := l.keep(ctx, grace); err != nil {
			complain("%v", errors.Join(err, jobscript.Overwrite(filepath.Join(l.directory, jobscript.RoundFile), jobscript.Abandoned)))
			close(lost)
		}
	}()
	return lost, func() {
		stop()
		<-done
	}
}
