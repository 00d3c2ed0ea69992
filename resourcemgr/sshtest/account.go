package sshtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"
)

// The account is one that every machine has, so that a scheduler outside these
// namespaces knows it too.
const (
	user = "nobody"
	uid  = 65534
)

// What the login shell prints on standard output and on standard error.
const (
	Banner = "Welcome to forge: 42 jobs are waiting"
	Noise  = "warning: your quota is nearly used up"
)

// codeInstruction is what the login node says before it asks for a one-time code.
const codeInstruction = "Enter your one-time code."

func (c *Chain) makeHome(o Options) {
	sh := fmt.Sprintf("echo '%s'\necho '%s' >&2\n", Banner, Noise)
	// csh cannot redirect to standard error, and sshd's is not the account's to open.
	csh := fmt.Sprintf("echo '%s'\n/bin/sh -c 'echo \"%s\" >&2'\n", Banner, Noise)
	profile, login := sh, csh
	for name, value := range o.Env {
		value = shellescape.Quote(value)
		if name == "PATH" {
			value += `:"$PATH"`
		}
		profile += fmt.Sprintf("export %s=%s\n", name, value)
		login += fmt.Sprintf("setenv %s %s\n", name, value)
	}
	// Only the account's own shell has files, as for a real user.
	files := map[string]map[string]string{
		"bash": {".bashrc": sh, ".profile": profile},
		"zsh":  {".zshenv": sh, ".zprofile": profile},
		"tcsh": {".cshrc": csh, ".login": login},
	}[o.Shell]
	require.NotEmpty(c.t, files, "the shell must be bash, zsh or tcsh")
	files[".ssh/authorized_keys"] = read(c.Key + ".pub")
	for name, text := range files {
		write(c.t, filepath.Join(c.Home, name), text)
	}
}

// Own gives the account a file or folder that the test made, with all in it.
func (c *Chain) Own(path string) {
	require.NoError(c.t, filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, c.UID, c.UID)
	}))
}

// Bar makes the login node turn the account away with a message, however well it
// proves itself, as when it has expired.
func (c *Chain) Bar(message string) {
	path := c.realLogin().path("pam.d/sshd")
	write(c.t, path, "account optional pam_echo.so "+message+"\naccount requisite pam_deny.so\n"+read(path))
}

func (m *machine) makeAccounts(home string, o Options) {
	shell, err := exec.LookPath(o.Shell)
	require.NoError(m.t, err)
	const system = "root:*:0:0::/:/bin/false\nsshd:*:65533:65533::/run/sshd:/bin/false\n"
	write(m.t, m.path("passwd"), system+fmt.Sprintf("%s:*:%d:%[2]d::%s:%s\n", user, uid, home, shell))
	write(m.t, m.path("password"), o.Password)
	write(m.t, m.path("code"), o.Code)
	write(m.t, m.path("secret.sh"), secretScript)
	// pam_exec asks "Password: " whatever it is after.
	pam := fmt.Sprintf("auth requisite pam_exec.so quiet expose_authtok /bin/sh %s %s\n", m.path("secret.sh"), m.dir)
	if o.Code != "" {
		pam = "auth optional pam_echo.so " + codeInstruction + "\n" + pam
	}
	pam += "auth required pam_permit.so\naccount required pam_permit.so\nsession required pam_permit.so\n"
	write(m.t, m.path("pam.d/sshd"), pam)
}
