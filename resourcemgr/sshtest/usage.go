package sshtest

// Proc returns the login node's own /proc, which lists only its processes.
func (c *Chain) Proc() string { return "/proc/" + c.login.pid + "/root/proc" }
