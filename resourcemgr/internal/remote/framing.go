package remote

import (
	"bufio"
	"bytes"
	"embed"
	"errors"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
)

//go:embed *.sh
var sources embed.FS

// source returns one of the package's scripts.
func source(name string) string {
	text, _ := sources.ReadFile(name)
	return shell.WithoutComments(string(text))
}

// line returns a line of shell code, in which only the arguments are quoted.
func line(verb string, args ...string) string {
	return verb + " " + shellescape.QuoteCommand(args) + "\n"
}

// firstLine returns a script as the line that readScript reads.
func firstLine(script string) string {
	return `slipway_nl=$(printf '\n.'); slipway_nl=${slipway_nl%.}; eval ` + oneLine(script)
}

var quoting = strings.NewReplacer(`'`, `'\''`, "\n", `'"$slipway_nl"'`)

// oneLine returns code as a line with one word, for a shell that has run firstLine.
func oneLine(code string) string { return "'" + quoting.Replace(code) + "'\n" }

// printfFormat returns a quoted format from which printf makes any bytes.
func printfFormat(data []byte) string {
	out := append(make([]byte, 0, len(data)+len(data)/8+2), '\'')
	for i, b := range data {
		switch {
		case b == '\n':
			out = append(out, `\n`...)
		case b == '\r':
			out = append(out, `\r`...)
		case standsForItself(b) && (b != '-' || i > 0):
			out = append(out, b)
		default:
			out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	return string(append(out, '\''))
}

// standsForItself reports whether a byte needs no escape in a quoted format.
func standsForItself(b byte) bool {
	return b == '\t' || (b >= ' ' && b <= '~' && b != '\\' && b != '\'' && b != '%')
}

// copyUntil copies up to a newline that is followed by a line with just the mark.
// It reads on if the writer fails, and leaves out a line that an error cuts short.
func copyUntil(to io.Writer, from *bufio.Reader, mark string) error {
	_, err := copyUntilAny(to, from, mark)
	return err
}

// copyUntilAny is copyUntil for the first of several marks, which it returns.
func copyUntilAny(to io.Writer, from *bufio.Reader, marks ...string) (string, error) {
	// newline is whether one has been read, and held back in case the mark follows.
	newline := false
	for {
		piece, err := nextPiece(from, marks)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if newline {
			// A terminal adds carriage returns.
			for _, mark := range marks {
				if whole && string(bytes.TrimSuffix(piece, []byte("\r"))) == mark {
					return mark, nil
				}
			}
			_, _ = io.WriteString(to, "\n")
		}
		_, _ = to.Write(piece)
		newline = whole
	}
}

// nextPiece returns all whole lines that have arrived before the first with a mark. If there are none, it is ReadSlice.
func nextPiece(from *bufio.Reader, marks []string) ([]byte, error) {
	lines, _ := from.Peek(from.Buffered())
	for _, mark := range marks {
		lines, _, _ = bytes.Cut(lines, []byte(mark))
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	if len(lines) == 0 {
		return from.ReadSlice('\n')
	}
	_, err := from.Discard(len(lines))
	return lines, err
}

// splitNames splits output in which a NUL ends each name.
func splitNames(output []byte) []string {
	return strings.FieldsFunc(string(output), func(c rune) bool { return c == 0 })
}
