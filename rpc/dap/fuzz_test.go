package dap

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	godap "github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"

	"slipway/definitions"
	"slipway/launch"
	"slipway/launch/debug/sessions"
)

func framed(bodies ...string) (text string) {
	for _, body := range bodies {
		text += fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	return text
}

// sound returns the length of the input's well-framed start, and the seq of each message there that is due a response.
func sound(t *testing.T, input []byte) (length int, due []int) {
	source := bytes.NewReader(input)
	for in := bufio.NewReader(source); ; length = len(input) - source.Len() - in.Buffered() {
		text, err := godap.ReadBaseMessage(in)
		if err != nil {
			return length, due
		}
		var r request
		err = json.Unmarshal(text, &r)
		if r.starts() {
			t.Skip("that would run the fuzzer's text as a program")
		}
		if err == nil && r.Type == "request" && r.Command == "disconnect" {
			return length, due
		}
		if err != nil || r.Type == "request" {
			due = append(due, r.Seq)
		}
	}
}

// Each request gets one response in sound framing, and whatever follows ends the session in order.
func FuzzServe(f *testing.F) {
	launches := &launch.Service{Sessions: sessions.NewStarter(sessions.Parts{Catalog: definitions.NewCatalog(nil)})}
	const hello = `{"seq":1,"type":"request","command":"initialize","arguments":{"linesStartAt1":false}}`
	const commands = "threads cancel terminate disconnect setBreakpoints setExceptionBreakpoints evaluate nope"
	const arguments = `{"requestId":1,"source":{"path":"a.c"}}`
	for command := range strings.FieldsSeq(commands) {
		body := fmt.Sprintf(`{"seq":2,"type":"request","command":%q,"arguments":%s}`, command, arguments)
		f.Add([]byte(framed(hello, body, hello)), body)
	}
	for _, rest := range []string{
		"",
		hello + "\n",
		"Content-Length: 9",
		"Content-Length: -1\r\n\r\n",
		"Content-Length: 99999999999999999999\r\n\r\n",
		framed("", "[]", `{"seq":"x"}`),
	} {
		f.Add([]byte(framed(hello)+rest), "null")
	}
	f.Fuzz(func(t *testing.T, input []byte, body string) {
		input = append([]byte(framed(body)), input...)
		length, due := sound(t, input)
		in, client := io.Pipe()
		fromServer, out := io.Pipe()
		served, answered := make(chan error, 1), make(chan struct{})
		go func() {
			served <- Serve(t.Context(), in, out, launches)
			_, _ = in.Close(), out.Close()
		}()
		go func() {
			// The end of input would drop the requests that still wait.
			_, _ = client.Write(input[:length])
			<-answered
			_, _ = client.Write(input[length:])
			_ = client.Close()
		}()
		var got []int
		replies := bufio.NewReader(fromServer)
		for seq := 1; len(got) < len(due); seq++ {
			text, err := godap.ReadBaseMessage(replies)
			require.NoError(t, err)
			var message godap.ErrorResponse
			require.NoError(t, json.Unmarshal(text, &message))
			require.Equal(t, seq, message.Seq)
			require.True(t, message.Body.Error == nil || message.Body.Error.Variables["kind"] != "internal", "%s", text)
			if message.Type == "response" {
				got = append(got, message.RequestSeq)
			}
		}
		close(answered)
		require.ElementsMatch(t, due, got)
		_, _ = io.Copy(io.Discard, replies)
		err := <-served
		require.True(t, err == nil || fault.Is(err, fault.Invalid), err)
	})
}

func FuzzArguments(f *testing.F) {
	f.Add([]byte(`{"type":"slipway","__id":1,"program":"a","args":["b"],"resources":{"ranks":4,"walltime":"1h"},"debug":{"ranks":"0,2-3"},"noDebug":false}`))
	f.Add([]byte(`{"job":"j","pid":" 12","ranks":"1-2","set":{"go":1,"a":[]},"setAll":true,"core":"core","ranksPerNode":2,"progam":"x"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		s := &server{out: newOutbox(io.Discard)}
		defer s.out.close()
		_, _, err := s.readAttach(text)
		require.True(t, err == nil || fault.Is(err, fault.Invalid), err)
		if a, err := s.readLaunch(text); a.Launch == "" {
			require.True(t, err == nil || fault.Is(err, fault.Invalid), err)
		}
	})
}
