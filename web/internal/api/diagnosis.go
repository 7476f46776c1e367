package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// headline is the part of a diagnosis that lists show.
type headline struct {
	Verdict  *string    `json:"verdict" doc:"One of the verdicts in docs/verdicts.md, such as healthy or falling-behind"`
	Severity string     `json:"severity" doc:"none, notice, warning or critical"`
	Since    *time.Time `json:"since" doc:"When it began"`
	Summary  string     `json:"summary"`
}

type symptom struct {
	Verdict  string    `json:"verdict"`
	Severity string    `json:"severity"`
	Since    time.Time `json:"since"`
	Summary  string    `json:"summary"`
}

// reasoning is the part of a diagnosis that lists leave out.
type reasoning struct {
	Facts   []fact   `json:"facts" doc:"The evidence"`
	Advice  []advice `json:"advice" doc:"The next steps"`
	Trouble trouble  `json:"trouble" doc:"What is at fault, as far as it is known"`
	PodStop *podStop `json:"pod_stop" doc:"What Kubernetes reports, if the diagnosis is based on it"`
}

type fact struct {
	Text     string `json:"text"`
	Evidence string `json:"evidence"`
}

type advice struct {
	Text     string    `json:"text"`
	Settings []setting `json:"settings"`
	Command  *string   `json:"command" doc:"A command to run in a POSIX shell"`
}

type setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// trouble locates the problem.
type trouble struct {
	Member    *string `json:"member"`
	Host      *string `json:"host"`
	Topic     *string `json:"topic"`
	Partition *int32  `json:"partition"`
	Offset    *int64  `json:"offset"`
}

func newHeadline(d *insight.Diagnosis) headline {
	return headline{Verdict: nullString(d.Verdict), Severity: d.Severity.String(), Since: nullTime(d.Since), Summary: d.Summary}
}

func newSymptom(s *insight.Symptom) symptom {
	return symptom{string(s.Verdict), s.Severity.String(), s.Since.UTC(), s.Summary}
}

func newReasoning(d *insight.Diagnosis) reasoning {
	tp, located := d.Partition.Get()
	return reasoning{
		Facts:   mapSlice(d.Facts, newFact),
		Advice:  mapSlice(d.Advice, newAdvice),
		PodStop: newPodStop(d.Stop),
		Trouble: trouble{
			Member:    nullString(d.Member),
			Host:      nullString(d.Host),
			Topic:     nullable(tp.Topic, located),
			Partition: nullable(tp.Partition, located),
			Offset:    nullable(d.Offset.Get()),
		},
	}
}

func newFact(f *insight.Fact) fact { return fact{f.Text, f.Evidence.String()} }

func newAdvice(a *insight.Advice) advice {
	return advice{Text: a.Text, Command: nullString(a.Command), Settings: mapSlice(a.Settings, func(s *insight.Setting) setting { return setting(*s) })}
}
