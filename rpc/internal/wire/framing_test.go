package wire

import (
	"bufio"
	"bytes"
	"io"
	"net/textproto"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	badJSON    = "null -32700 invalid"
	badRequest = "null -32600 invalid"
	tooLarge   = "null -32007 limit"
)

var one, two = request("1", "echo", ""), request("2", "echo", "")

var framings = []struct {
	name, input string
	framing     framing
	want        []string
}{
	{"nothing", "", lines, nil},
	{"lines", one + "\n" + two + "\n", lines, []string{"1 = null", "2 = null"}},
	{"BOM, CRLF, blanks, no last newline", "\uFEFF\r\n " + one + "\r\n\n\t\n" + two,
		lines, []string{"1 = null", "2 = null"}},
	{"rubbish between lines", one + "\n{oops\nContent-Length: 2\n" + two,
		lines, []string{"1 = null", badJSON, badJSON, "2 = null"}},
	{"rubbish first", "hello\n" + one, lines, []string{badJSON, "1 = null"}},
	{"rubbish like a header", "error: no\n" + one, lines, []string{badJSON, "1 = null"}},
	{"only rubbish like a header", "error: no", lines, []string{badJSON}},
	{"two values on a line", one + two, lines, []string{badJSON}},

	{"headers", headed(one) + headed(two), headers, []string{"1 = null", "2 = null"}},
	{"BOM and newlines around", "\uFEFF" + headed(one) + "\r\n" + headed("\n"+two+"\n") + "\n",
		headers, []string{"1 = null", "2 = null"}},
	{"any case, LF, extra headers",
		"X-First: 1\ncontent-LENGTH:" + strconv.Itoa(len(one)) + "\nX-Content-Length: 3\nContent-Type: a\n\n" + one,
		headers, []string{"1 = null"}},
	{"bad body", headed("{oops") + headed(one), headers, []string{badJSON, "1 = null"}},
	{"empty body", headed("") + headed(one), headers, []string{badJSON, "1 = null"}},
	{"bad length", "Content-Length: x\r\n\r\n" + one + headed(two), headers, []string{badJSON, "2 = null"}},
	{"negative length", "Content-Length: -1\r\n\r\n" + one + headed(two), headers, []string{badJSON, "2 = null"}},
	{"no length", "Content-Type: a\r\n\r\n" + one + "\nmore\n" + headed(two), headers, []string{badJSON, "2 = null"}},
	{"length too short", "Content-Length: 5\r\n\r\n" + one + headed(two),
		headers, []string{badJSON, badJSON, "2 = null"}},
	{"length overflows", "Content-Length: 99999999999999999999\r\n\r\n" + headed(two),
		headers, []string{tooLarge, "2 = null"}},
	{"cut in the body", headed(one) + headed(two)[:30], headers, []string{"1 = null", badJSON}},
	{"cut in the header", headed(one) + "Content-Length: 5", headers, []string{"1 = null", badJSON}},
}

// exchange serves all of the input, and returns the gists of the replies.
func exchange(t *testing.T, input io.Reader, f framing) (gists []string) {
	t.Helper()
	var output bytes.Buffer
	require.NoError(t, NewPeer(input, &output).Serve(t.Context(), methods))
	if f == lines {
		for line := range strings.Lines(output.String()) {
			gists = append(gists, gist(t, line))
		}
		return gists
	}
	replies := bufio.NewReader(&output)
	for output.Len()+replies.Buffered() > 0 {
		header, err := textproto.NewReader(replies).ReadMIMEHeader()
		require.NoError(t, err)
		length, err := strconv.Atoi(header.Get("Content-Length"))
		require.NoError(t, err)
		body := make([]byte, length)
		_, err = io.ReadFull(replies, body)
		require.NoError(t, err)
		gists = append(gists, gist(t, string(body)))
	}
	return gists
}

func TestFraming(t *testing.T) {
	for _, test := range framings {
		t.Run(test.name, func(t *testing.T) {
			assert.ElementsMatch(t, test.want, exchange(t, strings.NewReader(test.input), test.framing))
			byteByByte := iotest.OneByteReader(strings.NewReader(test.input))
			assert.ElementsMatch(t, test.want, exchange(t, byteByByte, test.framing))
		})
	}
}

func frames(in io.Reader) (all []frame) {
	for r := newReader(in); ; {
		next, err := r.next()
		if err != nil {
			return all
		}
		all = append(all, next)
	}
}

func TestRubbishDoesNotSettleTheFraming(t *testing.T) {
	got := frames(strings.NewReader("hello\n" + headed(one)))
	assert.Equal(t, []frame{{[]byte("hello"), nil, lines}, {[]byte(one), nil, headers}}, got)
}

func TestSizeLimit(t *testing.T) {
	largest := "[" + strings.Repeat("x", MaxMessage-1)
	for name, input := range map[string]string{
		"lines":          largest + "\r\n" + largest + "x\n" + one,
		"headers":        headed(largest) + headed(largest+"x") + headed(one),
		"missing header": headed(largest) + largest + "x" + headed(one),
	} {
		got := frames(strings.NewReader(input))
		require.Equal(t, 3, len(got), name)
		assert.Equal(t, MaxMessage, len(got[0].body), name)
		assert.ErrorIs(t, got[1].refusal, errTooLarge, name)
		assert.Equal(t, one, string(got[2].body), name)
	}
}

func TestSizeLimitIsReportedBeforeTheMessageEnds(t *testing.T) {
	session(t, func(c *client) {
		_, err := c.stdin.Write(bytes.Repeat([]byte("["), MaxMessage+1))
		require.NoError(c, err)
		c.expect(tooLarge)
		c.send("the rest\n" + one)
		c.expect("1 = null")
	})
}

func FuzzFraming(f *testing.F) {
	for _, test := range framings {
		f.Add([]byte(test.input))
	}
	for _, test := range messages {
		f.Add([]byte(test.input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		require.Equal(t, frames(bytes.NewReader(input)), frames(iotest.OneByteReader(bytes.NewReader(input))))
		if bytes.Contains(input, []byte("wait")) {
			t.Skip("that method never ends")
		}
		var output bytes.Buffer
		require.NoError(t, NewPeer(bytes.NewReader(input), &output).Serve(t.Context(), methods))
		require.True(t, utf8.Valid(output.Bytes()))
		// Rubbish that came before the first header is answered by line.
		for bytes.HasPrefix(output.Bytes(), []byte("{")) {
			line, _ := output.ReadString('\n')
			gist(t, line)
		}
		for _, reply := range frames(&output) {
			require.NoError(t, reply.refusal)
			gist(t, string(reply.body))
		}
	})
}

// Whatever came before, each framing delivers the next message as it was sent.
func FuzzFramingRoundTrip(f *testing.F) {
	for _, test := range framings {
		f.Add([]byte(test.input), test.input)
	}
	f.Fuzz(func(t *testing.T, body []byte, text string) {
		got := frames(iotest.HalfReader(bytes.NewReader(headers.wrap(headers.wrap(nil, body), []byte(one)))))
		require.Len(t, got, 2)
		require.Equal(t, []string{string(body), one}, []string{string(got[0].body), string(got[1].body)})

		params, err := encode(text)
		require.NoError(t, err)
		echo := []byte(request("1", "echo", string(params)))
		for _, framing := range []framing{lines, headers} {
			replies := exchange(t, bytes.NewReader(framing.wrap(nil, echo)), framing)
			require.Len(t, replies, 1)
			require.JSONEq(t, string(params), strings.TrimPrefix(replies[0], "1 = "))
		}

		got = frames(strings.NewReader(one + "\n" + string(body) + "\n" + two))
		require.Equal(t, frame{[]byte(two), nil, lines}, got[len(got)-1])
	})
}
