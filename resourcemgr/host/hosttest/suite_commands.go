package hosttest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

var commandChecks = []check{
	{"the host knows who and where it is", checkFacts},
	{"no shell reads the arguments", checkArguments},
	{"variables are set and unset for one command", checkVariables},
	{"a command runs in the first folder that exists", checkFolders},
	{"input comes from a file or is empty", checkInput},
	{"an exit code is an answer, and a signal is not", checkEndings},
	{"a missing program is NotInstalled", checkNotInstalled},
	{"a timeout or a cancel ends one command", checkTimeout},
	{"commands run side by side", checkConcurrency},
	{"a detached command outlives its context", checkDetach},
	{"a stream carries any bytes both ways", checkStream},
	{"the end of a stream's context ends its input", checkStreamCancel},
	{"a terminal ends with its command", checkTerminal},
	{"closing a terminal ends a read", checkHangUp},
}

func checkFacts(s subject) {
	assert.NotEmpty(s.t, s.Name())
	assert.NotEmpty(s.t, s.Node())
	assert.NotEmpty(s.t, s.User())
	home, _ := s.run(probe(printVariable, "HOME"))
	assert.Equal(s.t, s.Getenv("HOME")+"\n", home)
	assert.Empty(s.t, s.Getenv("SLIPWAY_NO_SUCH_VARIABLE"))
}

func checkArguments(s subject) {
	stdout, result := s.run(probe(printArguments, "", "a b", "$HOME", "`id`", "it's", "*", "two\nlines", `\`))
	assert.Equal(s.t, "[][a b][$HOME][`id`][it's][*][two\nlines][\\]", stdout)
	assert.Zero(s.t, result)
}

func checkVariables(s subject) {
	const value = "it's $HOME\n= more"
	command := probe(printVariable, "PROBE")
	command.Env = []string{"PROBE=first", "PROBE=" + value}
	command.Unset = []string{"PROBE"}
	stdout, _ := s.run(command)
	assert.Equal(s.t, value+"\n", stdout, "the last value counts, and Unset is only for what is inherited")
	stdout, _ = s.run(probe(printVariable, "PROBE"))
	assert.Empty(s.t, stdout)

	for pattern, hidden := range map[string]bool{"HOME": true, "HO*": true, "HO": false} {
		command = probe(printVariable, "HOME")
		command.Unset = []string{pattern}
		stdout, _ = s.run(command)
		assert.Equal(s.t, hidden, stdout == "", pattern)
	}
}

func checkFolders(s subject) {
	s.put("work/file", "")
	command := probe(printFolder)
	command.Dirs = []string{s.path("absent"), s.path("work/file"), s.path("work"), s.folder}
	stdout, _ := s.run(command)
	assert.Equal(s.t, s.path("work")+"\n", stdout)
}

func checkInput(s subject) {
	command := probe(copyInput)
	stdout, _ := s.run(command)
	assert.Empty(s.t, stdout)

	s.put("input", everyByte())
	command.Stdin = s.path("input")
	stdout, _ = s.run(command)
	assert.Equal(s.t, everyByte(), stdout)

	command.Stdin = s.path("absent")
	_, err := s.Run(s.ctx, command, io.Discard)
	s.refused(err, fault.Conflict)
	assert.ErrorContains(s.t, err, command.Stdin)
}

func checkEndings(s subject) {
	// 127 is also what a shell says of a missing program, and PBS's codes start at 153.
	for _, code := range []int{0, 1, 127, 153} {
		stdout, result := s.run(probe(complain, fmt.Sprint(code)))
		assert.Equal(s.t, "out", stdout)
		assert.Equal(s.t, host.Result{ExitCode: code, Stderr: "trouble"}, result)
	}
	result, err := s.Run(s.ctx, probe(killItself), nil)
	require.NoError(s.t, err)
	assert.True(s.t, result.Killed)
}

func checkNotInstalled(s subject) {
	s.put("not executable", "")
	programs := []string{"slipway-no-such-program", s.path("sh"), s.path("not executable"), s.folder}
	missing, err := s.Lacks(s.ctx, append([]string{"sh", "/bin/sh"}, programs...)...)
	require.NoError(s.t, err)
	assert.Equal(s.t, programs, missing)

	for _, program := range programs {
		command := host.Command{Argv: []string{program}}
		_, errRun := s.Run(s.ctx, command, io.Discard)
		_, errDetach := s.Detach(s.ctx, command)
		_, errTerminal := s.Terminal(s.ctx, command)
		_, errConverse := s.Converse(s.ctx, command, nil, io.Discard)
		want := &host.NotInstalled{Program: program, Host: s.Name()}
		assert.Equal(s.t, []error{want, want, want, want}, []error{errRun, errDetach, errTerminal, errConverse})
	}
}

func checkTimeout(s subject) {
	command := probe(waitLong)
	command.Timeout = 20 * time.Millisecond
	_, err := s.Run(s.ctx, command, io.Discard)
	require.ErrorIs(s.t, err, context.DeadlineExceeded)
	assert.ErrorContains(s.t, err, "/bin/sh gave no answer within 20ms")

	ctx, cancel := context.WithCancel(s.ctx)
	defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
	_, err = s.Run(ctx, probe(waitLong), io.Discard)
	require.ErrorIs(s.t, err, context.Canceled)

	stdout, _ := s.run(probe(printArguments, "next"))
	assert.Equal(s.t, "[next]", stdout)
}

func checkConcurrency(s subject) {
	var callers sync.WaitGroup
	for i := range 12 {
		callers.Go(func() {
			name := fmt.Sprint(i)
			assert.NoError(s.t, s.Write(s.ctx, s.file(name, name, host.Replace)))
			command := probe(copyInput)
			command.Stdin = s.path(name)
			var stdout strings.Builder
			_, err := s.Run(s.ctx, command, &stdout)
			assert.NoError(s.t, err)
			assert.Equal(s.t, name, stdout.String())
		})
	}
	callers.Wait()
}

func checkDetach(s subject) {
	s.write(s.file("input", "text", host.Replace), s.file("out/", "", host.Replace))
	command := probe(noteInput, s.path("out"))
	command.Stdin = s.path("input")
	ctx, cancel := context.WithCancel(s.ctx)
	pid, err := s.Detach(ctx, command)
	cancel()
	require.NoError(s.t, err)
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		files, err := s.Read(s.ctx, s.path("out/note"))
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("%d\ntext", pid), string(files[0].Data))
	}, time.Minute, 5*time.Millisecond)
}

func checkStream(s subject) {
	input := strings.Repeat(everyByte(), 1000)
	var stdout strings.Builder
	result, err := s.Stream(s.ctx, copyInput, host.NoAgent, strings.NewReader(input), &stdout)
	require.NoError(s.t, err)
	assert.Zero(s.t, result)
	assert.True(s.t, input == stdout.String(), "the output is the input")

	stdout.Reset()
	result, err = s.Stream(s.ctx, complain, host.NoAgent, nil, &stdout)
	require.NoError(s.t, err)
	assert.Equal(s.t, host.Result{ExitCode: 7, Stderr: "trouble"}, result)
	assert.Equal(s.t, "out", stdout.String())

	result, err = s.Converse(s.ctx, probe(killItself), nil, nil)
	require.NoError(s.t, err)
	assert.True(s.t, result.Killed)
}

func checkStreamCancel(s subject) {
	s.write(s.file("inbox/", "", host.Replace))
	stdin, typing := io.Pipe()
	defer typing.Close()
	output, stdout := io.Pipe()
	defer output.Close()
	ctx, cancel := context.WithCancel(s.ctx)
	go func() {
		defer cancel()
		_, _ = bufio.NewReader(output).ReadString('\n')
	}()
	_, err := s.Converse(ctx, probe(noteEndOfInput, s.path("inbox")), stdin, stdout)
	require.ErrorIs(s.t, err, context.Canceled)
	assert.Equal(s.t, "note", <-s.watch("inbox"))
}

func checkTerminal(s subject) {
	terminal, err := s.Terminal(s.ctx, probe(greet))
	require.NoError(s.t, err)
	defer terminal.Close()
	require.NoError(s.t, terminal.Resize(50, 132))
	_, err = io.WriteString(terminal, "Zoe\n")
	require.NoError(s.t, err)
	screen, err := io.ReadAll(terminal)
	require.NoError(s.t, err)
	assert.Contains(s.t, string(screen), "hello, Zoe")
}

func checkHangUp(s subject) {
	terminal, err := s.Terminal(s.ctx, probe(waitLong))
	require.NoError(s.t, err)
	screen := bufio.NewReader(terminal)
	line, err := screen.ReadString('\n')
	require.NoError(s.t, err)
	assert.Contains(s.t, line, "waiting")
	require.NoError(s.t, terminal.Close())
	_, err = screen.ReadString('\n')
	assert.ErrorIs(s.t, err, io.EOF)
}
