package editors

import (
	"encoding/json"
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var job = Job{
	ID:        "wave",
	GDB:       "gdb",
	Program:   `/home/ada/"R&D"/wave`,
	Libraries: "/cache/libs",
	Sources:   map[string]string{"/scratch": "/home/ada", "/scratch/lib": "/opt/lib", "/same": "/same"},
	Ranks:     []Rank{{0, "127.0.0.1:5000"}, {2, "127.0.0.1:5002"}},
}

func TestGdbGetsAFileOfCommandsForEachRank(t *testing.T) {
	c := job.Write(GDB)
	require.Len(t, c.Files, 2)
	assert.Equal(t, File{"wave-rank-2.gdb", `set remotetimeout 86400
set sysroot /cache/libs
set solib-search-path /cache/libs
set substitute-path "/scratch/lib" "/opt/lib"
set substitute-path "/scratch" "/home/ada"
set breakpoint pending on
file "/home/ada/\"R&D\"/wave"
target remote 127.0.0.1:5002
`}, c.Files[1])
}

func TestAFolderWithALineBreakNeverReachesGdb(t *testing.T) {
	assert.Empty(t, Substitutions(map[string]string{"/a\nquit": "/b", "/c": "/d\rquit"}))
}

func TestVSCodeGetsACompoundOfAllRanks(t *testing.T) {
	var file struct {
		Configurations []struct {
			Name, Program, MIDebuggerServerAddress string
			SourceFileMap                          map[string]any
		}
		Compounds []struct{ Configurations []string }
	}
	require.NoError(t, json.Unmarshal([]byte(job.Write(CppDbg).Files[0].Text), &file))
	assert.Equal(t, []string{"wave rank 0", "wave rank 2"}, file.Compounds[0].Configurations)
	entry := file.Configurations[1]
	assert.Equal(t, "wave rank 2", entry.Name)
	assert.Equal(t, job.Program, entry.Program)
	assert.Equal(t, "127.0.0.1:5002", entry.MIDebuggerServerAddress)
	assert.Contains(t, entry.SourceFileMap, "/scratch")
	assert.NotContains(t, entry.SourceFileMap, "/same")
}

func TestEclipseGetsValidXML(t *testing.T) {
	var file struct {
		Strings []struct {
			Key   string `xml:"key,attr"`
			Value string `xml:"value,attr"`
		} `xml:"stringAttribute"`
	}
	require.NoError(t, xml.Unmarshal([]byte(job.Write(CDT).Files[1].Text), &file))
	values := map[string]string{}
	for _, attribute := range file.Strings {
		values[attribute.Key] = attribute.Value
	}
	assert.Equal(t, job.Program, values["org.eclipse.cdt.launch.PROGRAM_NAME"])
	assert.Equal(t, "5002", values["org.eclipse.cdt.dsf.gdb.PORT"])
}

func TestCDTGetsAGDBWithASpaceAsOneWord(t *testing.T) {
	spaced := job
	spaced.GDB = "/opt/cross tools/gdb"
	assert.Contains(t, spaced.Write(CDT).Files[0].Text, `DEBUG_NAME" value="&#34;/opt/cross tools/gdb&#34;"`)
}

func TestNeovimGetsLuaInWhichTextStaysText(t *testing.T) {
	file := job.Write(NvimDAP).Files[0]
	assert.Equal(t, "wave.lua", file.Name)
	assert.Contains(t, file.Text, `["program"] = "/home/ada/\034R&D\034/wave"`)
	assert.Contains(t, file.Text, `["stopAtEntry"] = false`)
}
