package export

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/document"
)

const (
	maxExcerpts    = 500
	linesBefore    = 2
	linesAfter     = 9
	maxExcerptLine = 200
)

// sourceExtensions are the only files that a page quotes. A profile can name any file, and pages get mailed.
var sourceExtensions = strings.Fields(`.c .h .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tcc .tpp
	.cu .cuh .hip .cl .upc
	.f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 .cuf .s .asm .chpl .go .rs .jl .py .pyx .java`)

// isEditorScheme refuses the schemes with which a link would run code or reach the network.
func isEditorScheme(scheme string) bool {
	scheme = strings.ToLower(scheme)
	parsed, err := url.Parse(scheme + "://file/")
	return err == nil && parsed.Scheme == scheme &&
		!slices.Contains(strings.Fields("javascript vbscript data blob file ftp http https ws wss"), scheme)
}

// isLocalPath leaves out relative paths, and those that Windows would look for on another host.
func isLocalPath(file string) bool {
	return filepath.IsAbs(file) && !strings.HasPrefix(filepath.ToSlash(file), "//")
}

// editorLink returns the URL that opens a line in an editor, or "" if there can be none.
func editorLink(scheme, file string, line int) string {
	if !isLocalPath(file) {
		return ""
	}
	path := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(file)), "/")
	link := url.URL{Scheme: scheme, Host: "file", Path: "/" + path}
	return fmt.Sprintf("%s:%d", &link, max(line, 1))
}

type excerpt struct {
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

// sourceFiles quotes source files, reading each once.
type sourceFiles struct {
	lines  map[string][]string
	quoted int
}

// excerpt returns a line of a file with its neighbours, or nil if they cannot or may not be read.
func (f *sourceFiles) excerpt(file string, line int) *excerpt {
	if line < 1 || f.quoted == maxExcerpts {
		return nil
	}
	lines, read := f.lines[file]
	if !read {
		lines = readSource(file)
		f.lines[file] = lines
	}
	if line > len(lines) {
		return nil
	}
	f.quoted++
	quote := &excerpt{First: max(1, line-linesBefore)}
	for _, text := range lines[quote.First-1 : min(len(lines), line+linesAfter)] {
		if len(text) > maxExcerptLine {
			text = strings.ToValidUTF8(text[:maxExcerptLine], "") + "…"
		}
		quote.Lines = append(quote.Lines, text)
	}
	return quote
}

func readSource(file string) []string {
	if !isLocalPath(file) {
		return nil
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil || !slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(target))) {
		return nil
	}
	data, err := document.ReadFile(target)
	text := document.Text(data)
	if err != nil || text == "" || strings.ContainsRune(text, 0) {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
