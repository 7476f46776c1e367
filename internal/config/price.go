package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/pricing"
)

// price reads either a preset's name, or keys that adjust a preset or define a price.
func price(dst *pricing.Price) reader {
	return func(n node) error {
		if n.Kind == yaml.ScalarNode {
			return value(dst, parsePreset)(n)
		}
		var p, edits pricing.Price
		var perGiB, perGB *float64
		var freeReplication *bool
		err := keys{
			"preset":           value(&p, parsePreset),
			"per_gib":          value(&perGiB, optional(parseAmount)),
			"per_gb":           value(&perGB, optional(parseAmount)),
			"free_replication": value(&freeReplication, optional(parseSwitch)),
			"currency":         value(&edits.Currency, parseCurrency),
			"direction":        value(&edits.Direction, oneOf(pricing.BothEnds, pricing.Sender, pricing.ClientEnd, pricing.NeitherEnd)),
			"as_of":            value(&edits.AsOf, parseMonthOrDate),
			"source":           value(&edits.Source, parseText),
		}.read(n)
		currency := cmp.Or(p.Currency, dst.Currency)
		switch {
		case err != nil:
			return err
		case perGiB != nil && perGB != nil:
			return n.errorf("per_gib and per_gb are the same price in two units: keep one")
		case perGB != nil:
			perGiB = new(pricing.PerGiBOf(*perGB))
		case perGiB != nil:
		case edits.Currency != "" && edits.Currency != currency:
			return n.errorf("per_gib is missing: the %s price is in %s, not %s", cmp.Or(p.Preset, "assumed"), currency, edits.Currency)
		case p.Preset == "" && (freeReplication != nil || edits != pricing.Price{Currency: edits.Currency}):
			return n.errorf("preset or per_gib is missing: the presets are %s", strings.Join(pricing.PresetNames(), ", "))
		case p.Preset == "":
			return nil
		}

		p.Currency, p.Direction = cmp.Or(edits.Currency, currency), cmp.Or(edits.Direction, p.Direction)
		if perGiB != nil && (*perGiB != p.PerGiB || p.Currency != currency) {
			p.PerGiB, p.AsOf, p.Source = *perGiB, "", "" // the preset's date and source no longer apply
		}
		if freeReplication != nil {
			p.FreeReplication = *freeReplication
		}
		p.AsOf, p.Source = cmp.Or(edits.AsOf, p.AsOf), cmp.Or(edits.Source, p.Source)
		*dst = p
		return nil
	}
}

func parsePreset(text string) (pricing.Price, error) {
	name, err := oneOf(pricing.PresetNames()...)(text)
	p, _ := pricing.Preset(name)
	return p, err
}

func parseMonthOrDate(text string) (string, error) {
	for _, layout := range []string{"2006-01", time.DateOnly} {
		if _, err := time.Parse(layout, text); err == nil {
			return text, nil
		}
	}
	return "", fmt.Errorf("%q is not a month or a day: write 2026-03 or 2026-03-31", text)
}
