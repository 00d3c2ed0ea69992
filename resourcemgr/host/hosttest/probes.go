package hosttest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"slipway/resourcemgr/host"
)

// The suite's commands are these scripts. A real host runs them with sh, and the fake runs their twins.
const (
	printArguments = `printf '[%s]' "$@"`
	printVariable  = `printenv "$1"`
	printFolder    = `pwd`
	copyInput      = `exec cat`
	complain       = `printf out; printf trouble >&2; exit "${1:-7}"`
	killItself     = `kill -s KILL $$`
	waitLong       = `echo waiting; exec sleep 600`
	greet          = `read -r name; echo "hello, $name"`
	noteInput      = `{ echo $$; cat; } >"$1/.note"; mv "$1/.note" "$1/note"`
	noteEndOfInput = `echo waiting; cat >/dev/null; : >"$1/note"`
)

// probe returns the command that runs one of the scripts.
func probe(script string, args ...string) host.Command {
	return host.Command{Argv: append([]string{"/bin/sh", "-c", script, "sh"}, args...)}
}

// runTwin is the fake's sh in the suite.
func runTwin(ctx context.Context, p *Process) int {
	args := p.Argv[min(4, len(p.Argv)):]
	switch p.Argv[2] {
	case printArguments:
		fmt.Fprint(p.Stdout, "["+strings.Join(args, "][")+"]")
	case printVariable:
		if !slices.ContainsFunc(p.Env, func(variable string) bool { return strings.HasPrefix(variable, args[0]+"=") }) {
			return 1
		}
		fmt.Fprintln(p.Stdout, p.Env.Get(args[0]))
	case printFolder:
		fmt.Fprintln(p.Stdout, p.Dir)
	case copyInput:
		_, _ = io.Copy(p.Stdout, p.Stdin)
	case complain:
		fmt.Fprint(p.Stdout, "out")
		fmt.Fprint(p.Stderr, "trouble")
		code, _ := strconv.Atoi(append(args, "7")[0])
		return code
	case killItself:
		return Killed
	case waitLong:
		fmt.Fprintln(p.Stdout, "waiting")
		<-ctx.Done()
	case greet:
		name, _ := bufio.NewReader(p.Stdin).ReadString('\n')
		fmt.Fprint(p.Stdout, "hello, "+name)
	case noteInput:
		input, _ := io.ReadAll(p.Stdin)
		p.Disk.Put(path.Join(args[0], "note"), fmt.Sprintf("%d\n%s", p.PID, input))
	case noteEndOfInput:
		fmt.Fprintln(p.Stdout, "waiting")
		_, _ = io.Copy(io.Discard, p.Stdin)
		p.Disk.Put(path.Join(args[0], "note"), "")
	default:
		panic("the script has no twin: " + p.Argv[2])
	}
	return 0
}
