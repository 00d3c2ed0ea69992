// Package lineinput reads commands from a terminal or a pipe, while other text goes on being printed.
//
// At a terminal, golang.org/x/term edits the line, and this package adds a stored history, completion, Ctrl-C, and
// questions that come between two keys. One goroutine reads the keyboard for as long as the process lives.
package lineinput

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// ErrInterrupted is the end of a line or a question at which the user has pressed Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// Line is what has been typed, without its line break. Err is io.EOF for Ctrl-D, or at the end of a pipe.
type Line struct {
	Text string
	Err  error
}

// Options says where lines come from, and what helps to type them.
type Options struct {
	In, Out, Err *os.File
	// History is the file that keeps earlier lines.
	History string
	// Complete returns the words that could take the place of what follows start, in the text before the cursor.
	Complete func(text string) (start int, words []string)
	// Interrupt is called for Ctrl-C while the terminal is raw, and so sends no signal.
	Interrupt func()
}

// Reader is standard input, and the streams that share a screen with it.
type Reader struct {
	options Options
	// keyboard is nil for a pipe or a file.
	keyboard *keyboard
	// plain is nil if lines are edited. cooked then holds the terminal's own modes.
	plain   *bufio.Reader
	cooked  *term.State
	history *history

	// mu is held for each write, and for a whole question.
	mu sync.Mutex
	// editor is that of the line being typed, or nil.
	editor *term.Terminal
	prompt string
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Open makes the terminal raw until Close. If the output goes elsewhere, as through tee, or the terminal is as dumb
// as that of Emacs, the terminal stays as it is and does its own editing.
func Open(options Options) *Reader {
	r := &Reader{options: options}
	if !isTerminal(options.In) {
		r.plain = bufio.NewReader(options.In)
		return r
	}
	if isTerminal(options.Out) && os.Getenv("TERM") != "dumb" && enableEscapes(options.Out) == nil {
		r.cooked, _ = term.MakeRaw(int(options.In.Fd()))
	}
	r.keyboard = newKeyboard(options.In, options.Interrupt)
	if r.cooked == nil {
		r.plain = bufio.NewReader(r.keyboard.forLine())
	} else {
		r.history = loadHistory(options.History)
	}
	return r
}

// Close gives the terminal its modes back.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.editor != nil {
		r.editor = nil
		_, _ = r.options.Out.WriteString("\r\n")
	}
	if r.cooked != nil {
		_ = term.Restore(int(r.options.In.Fd()), r.cooked)
		r.cooked = nil
	}
}

// Attended reports whether a person types the lines.
func (r *Reader) Attended() bool { return r.keyboard != nil }

// Begin starts to read one line. It must not be called again until that has come.
func (r *Reader) Begin(prompt string) <-chan Line {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prompt = prompt
	result := make(chan Line, 1)
	if r.plain != nil {
		if r.Attended() {
			_, _ = r.options.Err.WriteString(prompt)
		}
		go func() { result <- readPlain(r.plain) }()
		return result
	}
	// An editor cannot go on after Ctrl-C or Ctrl-D, so each line has its own.
	editor := newEditor(r.keyboard.forLine(), r.options.Out, prompt)
	editor.History = r.history
	editor.AutoCompleteCallback = (&shortcuts{editor: editor, history: r.history, complete: r.options.Complete}).press
	r.editor = editor
	go func() {
		text, err := editor.ReadLine()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.editor = nil
		result <- Line{text, endLine(r.options.Out, err)}
	}()
	return result
}

func readPlain(in *bufio.Reader) Line {
	text, err := in.ReadString('\n')
	if text != "" {
		err = nil
	}
	return Line{strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n"), err}
}

func newEditor(keys io.Reader, screen *os.File, prompt string) *term.Terminal {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{editorKeys{keys}, screen}, prompt)
	if width, height, err := term.GetSize(int(screen.Fd())); err == nil && width > 0 {
		_ = editor.SetSize(width, height)
	}
	return editor
}

// endLine moves on from a line that has ended without Enter, and returns the editor's error unless the line is whole.
func endLine(screen *os.File, err error) error {
	// Another program may have left the terminal putting brackets round what is pasted.
	if errors.Is(err, term.ErrPasteIndicator) {
		return nil
	}
	if errors.Is(err, ErrInterrupted) {
		_, _ = screen.WriteString("^C")
	}
	if err != nil {
		_, _ = screen.WriteString("\r\n")
	}
	return err
}

// SetPrompt changes the prompt of the line that is being typed.
func (r *Reader) SetPrompt(prompt string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if prompt == r.prompt {
		return
	}
	r.prompt = prompt
	if r.editor != nil {
		r.editor.SetPrompt(prompt)
		_, _ = r.editor.Write(nil)
	} else if r.plain != nil && r.Attended() {
		_, _ = r.options.Err.WriteString("\n" + prompt)
	}
}

// Remember adds a line to the history. No line gets there otherwise, since one may be a secret for the program.
func (r *Reader) Remember(line string) {
	if r.history != nil {
		r.history.remember(line)
	}
}

// Writer returns a writer for Out or Err, whose text appears above the line that is being typed.
func (r *Reader) Writer(file *os.File) io.Writer {
	if r.plain != nil || !isTerminal(file) {
		return file
	}
	return aboveLine{r}
}

type aboveLine struct{ *Reader }

func (r aboveLine) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	if r.editor == nil {
		_, err = r.options.Out.WriteString(strings.ReplaceAll(string(text), "\n", "\r\n"))
	} else {
		// The prompt is drawn again from the start of a row, so the text has to end its own.
		_, err = r.editor.Write([]byte(strings.TrimSuffix(string(text), "\n") + "\n"))
	}
	return len(text), err
}

// Ask puts a question to the person at the terminal, also while a line is being typed, which goes on afterwards.
func (r *Reader) Ask(ctx context.Context, question string, echo bool) (answer string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	screen := r.options.Out
	if r.plain != nil {
		screen = r.options.Err
		modes, err := term.MakeRaw(int(r.options.In.Fd()))
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(int(r.options.In.Fd()), modes) }()
	}
	keys, done := r.keyboard.forQuestion(ctx)
	defer done()
	if r.editor != nil {
		_, _ = screen.WriteString("\r\n")
		defer func() { _, _ = r.editor.Write(nil) }()
	}
	// An editor's prompt is one line.
	lastLine := strings.LastIndex(question, "\n") + 1
	editor := newEditor(keys, screen, question[lastLine:])
	_, _ = editor.Write([]byte(question[:lastLine]))
	if echo {
		answer, err = editor.ReadLine()
	} else {
		answer, err = editor.ReadPassword(question[lastLine:])
	}
	return answer, endLine(screen, err)
}
