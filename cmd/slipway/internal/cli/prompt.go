package cli

import (
	"bufio"
	"context"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"slipway/cmd/slipway/internal/lineinput"
	"slipway/resourcemgr"
)

// prompter asks the user at the terminal, whatever standard input and output are.
type prompter struct {
	// asking is held for each prompt.
	asking sync.Mutex
	// reader is set while a console reads the terminal, and would take the answer for a command.
	reader atomic.Pointer[lineinput.Reader]

	mu sync.Mutex
	// undo reverts what a prompt that is still open has done to the terminal.
	undo func()
}

// ask returns the user's answer, or nil if there is no terminal or the user gives up.
func (p *prompter) ask(ctx context.Context, prompt resourcemgr.Prompt) *string {
	p.asking.Lock()
	defer p.asking.Unlock()
	if reader := p.reader.Load(); reader != nil {
		answer, err := reader.Ask(ctx, printableParts(strings.TrimSpace(prompt.Message), "\n")+" ", prompt.Echo)
		if err != nil {
			return nil
		}
		return &answer
	}
	keyboard, screen := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		keyboard, screen = "CONIN$", "CONOUT$"
	}
	in, err := os.OpenFile(keyboard, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	defer in.Close()
	out, err := os.OpenFile(screen, os.O_WRONLY, 0)
	if err != nil {
		return nil
	}
	defer out.Close()
	if ctx.Err() != nil || p.save(int(in.Fd())) != nil {
		return nil
	}
	defer p.restore()
	if !prompt.Echo {
		defer hideInputOnResume(int(in.Fd()))()
	}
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

// save keeps the terminal's modes for restore.
func (p *prompter) save(terminal int) error {
	modes, err := term.GetState(terminal)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.undo = func() { _ = term.Restore(terminal, modes) }
	return nil
}

// restore turns the echo on again if a prompt has turned it off.
func (p *prompter) restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.undo != nil {
		p.undo()
		p.undo = nil
	}
}
