package mux

import (
	"bufio"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

//go:embed ranks.py
var script string

// Options say how a Server treats its ranks' processes.
type Options struct {
	// Owns has a process killed whose rank has left without detaching. Otherwise it runs on.
	Owns bool
	// HoldLimit is how long a function call or a script in one rank may keep another waiting.
	HoldLimit time.Duration
}

// Server is one gdb.
//
// One goroutine reads gdb's output. One does all the work, and owns every field that is not a channel or atomic.
// Both end with that output. Each rank has a goroutine that reads its commands and one that writes to it, which end
// with its connection.
type Server struct {
	options Options
	stdin   io.Writer
	records chan mi.Record
	work    chan func()
	// waiting counts those who want to send work.
	waiting atomic.Int32
	ended   chan struct{}

	token   int
	current *exchange
	streams streams
	// foreground is a rank that gdb runs without reading commands, or nil.
	foreground *inferior
	// callsAllowed is whether that has kept the Server from turning function calls off again.
	callsAllowed bool
	// hasSelection is whether a command may have left one of a rank's threads selected.
	hasSelection bool
	// overdue fires when interrupted threads should have stopped, which is after patience.
	overdue  <-chan time.Time
	patience time.Duration

	inferiors   []*inferior
	threads     map[string]*thread
	breakpoints map[int]*breakpoint
	// keepsBreakpoints is whether gdb leaves them in the processes while all stand.
	keepsBreakpoints bool
	// conditions counts those that Python has been given.
	conditions int
	setup      []setupCommand
	settings   map[string]*setting
	variables  variables
}

// New takes over a gdb that speaks MI. After an error, that gdb is of no further use.
func New(stdin io.Writer, stdout io.Reader, options Options) (*Server, error) {
	s := &Server{
		options:     options,
		stdin:       stdin,
		records:     make(chan mi.Record, 1024),
		work:        make(chan func()),
		ended:       make(chan struct{}),
		threads:     map[string]*thread{},
		breakpoints: map[int]*breakpoint{},
		settings:    map[string]*setting{},
	}
	go func() {
		defer close(s.records)
		mi.ReadAll(stdout, func(r mi.Record) { s.records <- r })
	}()
	err := s.prepare()
	go s.run()
	return s, err
}

func (s *Server) prepare() error {
	for _, command := range []string{
		"-gdb-set non-stop on",
		"-gdb-set mi-async on",
		"-gdb-set " + callSetting + " off",
		"-interpreter-exec console " + mi.Quote("python exec("+strconv.Quote(script)+", {})"),
	} {
		switch r := s.send("%s", command); r.Class {
		case "":
			return errors.New("gdb has ended")
		case "error":
			return fmt.Errorf("this gdb cannot be shared: %s", strings.TrimSpace(r.log))
		}
	}
	return nil
}

// HasEnded reports whether gdb's output has ended.
func (s *Server) HasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *Server) run() {
	defer close(s.ended)
	for {
		for s.tidy() {
		}
		select {
		case r, ok := <-s.records:
			if !ok {
				return
			}
			s.route(r)
		case <-s.overdue:
			s.insist()
		case work := <-s.work:
			work()
		}
	}
}

// do runs work in its turn. It reports false if gdb has ended first.
func (s *Server) do(work func()) bool {
	done := make(chan struct{})
	s.waiting.Add(1)
	select {
	case s.work <- func() { s.waiting.Add(-1); work(); close(done) }:
		<-done
		return true
	case <-s.ended:
		return false
	}
}

// Serve answers one rank until it sends -gdb-exit or ends its input, or until gdb ends. It closes the connection
// once gdb has let go of the rank's process.
func (s *Server) Serve(conn io.ReadWriteCloser) {
	out := newOutbox()
	delivered := make(chan struct{})
	go func() {
		defer close(delivered)
		defer conn.Close()
		out.deliver(conn, s.ended)
	}()
	defer func() { <-delivered }()
	var in *inferior
	if !s.do(func() { in = s.join(out) }) {
		return
	}
	defer s.do(func() { s.leave(in) })
	lines := bufio.NewReader(conn)
	for {
		line, err := mi.ReadLine(lines)
		if err != nil {
			return
		}
		token, c := parseCommand(line)
		switch {
		case c.name == "-gdb-exit":
			out.push(mi.Record{Token: token, Kind: mi.Result, Class: "exit"})
			return
		case token == 0:
			// It ends a block, which the Server sees to by itself.
		case !s.do(func() { s.answer(in, token, c) }):
			return
		}
	}
}

// tidy does one thing that gdb's records have made necessary, and reports whether there was any.
func (s *Server) tidy() bool {
	if s.callsAllowed && s.foreground == nil {
		s.callsAllowed = false
		s.send("-gdb-set %s off", callSetting)
		return true
	}
	for _, in := range s.inferiors {
		if in.touched {
			in.touched = false
			s.settle(in)
			return true
		}
	}
	return false
}
