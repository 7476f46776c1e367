package chart

import (
	"math"
	"testing"
)

func TestFlowNodesAreAsTallAsTheirAmounts(t *testing.T) {
	f := Flow{Sources: []string{"a", "b"}, Targets: []string{"a"}, Ribbons: []Ribbon{{Source: 1, Amount: 1}, {Source: 0, Amount: 3}}}
	sources, targets, ribbons := f.layout()
	if len(ribbons) != 2 || math.Abs(sources[0].Height-3*sources[1].Height) > 1e-9 || math.Abs(targets[0].Height-4*sources[1].Height) > 1e-9 {
		t.Errorf("sources %+v, targets %+v", sources, targets)
	}
	if last := sources[1]; sources[0].Top != 0 || last.Top <= sources[0].Height || math.Abs(last.Top+last.Height-side) > 1e-9 {
		t.Errorf("the sources must fill the height, with a gap between: %+v", sources)
	}
	if _, _, ribbons := (Flow{Sources: f.Sources, Targets: f.Targets, Ribbons: []Ribbon{{}}}).layout(); ribbons != nil {
		t.Errorf("nothing moved, yet there are ribbons: %+v", ribbons)
	}
}
