package sharedlogin

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
)

// Any bytes are refused, or are a message that can be passed on unchanged.
func FuzzMessage(f *testing.F) {
	files := []host.File{{}, {}}
	f.Add(encode(request{Link: 1, Path: "/a\xff", Names: []string{"b", ""}, Files: files, Offset: -1})[lengthSize:])
	f.Add(encode(reply{Error: &failure{}})[lengthSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		framed := append(binary.BigEndian.AppendUint64(nil, uint64(len(body))), body...)
		checkMessage[request](t, framed)
		checkMessage[reply](t, framed)
		checkMessage[answer](t, framed)
	})
}

func checkMessage[T any](t *testing.T, data []byte) {
	message, err := decode[T](bytes.NewReader(data))
	if err != nil {
		return
	}
	again, err := decode[T](bytes.NewReader(encode(message)))
	require.NoError(t, err)
	require.Equal(t, message, again)
}
