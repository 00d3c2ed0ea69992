package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/term"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// logins answers the service's prompts at the user's terminal, whatever standard
// input and output are, and keeps track of how the logins end.
type logins struct {
	// asking is held for each prompt.
	asking sync.Mutex
	// refused ends when a login has been refused, with the manager's error as its cause.
	refused context.Context
	refuse  context.CancelCauseFunc

	mu sync.Mutex
	// open holds a channel for each manager that has prompted, which closes when it has started or failed.
	open map[string]chan struct{}
	// restore undoes what a prompt that is still open has done to the terminal.
	restore func()
}

func newLogins() *logins {
	l := &logins{open: map[string]chan struct{}{}}
	l.refused, l.refuse = context.WithCancelCause(context.Background())
	return l
}

// begin runs in order with settle, and answer afterwards.
func (l *logins) begin(encoded json.RawMessage) (prompt resourcemgr.Prompt) {
	_ = json.Unmarshal(encoded, &prompt)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[prompt.Manager] == nil {
		l.open[prompt.Manager] = make(chan struct{})
	}
	return prompt
}

func (l *logins) settle(encoded json.RawMessage) {
	var manager resourcemgr.Manager
	if json.Unmarshal(encoded, &manager) != nil || manager.State == "starting" {
		return
	}
	if manager.ErrorKind == fault.Auth {
		l.refuse(errors.New(manager.Error))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settled := l.open[manager.Name]; settled != nil {
		close(settled)
		delete(l.open, manager.Name)
	}
}

// await waits for the logins at which the user is busy, and reports whether there were any.
func (l *logins) await(ctx context.Context) (waited bool) {
	for ctx.Err() == nil {
		var settled chan struct{}
		l.mu.Lock()
		for _, settled = range l.open {
			break
		}
		l.mu.Unlock()
		if settled == nil {
			break
		}
		select {
		case <-settled:
			waited = true
		case <-ctx.Done():
		}
	}
	return waited
}

func (l *logins) prompting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) > 0
}

// answer returns nil if there is no terminal, or the user gives up.
func (l *logins) answer(ctx context.Context, prompt resourcemgr.Prompt) *string {
	l.asking.Lock()
	defer l.asking.Unlock()
	keyboard, screen := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		keyboard, screen = "CONIN$", "CONOUT$"
	}
	in, errIn := os.OpenFile(keyboard, os.O_RDWR, 0)
	out, errOut := os.OpenFile(screen, os.O_WRONLY, 0)
	defer in.Close()
	defer out.Close()
	if errIn != nil || errOut != nil || ctx.Err() != nil {
		return nil
	}
	descriptor := int(in.Fd())
	saved, err := term.GetState(descriptor)
	if err != nil {
		return nil
	}
	l.setRestore(func() { _ = term.Restore(descriptor, saved) })
	defer l.setRestore(nil)
	printPrompt(out, prompt.Message)
	typed := make(chan *string, 1)
	go func() { typed <- readAnswer(in, prompt.Echo) }()
	var answer *string
	select {
	case answer = <-typed:
	case <-ctx.Done():
	}
	if !prompt.Echo || answer == nil {
		_, _ = out.WriteString("\n")
	}
	return answer
}

func readAnswer(in *os.File, echo bool) *string {
	if echo {
		line, err := bufio.NewReader(in).ReadString('\n')
		if err != nil {
			return nil
		}
		return new(strings.TrimRight(line, "\r\n"))
	}
	secret, err := term.ReadPassword(int(in.Fd()))
	if err != nil {
		return nil
	}
	return new(string(secret))
}

// setRestore first runs the function that it replaces.
func (l *logins) setRestore(restore func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.restore != nil {
		l.restore()
	}
	l.restore = restore
}

// whileWelcome runs a wait that could last for days. A refused login ends it, since
// nothing but a new request would try that again.
func (a *app) whileWelcome(ctx context.Context, wait func(context.Context) error) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.logins.refused, stop)()
	if err = wait(ctx); errors.Is(err, context.Canceled) && c.logins.refused.Err() != nil {
		return context.Cause(c.logins.refused)
	}
	return err
}
