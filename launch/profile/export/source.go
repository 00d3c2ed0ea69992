package export

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"slipway/launch/profile"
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

// editorLink returns the URL that opens a file in an editor, or "" if there can be none. A colon and a line may follow.
func editorLink(scheme, file string) string {
	if !profile.IsLocalPath(file) {
		return ""
	}
	path := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(file)), "/")
	link := url.URL{Scheme: scheme, Host: "file", Path: "/" + path}
	return link.String()
}

type excerpt struct {
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

// sourceFiles quotes source files, reading each once.
type sourceFiles struct {
	run *profile.Run
	// withheld is set if nothing is to be quoted.
	withheld bool
	texts    map[string]profile.SourceText
	quoted   int
}

func newSourceFiles(run *profile.Run, withheld bool) *sourceFiles {
	return &sourceFiles{run: run, withheld: withheld, texts: map[string]profile.SourceText{}}
}

// excerpt returns a line of a file with its neighbours, or nil if they cannot or may not be read.
func (f *sourceFiles) excerpt(file string, line int) *excerpt {
	if line < 1 || f.quoted == maxExcerpts {
		return nil
	}
	lines := f.text(file).Text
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

// text returns a file's text, or else why the page does not have it.
func (f *sourceFiles) text(file string) profile.SourceText {
	source, read := f.texts[file]
	if !read {
		source = f.read(file)
		f.texts[file] = source
	}
	return source
}

func (f *sourceFiles) read(file string) profile.SourceText {
	if f.withheld {
		return profile.SourceText{Problem: "this page was exported without source"}
	}
	source := f.run.ReadSource(file)
	if source.Text == nil {
		return source
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil || !slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(target))) {
		return profile.SourceText{Problem: file + " is not quoted, since its name is not that of a source file"}
	}
	return source
}
