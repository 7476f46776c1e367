package summary

import (
	"fmt"
	"math"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Batching says how many topics are written wastefully. c is narrowed to team, if there is one.
func Batching(c *insight.Cluster, team string) Headline {
	var sampled, unsampled, unjudged, wasteful int
	for i := range c.Topics {
		switch t := &c.Topics[i]; {
		case t.Internal:
		case !t.Batching.RecordsPerBatch.Known():
			unsampled++
		default:
			sampled++
			if isWasteful(t) {
				wasteful++
			} else if isUnjudged(t) {
				unjudged++
			}
		}
	}
	detail := fmt.Sprintf("From the batch headers of %s.", human.Count(sampled, "topic"))
	if unsampled > 0 {
		detail += fmt.Sprintf(" %s no sample yet.", format.Int(unsampled)+format.Verb(unsampled, " more has", " more have"))
	}
	switch {
	case team != "" && sampled+unsampled == 0:
		return Headline{NoneOfTeam(team, "topic"), "No topics"}
	case sampled == 0:
		return Headline{Answer{format.Unknown, "No batches have been sampled", "To sample a topic, Rackpulse needs the Read permission on it, and the topic must have records."}, "Unknown"}
	case wasteful > 0:
		text := format.Part(wasteful, sampled, "sampled topic", "is", "are") + " batched wastefully"
		return Headline{Answer{format.Notice, text, detail}, human.Count(wasteful, "topic") + " to tune"}
	case unjudged > 0:
		text := format.Part(unjudged, sampled, "sampled topic", "is", "are") + " not judged, and no other is batched wastefully"
		if unjudged == sampled {
			text = "No sampled topic can be judged yet"
		}
		return Headline{Answer{format.Unknown, text, detail}, human.Count(unjudged, "topic") + " not judged"}
	}
	return Headline{Answer{format.Good, "No sampled topic is batched wastefully", detail}, "Nothing to tune"}
}

func isWasteful(t *insight.Topic) bool {
	return t.Batching.RecordsPerBatch.Known() && len(t.Batching.Problems) > 0
}

func isUnjudged(t *insight.Topic) bool {
	return t.Batching.RecordsPerBatch.Known() && !t.Batching.Waste.BytesPerSecond.Known()
}

// CountedTopics returns the test of the topics that a headline from Batching counts.
func CountedTopics(h Headline) func(savings.Topic) bool {
	if h.Status == format.Notice {
		return func(t savings.Topic) bool { return isWasteful(t.Topic) }
	}
	return func(t savings.Topic) bool { return isUnjudged(t.Topic) }
}

// BatchingOf says what the batches of a topic or a producer id are like, and what
// is wrong with them.
func BatchingOf(s savings.Subject) Answer {
	name := format.Name(s.Topic.Name)
	if s.Producer != nil {
		name = ProducerID(s.Producer.ID) + " in " + name
	}
	records, known := s.RecordsPerBatch.Get()
	if !known {
		return Answer{format.Unknown, name + ": no batches have been sampled", format.Sentence(s.RecordsPerBatch.Basis)}
	}
	a := Answer{
		Text:   fmt.Sprintf("%s: %s %s a batch", name, human.Number(records), format.Verb(int(math.Ceil(records-0.05)), "record", "records")),
		Detail: "Changing the producer settings would save too little to be worth it.",
	}
	if len(s.Problems) > 0 {
		a.Status, a.Detail = format.Notice, s.Problems[0].Summary
	} else if waste := s.Waste.BytesPerSecond; !waste.Known() {
		a.Status, a.Detail = format.Unknown, "Its waste is unknown: it "+waste.Basis+"."
	}
	return a
}

// ProducerID names the batches that carry one id.
func ProducerID(id cluster.Maybe[int64]) string {
	if !id.Known {
		return "Producers with no id"
	}
	return "Producer " + query.ProducerKey(id)
}

// MonthlySaving formats a monthly saving.
func MonthlySaving(w cluster.Maybe[pricing.Worth], currency string) format.Figure {
	if !w.Known {
		return format.Figure{Text: format.UnknownText, Basis: "it needs a sample, and stored traffic of the topic"}
	}
	money := format.Signed(func(amount float64) string { return format.Money(amount, currency) })
	f := format.Figure{Text: money(w.Value.Expected), Evidence: w.Value.Evidence, Basis: "at today's rate for a month"}
	switch low, high := money(w.Value.Low), money(w.Value.High); {
	case w.Value.AtLeast:
		f.Text, f.Basis = "≥ "+low, "part of the saving, such as that of compression, is not predicted"
	case low != high:
		f.Text, f.Basis = "≈ "+f.Text, "from "+low+" to "+high
		if f.Evidence == cluster.Unknown {
			f.Basis += ", as a zone is not known"
		}
	}
	return f
}
