package export

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/template"
)

//go:embed page
var pageFiles embed.FS

// pageMark stands in the head of page.html.
const pageMark = `<meta name="generator" content="Slipway">`

// pageModules lists each module after those that it imports.
var pageModules = []string{
	"data", "dom", "format", "tip", "source", "colours", "split", "listing", "flame", "table", "heat", "main",
}

func writePage(ctx context.Context, w io.Writer, s *selection, options Options) error {
	content, err := gatherPage(ctx, s, options)
	if err != nil {
		return err
	}
	// Marshal escapes "<", so no name can end the script element.
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	layout, err := template.New("page").Parse(pageFile("page.html"))
	if err != nil {
		return err
	}
	style, script := pageFile("page.css"), pageScript()
	return layout.Execute(w, map[string]any{
		"Title":    cmp.Or(options.Title, "Profile"),
		"Details":  options.Details,
		"Warnings": s.warnings,
		"Style":    style,
		"Script":   script,
		"Data":     string(data),
		"Policy": fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'",
			hashSource(script), hashSource(style)),
	})
}

// pageScript joins the modules into one, in which their imports are already in scope.
func pageScript() string {
	var script strings.Builder
	for _, module := range pageModules {
		for line := range strings.Lines(pageFile(module + ".js")) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(line)
			}
		}
	}
	return script.String()
}

// pageFile returns an embedded file with LF line ends, which is how a browser hashes it.
func pageFile(name string) string {
	text, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// hashSource is how a Content Security Policy allows one inline text.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
