package sshlink

import (
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/cpu"
)

// hasAES is whether the processor has instructions for AES-GCM.
var hasAES = cpu.X86.HasAES && cpu.X86.HasPCLMULQDQ || cpu.ARM64.HasAES && cpu.ARM64.HasPMULL

// preferGCM moves AES-GCM, if the configuration allows it, ahead of ChaCha20. OpenSSH lists that first,
// but in Go it takes several times as long, and once for each hop.
func preferGCM(ciphers []string, hasAES bool) []string {
	first := slices.Index(ciphers, ssh.CipherChaCha20Poly1305)
	if first < 0 || !hasAES {
		return ciphers
	}
	ordered := slices.Clone(ciphers[:first])
	var rest []string
	for _, cipher := range ciphers[first:] {
		if cipher == ssh.CipherAES128GCM || cipher == ssh.CipherAES256GCM {
			ordered = append(ordered, cipher)
		} else {
			rest = append(rest, cipher)
		}
	}
	return append(ordered, rest...)
}
