package editors

import (
	"encoding/xml"
	"fmt"
	"net"
	"path/filepath"
	"strings"
)

// Without preferred_launchers, Eclipse would try to copy the program and start a gdbserver itself.
const cdtStart = `<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<launchConfiguration type="org.eclipse.cdt.launch.remoteApplicationLaunchType">
  <mapAttribute key="org.eclipse.debug.core.preferred_launchers">
    <mapEntry key="[debug]" value="org.eclipse.cdt.dsf.gdb.launch.remoteCLaunch"/>
  </mapAttribute>
`

func (j *Job) cdt(c *Configurations) {
	for _, rank := range j.Ranks {
		host, port, _ := net.SplitHostPort(rank.Address)
		var text strings.Builder
		text.WriteString(cdtStart)
		for _, attribute := range [][3]string{
			{"string", "launch.PROGRAM_NAME", j.Program},
			{"string", "launch.PROJECT_ATTR", ""},
			{"int", "launch.ATTR_BUILD_BEFORE_LAUNCH_ATTR", "0"},
			{"string", "launch.DEBUGGER_ID", "gdbserver"},
			{"string", "launch.DEBUGGER_START_MODE", "remote"},
			{"boolean", "launch.DEBUGGER_STOP_AT_MAIN", "true"},
			{"string", "launch.DEBUGGER_STOP_AT_MAIN_SYMBOL", "main"},
			{"string", "dsf.gdb.DEBUG_NAME", cdtCommand(j.GDB)},
			{"string", "dsf.gdb.GDB_INIT", j.InitFile},
			{"boolean", "dsf.gdb.NON_STOP", "false"},
			{"boolean", "dsf.gdb.REMOTE_TCP", "true"},
			{"string", "dsf.gdb.HOST", host},
			{"string", "dsf.gdb.PORT", port},
			{"boolean", "dsf.gdb.REMOTE_TIMEOUT_ENABLED", "true"},
			{"string", "dsf.gdb.REMOTE_TIMEOUT_VALUE", remoteTimeout},
		} {
			fmt.Fprintf(&text, `  <%sAttribute key="org.eclipse.cdt.%s" value="`, attribute[0], attribute[1])
			_ = xml.EscapeText(&text, []byte(attribute[2]))
			text.WriteString("\"/>\n")
		}
		text.WriteString("</launchConfiguration>\n")
		c.Configurations = append(c.Configurations, map[string]any{"name": j.name(rank), "text": text.String()})
		c.Files = append(c.Files, File{j.file(rank, "launch"), text.String()})
	}
}

// cdtCommand quotes a program's path if need be, since CDT splits the name of its gdb as a shell would.
func cdtCommand(program string) string {
	if !strings.ContainsAny(program, " \t'\"") {
		return program
	}
	return quote(filepath.ToSlash(program))
}
