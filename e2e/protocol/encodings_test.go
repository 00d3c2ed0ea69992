package protocol

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	st "slipway/e2e/internal/slipwaytest"
)

func withCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func inUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(withCRLF(text))
		return wide
	}
}

func inWindows1252(text string) string {
	narrow, _ := charmap.Windows1252.NewEncoder().String(withCRLF(text))
	return narrow
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

// savings are the ways to save a file that must make no difference.
var savings = map[string]func(string) string{
	"CRLF":             withCRLF,
	"BOM":              func(text string) string { return "\ufeff" + withCRLF(text) },
	"PowerShell":       inUTF16(unicode.LittleEndian),
	"UTF-16BE":         inUTF16(unicode.BigEndian),
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"blank lines":      func(text string) string { return "\n" + strings.ReplaceAll(text, "\n", "\n \t\n\n") },
	"trailing blanks":  replacing("\n", " \t\n"),
	"tabs":             replacing(" = ", "\t=\t", "#SBATCH ", "#SBATCH\t", `": `, "\":\t"),
	"other letter cases": replacing("program", "Program", "launch.", "LAUNCH.",
		"definition =", "Definition =", `"local"`, `"LOCAL"`,
		"extends", "Extends", "2h", "2H"),
}

// tomlFile is one of the kinds of TOML file, and the request that shows what was made of it.
type tomlFile struct {
	path, text, method string
	params             M
}

func tomlFiles(h *st.Home) []tomlFile {
	return []tomlFile{
		{
			h.Path("slipway.toml"),
			"# Zoë's\n[launch.a]\nprogram = \"./café\"\nresources = { ranks = 2 }\n",
			"launch/list",
			M{},
		},
		{
			filepath.Join(h.Config, "managers/m.toml"),
			"# Zoë's\ndefinition = \"local\"\nsetup = \"café\"\npollInterval = \"2h\"\n",
			"job/preview",
			M{"launch": M{"manager": "m", "program": "x"}},
		},
		{
			filepath.Join(h.Config, "definitions/d.toml"),
			"# Zoë's\nextends = \"srun\"\ntitle = \"café\"\ngrace = \"2h\"\n",
			"definition/describe",
			M{"name": "d"},
		},
	}
}

func TestTOMLAsEditorsSaveIt(t *testing.T) {
	c := st.Serve(t)
	for _, file := range tomlFiles(c.Home) {
		c.Write(file.path, file.text)
		clean := string(st.Call[json.RawMessage](c, file.method, file.params))
		require.Contains(t, clean, "café")
		folder, name := filepath.Split(file.path)
		for _, backup := range []string{
			name + "~",
			name + ".bak",
			name + ".orig",
			"." + name + ".swp",
			"#" + name + "#",
			".#" + name,
			"._" + name,
		} {
			c.Write(folder+backup, "\x00 not TOML")
		}
		for how, save := range savings {
			c.Write(file.path, save(file.text))
			assert.Equal(t, clean, string(st.Call[json.RawMessage](c, file.method, file.params)), "%s: %s", name, how)
		}
		for want, save := range map[string]func(string) string{
			`:1: .*save the file as UTF-8`: inWindows1252,
			`:1: .*not with CR alone`:      replacing("\n", "\r"),
			`:[23]: .*use straight quotes`: replacing(`= "`, "= “", "\"\n", "”\n"),
			`:[23]: .*no-break space`:      replacing("= ", "=\u00a0"),
			`:2: .*invisible`:              replacing("'s\n", "'s\n\ufeff"),
			`:3: .*in single quotes`:       replacing("café", `C:\Users\zoe`),
			`:[23]: .*text goes in quotes`: replacing(`"`, ""),
		} {
			c.Write(file.path, save(file.text))
			assert.Regexp(t, regexp.QuoteMeta(file.path)+want, c.Fail("invalid", file.method, file.params).Message)
		}
		require.NoError(t, os.Remove(file.path))
		c.Write(file.path+".txt", file.text)
		assert.Contains(t, failure(c.Reply(c.Send(file.method, file.params))), "rename "+file.path+".txt to "+name)
		require.NoError(t, os.Remove(file.path+".txt"))
	}
	assert.Len(t, st.Managers(c), 1)
	assert.NotContains(t, string(st.Call[json.RawMessage](c, "definition/list", nil)), c.Config)
}

func TestSoundTOMLThatCannotBeMeant(t *testing.T) {
	c := st.Serve(t)
	for more, want := range map[string]string{
		`cwd = "C:\temp\new"`:        `:3: launch.a.cwd: "C:\temp\new" holds a control character`,
		`sync = { from = "..\run" }`: `:3: launch.a.sync.from: "..\run" holds a control character`,
		"[Launch.a.env]\nA = '1'":    `"launch" and "Launch" are the same key`,
		"[launch.A.env]\nA = '1'":    `:3: launch.A: has nothing to run, and differs from "a" only in letter case`,
	} {
		c.Write("slipway.toml", "[launch.a]\nprogram = 'true'\n"+more)
		assert.Contains(t, c.Fail("invalid", "launch/list", M{"name": "a"}).Message, want)
	}
	c.Write("slipway.toml", "[launch.a]\nprogram = 'true'\n"+`sync.from = 'C:\temp\new'`)
	sync := st.Call[struct{ Launches map[string]M }](c, "launch/list", nil).Launches["a"]["sync"]
	assert.Equal(t, M{"from": `C:\temp\new`}, sync)
	c.Fail("invalid", "launch/save", M{"name": "b", "launch": M{"program": ".\bin"}})

	for text, want := range map[string]string{
		"": "definition: is required",
		"definition = 'local'\nhost = 'h'\n" + `sshConfig = "C:\temp"`: `:3: sshConfig: "C:\temp" holds a control character`,
	} {
		c.Write(filepath.Join(c.Config, "managers/m.toml"), text)
		assert.Contains(t, c.Fail("invalid", "job/preview", M{"launch": M{"manager": "m", "program": "x"}}).Message, want)
	}
	c.Write(filepath.Join(c.Config, "managers/my cluster.toml"), "definition = 'local'")
	assert.Contains(t, c.Fail("notFound", "manager/start", M{"name": "my cluster"}).Message, "that of its file, must be")

	c.Define("site", "extends = 'slurm'\n[attributes.Exclude]\ndefault = 'n1'\n[directives]\nAccount = ['-A', 'x']\n")
	message := c.Fail("invalid", "definition/describe", M{"name": "site"}).Message
	assert.Contains(t, message, `:2: attributes.Exclude: is spelt "exclude"`)
	assert.Contains(t, message, `:5: directives.Account: is spelt "account"`)
	c.Define("Site", "extends = 'slurm'")
	if files, _ := os.ReadDir(filepath.Join(c.Config, "definitions")); len(files) == 2 {
		assert.Contains(t, c.Fail("invalid", "definition/describe", M{"name": "site"}).Message, "same name as site.toml")
	}
}

func TestWritingBackLosesNothing(t *testing.T) {
	c := st.Serve(t)
	project, settings := tomlFiles(c.Home)[0], tomlFiles(c.Home)[1]
	// As with a folder of dotfiles.
	require.NoError(t, os.MkdirAll(filepath.Dir(settings.path), 0o700))
	require.NoError(t, os.Symlink(c.Write("linked.toml", ""), settings.path))
	add := M{"name": "m", "definition": "local", "setup": "café", "pollInterval": "2h"}
	for how, save := range savings {
		c.Write(project.path, save(project.text))
		c.Do("launch/save", M{"name": "b", "launch": M{"program": "é"}})
		assert.True(t, strings.HasPrefix(c.Read("slipway.toml"), save(project.text)), how)
		assert.Len(t, st.Call[struct{ Launches M }](c, "launch/list", nil).Launches, 2, how)

		c.Write("linked.toml", save(settings.text))
		c.Do("manager/add", add)
		assert.Equal(t, save(settings.text), c.Read("linked.toml"), how)
		c.Do("manager/add", M{"name": "m", "definition": "local", "setup": "café", "pollInterval": "3s", "replace": true})
		assert.True(t, strings.HasPrefix(c.Read("linked.toml"), save("# Zoë's\n")), how)
		assert.Equal(t, "3s", st.Managers(c)[1].PollInterval, how)
		assert.NotEqual(t, save(settings.text), c.Read("linked.toml"), how)
	}

	c.Write(project.path, inWindows1252(project.text))
	c.Fail("invalid", "launch/save", M{"name": "b", "launch": M{"program": "é"}})
	assert.Equal(t, inWindows1252(project.text), c.Read("slipway.toml"))

	add["replace"] = true
	for _, broken := range []string{inWindows1252(settings.text), settings.text + "colour = 1\n"} {
		c.Write("linked.toml", broken)
		c.Do("manager/add", add)
		assert.Empty(t, st.Managers(c)[1].Error)
	}
	kept, _ := filepath.Glob(c.Path("linked.toml.damaged-*"))
	require.Len(t, kept, 1)
	assert.Equal(t, inWindows1252(settings.text), c.Read(filepath.Base(kept[0])))
}

func TestRequestFilesAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	const params = `{"text": "echo café", "manager": "local"}` + "\n"
	const launch = `{"manager":"local","scriptText":"echo café","imported":{"file":"script"}}`
	request := `{"jsonrpc": "2.0", "id": 1, "method": "launch/import", "params": ` + strings.TrimSpace(params) + "}\n"
	for how, save := range savings {
		assert.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{"launch":`+launch+"}}\n",
			strings.ReplaceAll(h.Pipe(save(request), "serve").Stdout, "LOCAL", "local"), how)
		assert.Contains(t, h.Pipe(save(params), "call", "launch/import", "-").Stdout, `"echo café"`, how)
	}
	for want, save := range map[string]func(string) string{
		"not UTF-8":                     inWindows1252,
		"character '“'":                 replacing(`"id"`, "“id”"),
		`character '\\u00a0'`:           replacing(": 1", ":\u00a01"),
		"write a backslash as":          replacing("café", `C:\work`),
		"must be on one line":           replacing(", ", ",\n"),
		`key \"Params\" in lower case`:  replacing("params", "Params"),
		`key \"ID\" in lower case`:      replacing("id", "ID"),
		`key \"JsonRpc\" in lower case`: replacing("jsonrpc", "JsonRpc"),
	} {
		assert.Contains(t, h.Pipe(save(request), "serve").Stdout, want)
	}
}

func TestBatchScriptsAsEditorsSaveThem(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "m", "definition": "slurm"})
	const script = "#!/bin/sh\n#SBATCH -N 2\n#SBATCH -J café\necho café\n"
	type imported struct {
		Launch   M
		Warnings []string
	}
	for how, save := range savings {
		got := st.Call[imported](c, "launch/import", M{"path": c.Write("job.sh", save(script))})
		assert.Subset(t, got.Launch, M{"name": "café", "resources": M{"nodes": 2.0}}, how)
		assert.Empty(t, got.Warnings, how)
		assert.Equal(t, "café\n", c.RunJob(M{"script": "job.sh"}).Stdout, how)
	}

	preview := M{"launch": M{"manager": "m", "script": "job.sh"}}
	for text, want := range map[string]string{
		"#SBATCH\u00a0-N 2": "line 2 of the script has a no-break space",
		"#SBATCH –N 2":      "line 2 of the script has a dash in place of -",
		"#SBATCH -J “a b”":  "line 2 of the script has curly quotes",
		"#sbatch -N 2": "line 2 of the script is only a comment, " +
			"since a directive starts with exactly #SBATCH",
		"  #SBATCH -N 2": "line 2 of the script is only a comment, " +
			"since a directive starts with exactly #SBATCH",
		"cd /\n#SBATCH -N 2\n#SBATCH -n 2": "line 3 of the script is only a comment, " +
			"since directives end at the first command",
	} {
		c.Write("job.sh", "#!/bin/sh\n"+text+"\n##SBATCH -N 3\n# SBATCH -N 4\ntrue\n")
		for method, params := range map[string]M{"launch/import": {"path": "job.sh"}, "job/preview": preview} {
			if warnings := st.Call[imported](c, method, params).Warnings; assert.Len(t, warnings, 1, text) {
				assert.Contains(t, warnings[0], want)
			}
		}
	}

	c.Write("job.sh", strings.ReplaceAll(script, "\n", "\r"))
	assert.Contains(t, c.Fail("invalid", "launch/import", M{"path": "job.sh"}).Message, "CR alone")
	assert.Contains(t, c.Fail("invalid", "job/preview", preview).Message, "CR alone")
	assert.Contains(t, c.Fail("invalid", "launch/import", M{"path": c.Write("job.sh", "\r\n")}).Message, "empty")

	// A launch cannot hold such bytes, but a job's copy of the script can.
	c.Write("job.sh", inWindows1252(script))
	assert.Regexp(t, "line 3: .*save the file as UTF-8", c.Fail("invalid", "launch/import", M{"path": "job.sh"}).Message)
	output, err := os.ReadFile(c.RunJob(M{"script": "job.sh"}).Job.Stdout)
	require.NoError(t, err)
	assert.Equal(t, "caf\xe9\n", string(output))
}
