package cli

import (
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
)

func TestAMeanWithoutWarningsHasAnEmptyList(t *testing.T) {
	var text strings.Builder
	testkit.Must(t, writeJSON(&text, average{}))
	if !strings.Contains(text.String(), `"warnings":[]`) {
		t.Error(text.String())
	}
}
