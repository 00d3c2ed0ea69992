package definitions

import (
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// renderer renders the templates of one section, and keeps the first error. After that it yields only zero values.
type renderer struct {
	data template.Data
	err  error
}

func (r *renderer) word(source *template.Template) (word shell.Word) {
	if r.err == nil {
		word, r.err = source.Word(r.data)
	}
	return word
}

func (r *renderer) text(source *template.Template) string { return r.word(source).Text() }

func (r *renderer) words(source *template.Template) (words []shell.Word) {
	if r.err == nil {
		words, r.err = source.Words(r.data)
	}
	return words
}

func (r *renderer) argv(source template.Argv) (words []shell.Word) {
	if r.err == nil {
		words, r.err = source.Render(r.data)
	}
	return words
}

func (r *renderer) code(source *template.Code) (code string) {
	if r.err == nil {
		code, r.err = source.Render(r.data)
	}
	return code
}

func (r *renderer) holds(condition *template.Template) (holds bool) {
	if r.err == nil {
		holds, r.err = condition.Holds(r.data)
	}
	return holds
}
