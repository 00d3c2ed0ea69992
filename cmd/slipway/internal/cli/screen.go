package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// All that the command line says goes through this file, since names, paths and the words of schedulers and hosts
// may hold anything. Only a program's own output bypasses it.

// isControl reports whether a character could make a terminal show something other than the text: by a command, a new
// line, or a change of the direction of writing.
func isControl(c rune) bool {
	return unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable returns text as one line, with a space for each control character and U+FFFD for each stray byte.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if isControl(c) {
			return ' '
		}
		return c
	}, text)
}

// printableParts is printable for text whose separators, such as newlines, are to stay.
func printableParts(text, separator string) string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		parts[i] = printable(part)
	}
	return strings.Join(parts, separator)
}

// printLine prints one line on standard output.
func printLine(format string, args ...any) error {
	return printLines([]string{fmt.Sprintf(format, args...)})
}

func printLines(lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(os.Stdout, printable(line)); err != nil {
			return err
		}
	}
	return nil
}

// table prints a row for each item. heading has a tab between its columns.
func table[T any](heading string, items []T, row func(T) []any) error {
	var aligned strings.Builder
	out := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if heading != "" {
		fmt.Fprintln(out, heading)
	}
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, printable(cell(value)))
		}
		// A row keeps its empty cells, since tabwriter starts a column afresh after a row that lacks it.
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	var lines []string
	for line := range strings.Lines(aligned.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return printLines(lines)
}

// printCode prints a script or a configuration. A file or a pipe gets it exactly, since it may be run from there.
func printCode(code string) error {
	shown := code
	if term.IsTerminal(int(os.Stdout.Fd())) {
		lines := strings.Split(code, "\n")
		for i, line := range lines {
			lines[i] = printableParts(line, "\t")
		}
		shown = strings.Join(lines, "\n")
	}
	if _, err := io.WriteString(os.Stdout, shown); err != nil {
		return err
	}
	if shown != code {
		notice("control characters are shown as spaces; redirect the output to get them as they are")
	}
	return nil
}

func printJSON(value any) error { return writeJSON(os.Stdout, value, "  ") }

func printJSONLine(value any) error { return writeJSON(os.Stdout, value, "") }

// writeJSON loses nothing: it writes control characters as escapes. The encoder does so only for some.
func writeJSON(out io.Writer, value any, indent string) error {
	var encoded, escaped bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, c := range encoded.String() {
		// The newlines that are left are between values.
		if c != '\n' && isControl(c) {
			fmt.Fprintf(&escaped, `\u%04x`, c)
		} else {
			escaped.WriteRune(c)
		}
	}
	_, err := escaped.WriteTo(out)
	return err
}

// notice tells the user something on standard error. Further lines are indented, so none passes for a new message.
func notice(format string, args ...any) {
	text := printableParts(fmt.Sprintf(format, args...), "\n")
	fmt.Fprintln(os.Stderr, "slipway:", strings.ReplaceAll(text, "\n", "\n  "))
}

func printUsageError(err error, command string) {
	notice("%s", strings.TrimSpace(err.Error()))
	fmt.Fprintf(os.Stderr, "See %s --help.\n", command)
}

func printPrompt(terminal io.Writer, message string) {
	fmt.Fprint(terminal, printableParts(strings.TrimSpace(message), "\n"), " ")
}

// printableCandidates takes completions, each of which may have a description after a tab. It leaves out one
// that the shell would have to put on the command line with a control character.
func printableCandidates(candidates []string) (safe []string) {
	for _, candidate := range candidates {
		word, description, described := strings.Cut(candidate, "\t")
		if printable(word) != word {
			continue
		}
		if described {
			word += "\t" + printable(description)
		}
		safe = append(safe, word)
	}
	return safe
}
