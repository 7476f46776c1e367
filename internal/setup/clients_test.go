package setup

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheManualSubscribesAsThePagesDo(t *testing.T) {
	manual, err := os.ReadFile("../../docs/client-metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := regexp.MustCompile(`org\.apache\.kafka\.(consumer|producer)[a-z.]*`).FindAllString(string(manual), -1)
	if !slices.Equal(documented, SubscribedMetrics) {
		t.Errorf("the manual has %q, want %q", documented, SubscribedMetrics)
	}
}
