package mux

import (
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

const consoleCommand = "-interpreter-exec"

// command is one of a rank's, in MI.
type command struct {
	name string
	// thread is the rank's number of a thread, or 0. options holds the other options that any command may have.
	thread  int
	options []string
	// arguments keep their quotes.
	arguments []string
}

func parseCommand(line string) (token int, c command) {
	rest := strings.TrimLeft(line, "0123456789")
	token, _ = strconv.Atoi(line[:len(line)-len(rest)])
	c.name, rest, _ = strings.Cut(rest, " ")
	words := mi.Words(rest)
	for len(words) >= 2 && slices.Contains([]string{"--thread", "--frame", "--language"}, words[0]) {
		if words[0] == "--thread" {
			c.thread, _ = strconv.Atoi(words[1])
		} else {
			c.options = append(c.options, words[:2]...)
		}
		words = words[2:]
	}
	c.arguments = words
	return token, c
}

func (c command) text() string { return strings.Join(c.arguments, " ") }

// typed returns the console command within, or "".
func (c command) typed() string {
	if c.name != consoleCommand || len(c.arguments) != 2 {
		return ""
	}
	return mi.Unquote(c.arguments[1])
}

// answer runs a rank's command, and sends the reply. A gdb that has ended gives none.
func (s *Server) answer(in *inferior, token int, c command) {
	r := s.runOnce(in, c)
	if r.Class == "" {
		return
	}
	in.notifyText(r)
	r.Token = token
	in.notify(r.Record)
}

// runCommand runs a command as the rank's own gdb would.
func (s *Server) runCommand(in *inferior, c command) reply {
	s.applySettings(in)
	c = s.withOwnVariables(in, c)
	switch {
	case c.name == "-gdb-set" || c.name == "-gdb-show":
		return s.runSetting(in, c)
	case c.name == "-thread-info":
		return s.listThreads(in)
	case c.name == "-target-attach":
		return s.attach(in, c)
	case strings.HasPrefix(c.name, "-break-"):
		return s.runForBreakpoints(in, c)
	case strings.HasPrefix(c.name, "-exec-"):
		return s.resume(in, c)
	case c.typed() != "":
		return s.runTyped(in, c)
	}
	return s.evaluate(in, c)
}

// forward runs a command in the thread that it names, or else in that which stopped last.
func (s *Server) forward(in *inferior, c command) reply {
	selection := []string{"--thread-group", in.group}
	if t := in.thread(c.thread); t != nil {
		selection = []string{"--thread", t.id}
		// A thread that has just been selected has no frame, which gdb 13 does not always check for.
		if c.typed() != "" && !t.running && !slices.Contains(c.options, "--frame") {
			selection = append(selection, "--frame", "0")
		}
	} else if c.thread != 0 {
		return failure("there is no thread " + strconv.Itoa(c.thread))
	}
	arguments := c.arguments
	if c.typed() != "" {
		arguments = slices.Insert(slices.Clone(arguments), 1, mi.Quote("echo "+startMark))
	}
	words := slices.Concat([]string{c.name}, selection, c.options, arguments)
	return s.exchange(&exchange{from: in}, strings.Join(words, " "))
}

func (s *Server) listThreads(in *inferior) reply {
	r := s.send("-list-thread-groups %s", in.group)
	listed := r.Get("threads").Parts
	for i, fields := range listed {
		if t := s.threads[fields.Str("id")]; t != nil {
			listed[i] = fields.With("id", strconv.Itoa(t.number))
		}
	}
	return r
}
