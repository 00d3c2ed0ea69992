package sshtest

import (
	"errors"
	"os"
	"os/exec"
)

// StartInProcess skips the test on Windows, so these only let the package compile.

func leadGroup(*exec.Cmd)                           {}
func killGroup(*os.Process)                         {}
func startOnTerminal(*exec.Cmd) (*os.File, error)   { return nil, errors.ErrUnsupported }
func resizeTerminal(*os.File, uint16, uint16) error { return errors.ErrUnsupported }
