package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/fixture"
)

func TestTheSavedAnswersAreStillThoseOfXText(t *testing.T) {
	for path, produce := range outputs {
		want, err := produce()
		if diff := cmp.Diff(string(want), string(fixture.Read(t, path))); err != nil || diff != "" {
			t.Errorf("%s needs `make generate`: %v (-x/text +saved)\n%s", path, err, diff)
		}
	}
}

func TestALanguageWithMorePluralFormsIsRefused(t *testing.T) {
	if counts, err := singulars("ru"); err == nil {
		t.Errorf("got %v", counts)
	}
}
