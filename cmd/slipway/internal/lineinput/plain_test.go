package lineinput

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPipedCommandsMayBeSavedOnWindows(t *testing.T) {
	in := bufio.NewReader(strings.NewReader("\ufeffbreak main\r\nrun"))
	assert.Equal(t, Line{Text: "break main"}, readPlain(in))
	assert.Equal(t, Line{Text: "run"}, readPlain(in))
	assert.Equal(t, Line{Err: io.EOF}, readPlain(in))
}
