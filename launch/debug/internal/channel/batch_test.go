package channel

import (
	"bytes"
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pieces keeps what is written to it, and counts the writes.
type pieces struct {
	text  []byte
	count int
}

func (p *pieces) Write(data []byte) (int, error) {
	p.text, p.count = append(p.text, data...), p.count+1
	return len(data), nil
}

func TestLargeWritesCrossTLSInLargePieces(t *testing.T) {
	config, err := (&Endpoint{Secret: NewSecret()}).TLS()
	require.NoError(t, err)
	a, b := net.Pipe()
	client, server := NewSecure(a, config, tls.Client), NewSecure(b, config, tls.Server)
	want := make([]byte, 32*maxBatch)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	go func() {
		defer client.Close()
		if client.Handshake() == nil {
			Copy(client, bytes.NewReader(want))
		}
	}()
	var got pieces
	Copy(&got, server)
	require.True(t, bytes.Equal(want, got.text))
	const records = 32 * maxBatch / (16 << 10)
	assert.Less(t, got.count, records/4)
	_, err = server.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}
