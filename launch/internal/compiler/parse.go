// Package compiler finds the messages of compilers, linkers and build tools in a
// build's output, and gives their files local names. It also finds the compilers'
// options in a build's command.
package compiler

import (
	"bufio"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/resourcemgr"
)

// Message is an error, a warning or a note about a file.
type Message = resourcemgr.Message

const (
	severityError   = "error"
	severityWarning = "warning"
	severityNote    = "note"

	maxMessages = 200
	maxLine     = 16 << 10
	maxText     = 2000
	maxFolders  = 256
)

var (
	// Colours, and the hyperlinks that GCC puts around the names of options.
	escapes   = regexp.MustCompile(`\x1b(\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|\(B)`)
	directory = regexp.MustCompile("^(?:\\S*make(?:\\[\\d+\\])?|ninja): (Entering|Leaving) directory [`'‘\"](.*)['’\"]$")
	// What make says when a recipe exits with an error, and again in each make above that one.
	failedRecipe = regexp.MustCompile(`^\S*make(?:\[\d+\])?: \*\*\* \[.*\] Error \d+$`)
)

type parser struct {
	// folders holds where the build started, and the folders that make is in.
	folders []string
	// open is a message of several lines, and more takes its next line.
	open Message
	more continuation

	messages []Message
	seen     map[identity]bool
}

// Parse reads a build's output in bounded memory, and returns at most 200 distinct
// messages in order. Errors displace warnings, and warnings notes. dir is where
// the build started on the host; each File is an absolute, clean path there.
func Parse(output io.Reader, dir string) []Message {
	p := parser{folders: []string{dir}, seen: map[identity]bool{}}
	lines := bufio.NewReaderSize(output, maxLine)
	for {
		start, err := lines.ReadSlice('\n')
		p.read(clean(string(start)))
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil {
			p.close()
			return p.messages
		}
	}
}

// clean returns what a terminal would show of a line.
func clean(line string) string {
	if strings.Contains(line, "\x1b") {
		line = escapes.ReplaceAllString(line, "")
	}
	line = strings.TrimRight(line, " \t\r\n")
	return line[strings.LastIndexByte(line, '\r')+1:]
}

func (p *parser) read(line string) {
	if p.more != nil {
		if p.more(&p.open, line) {
			return
		}
		p.close()
	}
	if strings.Contains(line, "ing directory ") {
		if match := directory.FindStringSubmatch(line); match != nil {
			p.changeFolder(match[1] == "Entering", match[2])
			return
		}
	}
	// Beside the error that has failed the recipe, this would only blame the makefile.
	if strings.Contains(line, "] Error ") && failedRecipe.MatchString(line) && slices.ContainsFunc(p.messages, isError) {
		return
	}
	if message, more, ok := recognize(line); ok {
		if message.File != "" {
			message.File = p.resolve(message.File)
		}
		p.open, p.more = message, more
		if more == nil {
			p.close()
		}
	}
}

// changeFolder follows make into or out of a folder. With -j, folders are not left in the order they were entered.
func (p *parser) changeFolder(entering bool, folder string) {
	if entering {
		if len(p.folders) == maxFolders {
			p.folders = slices.Delete(p.folders, 1, 2)
		}
		p.folders = append(p.folders, p.resolve(folder))
		return
	}
	for i := len(p.folders) - 1; i > 0; i-- {
		if p.folders[i] == path.Clean(folder) {
			p.folders = slices.Delete(p.folders, i, i+1)
			return
		}
	}
}

func (p *parser) resolve(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(p.folders[len(p.folders)-1], file)
}

// identity is all that a compiler's message has.
type identity struct {
	file         string
	severity     resourcemgr.Severity
	text         string
	line, column int
}

func identityOf(m Message) identity { return identity{m.File, m.Severity, m.Message, m.Line, m.Column} }

// close keeps the open message, if it is new and there is room for it.
func (p *parser) close() {
	m := p.open
	p.open, p.more = Message{}, nil
	m.Message = strings.TrimSpace(m.Message)
	if len(m.Message) > maxText {
		m.Message = strings.ToValidUTF8(m.Message[:maxText], "") + "…"
	}
	if m.Message == "" || p.seen[identityOf(m)] {
		return
	}
	if len(p.messages) == maxMessages && !p.dropLessSevere(m) {
		return
	}
	p.messages = append(p.messages, m)
	p.seen[identityOf(m)] = true
}

// dropLessSevere removes the last of the least severe messages, if that is less severe than m.
// It reports whether it has removed one.
func (p *parser) dropLessSevere(m Message) bool {
	least := 0
	for i, other := range p.messages {
		if weight(other) <= weight(p.messages[least]) {
			least = i
		}
	}
	if weight(p.messages[least]) >= weight(m) {
		return false
	}
	delete(p.seen, identityOf(p.messages[least]))
	p.messages = slices.Delete(p.messages, least, least+1)
	return true
}

func isError(m Message) bool { return m.Severity == severityError }

func weight(m Message) int {
	return slices.Index([]resourcemgr.Severity{severityNote, severityWarning, severityError}, m.Severity)
}
