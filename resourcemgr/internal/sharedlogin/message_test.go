package sharedlogin

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/jobscript"
)

func TestAMessageArrivesWholeOrNotAtAll(t *testing.T) {
	sent := reply{
		Error: &failure{Kind: fault.Invalid, Problems: fault.Problems{{Key: "setup", Line: -1}}, TimedOut: true},
		Names: []string{"", "caf\xe9\x00"},
		Files: []jobscript.File{{}, {Data: []byte{0, 255}, Modified: time.Unix(1_800_000_000, 5)}},
		Size:  1 << 40,
	}
	encoded := encode(sent)
	stream := bytes.NewBuffer(append(bytes.Clone(encoded), "input"...))
	got, err := decode[reply](stream)
	require.NoError(t, err)
	assert.Equal(t, sent, got)
	assert.Equal(t, "input", stream.String())

	_, err = decode[reply](bytes.NewReader(encoded[:len(encoded)-1]))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

// A panic would end the holder, and with it the login of every window.
func TestAMalformedMessageIsAnError(t *testing.T) {
	for _, other := range []any{struct{}{}, -1, 1 << 40, struct{ Count, Length int }{1, 5}} {
		_, err := decode[[]string](bytes.NewReader(encode(other)))
		assert.ErrorIs(t, err, errMalformed, other)
	}
	_, err := decode[bool](bytes.NewReader(encode(struct{}{})))
	assert.ErrorIs(t, err, errMalformed)
	_, err = decode[reply](strings.NewReader("this is no length"))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestALargeMessageArrivesWhole(t *testing.T) {
	sent := bytes.Repeat([]byte("abc"), readStep)
	got, err := decode[[]byte](bytes.NewReader(encode(sent)))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
}

func TestAnyChangeToAMessageChangesItsDescription(t *testing.T) {
	seen := map[string]bool{}
	for _, message := range []any{
		struct{ A string }{}, struct{ B string }{}, struct{ A []string }{}, struct{ A []byte }{}, struct{ A, B string }{},
		struct{ A time.Time }{}, struct{ A struct{} }{},
	} {
		var description strings.Builder
		describe(&description, reflect.TypeOf(message))
		assert.False(t, seen[description.String()], "%T", message)
		seen[description.String()] = true
	}
	assert.Panics(t, func() { describe(io.Discard, reflect.TypeFor[map[string]string]()) })
}
