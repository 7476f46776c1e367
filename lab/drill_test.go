//go:build lab

package lab_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/drill"
)

// TestDrill runs a subset of the drill. It checks verdicts but not their timing,
// which is unreliable on a busy machine.
func TestDrill(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*testTimeout)
	defer cancel()

	result, err := drill.Run(ctx, shared, drill.Options{
		Cells: []drill.Cell{
			{Fault: drill.Kill, Client: clients.JavaClassic},
			{Fault: drill.Freeze, Client: clients.Sarama},
			{Fault: drill.HungHandler, Client: clients.JavaKIP848},
			{Fault: drill.HungHandler, Client: clients.Sarama},
			{Fault: drill.Paused, Client: clients.Librdkafka},
			{Fault: drill.Outpaced, Client: clients.Spring},
			{Fault: drill.RollingRestart, Client: clients.JavaClassic},
		},
		Healthy:   []clients.Kind{clients.JavaClassic, clients.Librdkafka, clients.Sarama},
		ExtraWait: time.Minute,
		Prefix:    uniqueName(t) + "-",
		Log:       slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	must(t, err)

	for _, card := range result.Scorecards {
		if len(card.Outcomes) == 0 || len(card.Healthy) == 0 {
			t.Errorf("%s: nothing was scored", card.Name())
		}
		for _, o := range card.Outcomes {
			if !o.Found {
				t.Errorf("%s, %s: never %s, but %s at its deadline. %s", card.Name(), o.Cell, o.Expected, o.AtDeadline, o.Flaw)
			}
		}
		for _, outcome := range card.Healthy {
			if outcome.HealthyOrIdle == 0 || len(outcome.Alarms) > 0 {
				t.Errorf("%s, a group with no fault: %+v", card.Name(), outcome)
			}
		}
	}
}

// TestDrillAtDefaults runs a few cells with the clients and Rackpulse at their default
// settings, until each cause has stayed named for three collections. It checks no times.
func TestDrillAtDefaults(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 4*testTimeout)
	defer cancel()

	const stayNamed = 3
	result, err := drill.RunDefaults(ctx, shared, drill.DefaultsOptions{
		Options: drill.Options{
			Cells: []drill.Cell{
				{Fault: drill.Kill, Client: clients.KafkaGo},
				{Fault: drill.HungHandler, Client: clients.KafkaJS},
				{Fault: drill.Poison, Client: clients.Aiokafka},
				{Fault: drill.Outpaced, Client: clients.KafkaPython},
				{Fault: drill.Stopped, Client: clients.FranzGo},
			},
			Healthy: []clients.Kind{clients.KafkaPython, clients.FranzGo},
			Prefix:  uniqueName(t) + "-",
			Log:     slog.New(slog.NewTextHandler(t.Output(), nil)),
		},
		Timeline: drill.Timeline{WarmUp: 50 * time.Second, Hold: testTimeout, UntilNamed: stayNamed},
	})
	must(t, err)

	for _, card := range result.Scorecards {
		if len(card.Outcomes) == 0 || len(card.Healthy) == 0 || len(card.NeverGreen) > 0 {
			t.Errorf("%s: %d cells and %d healthy groups were scored; never green: %v", card.Name(), len(card.Outcomes), len(card.Healthy), card.NeverGreen)
		}
		for _, o := range card.Outcomes {
			if o.Named < stayNamed {
				t.Errorf("%s, %s: did not stay %s, but was %v. %s", card.Name(), o.Cell, o.Expected, o.Wrong, o.Flaw)
			}
		}
		for _, outcome := range card.Healthy {
			if len(outcome.Alarms) > 0 {
				t.Errorf("%s, a group with no fault: %+v", card.Name(), outcome)
			}
		}
	}
}
