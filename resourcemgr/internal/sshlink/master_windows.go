package sshlink

import "context"

// joinMaster returns nil, since OpenSSH for Windows has no ControlMaster.
func (*Dialer) joinMaster(context.Context, *hop) *connection { return nil }
