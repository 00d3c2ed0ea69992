package sshlink

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/crypto/ssh"
)

func TestGCMGoesBeforeChaCha20AndNoCipherIsAdded(t *testing.T) {
	const chacha, ctr, gcm = ssh.CipherChaCha20Poly1305, ssh.CipherAES128CTR, ssh.CipherAES256GCM
	assert.Equal(t, []string{gcm, chacha, ctr}, preferGCM([]string{chacha, ctr, gcm}, true))
	assert.Equal(t, []string{ctr, gcm, chacha}, preferGCM([]string{ctr, chacha, gcm}, true))
	assert.Equal(t, []string{chacha, gcm}, preferGCM([]string{chacha, gcm}, false))
	assert.Equal(t, []string{chacha}, preferGCM([]string{chacha}, true))
	assert.Nil(t, preferGCM(nil, true))
}
