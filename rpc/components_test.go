package rpc

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/study"
)

// unfitNames say nothing by themselves, or are taken in every Java or TypeScript file.
var unfitNames = strings.Fields(`Array Boolean Class Compiler Date Entry Enum Error File Format Group Item Kind List Map
	Message Mode Module Number Object Options Override Package Page Params Process Record Report Request Response Result
	Set State Status Stream String System Thread Type Value Void`)

func TestEveryObjectAndEnumHasOneGoodName(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	lowerCase := map[string]bool{}
	for name, component := range spec.Components.Schemas {
		assert.Regexp(t, `^[A-Z][A-Za-z]+$`, name)
		assert.False(t, slices.Contains(unfitNames, name), "name %v in typenames.go", spec.Components.types[name])
		assert.False(t, lowerCase[strings.ToLower(name)], "%s would share a file with another type on macOS", name)
		lowerCase[strings.ToLower(name)] = true
		eachSchema(component, func(part *jsonschema.Schema) {
			if part != component {
				assert.True(t, part.Properties == nil && part.Enum == nil, "%s holds a type with no name", name)
				assert.NotNil(t, spec.Components.resolved(part), part.Ref)
			}
		})
	}
	for _, m := range slices.Concat(spec.Methods, spec.Questions) {
		assert.Empty(t, m.Result.Schema.Properties, "the result of %s has no name", m.Name)
	}
}

func TestEveryGivenNameIsUsed(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	for goName, name := range typeNames {
		assert.Contains(t, spec.Components.types, name, "no message holds %s", goName)
	}
}

func TestTwoTypesCannotShareAName(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	_, err = spec.Components.refer("Job", reflect.TypeFor[study.Job]())
	require.ErrorContains(t, err, "records.Job and study.Job are both named Job")
}

func TestEveryProgressTitleIsThatOfAMethod(t *testing.T) {
	for method := range progressTitles {
		assert.Contains(t, Methods(), method)
	}
}

func TestNoTitleIsThatOfAnotherTypeOrOfAMethod(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	taken := map[string]bool{}
	for _, method := range Methods() {
		taken[identifier(method)] = true
	}
	for _, component := range spec.Components.Schemas {
		assert.False(t, taken[component.Title], component.Title)
		taken[component.Title] = true
	}
}
