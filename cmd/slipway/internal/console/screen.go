package console

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// screen prints all that the console shows. Values, sources and the program's output may hold anything, so it lets
// through no control character but newlines and tabs.
type screen struct {
	out, err  io.Writer
	printable func(string) string
	// midLine is the stream whose last line the program has left open, or nil.
	midLine *io.Writer
	// broken is the first failure to write to out, as when a pager has ended.
	broken error
}

var (
	// colours are dropped whole, since their remains would be in the way.
	colours = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	// words is the text between newlines and tabs.
	words = regexp.MustCompile("[^\n\t]+")
	// A carriage return would hide what the line had.
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func (s *screen) write(stream *io.Writer, text string) {
	text = words.ReplaceAllStringFunc(lineBreaks.Replace(colours.ReplaceAllString(text, "")), s.printable)
	if text == "" {
		return
	}
	if _, err := io.WriteString(*stream, text); err != nil && stream == &s.out && s.broken == nil {
		s.broken = err
	}
	s.midLine = nil
	if !strings.HasSuffix(text, "\n") {
		s.midLine = stream
	}
}

// output passes on text that may end within a line.
func (s *screen) output(stream *io.Writer, text string) {
	if s.midLine != stream {
		s.endLine()
	}
	s.write(stream, text)
}

func (s *screen) endLine() {
	if s.midLine != nil {
		s.write(s.midLine, "\n")
	}
}

// print prints an answer on lines of its own.
func (s *screen) print(format string, args ...any) {
	s.endLine()
	s.write(&s.out, fmt.Sprintf(format, args...)+"\n")
}

// note is print for errors and remarks, which go to standard error.
func (s *screen) note(format string, args ...any) {
	s.endLine()
	s.write(&s.err, fmt.Sprintf(format, args...)+"\n")
}
