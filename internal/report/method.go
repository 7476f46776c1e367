package report

import "fmt"

// method explains how r's figures were calculated. The text is stored with them, because a later
// version may calculate differently.
func method(r *Report, sawCluster bool) []string {
	p, counted := r.Period, r.Coverage.Counted
	period := fmt.Sprintf("The figures count from %s to %s, %s time.", p.FormatTime(counted.From), p.FormatTime(counted.To), p.TimeZone)
	switch {
	case counted.From.Before(p.From) || p.Kind != WeekSoFar && counted.To.After(p.To):
		period += " That is more than the days named, because old traffic is kept only by whole UTC days."
	case p.From.Minute() != 0:
		period += " Traffic is kept by whole UTC hours, so in this zone a day is cut at the first such hour after midnight."
	}

	savingsText := "A saving is the monthly cost of reading that is known to have crossed zones for one named cause. No byte is in two savings, and unknown traffic is in none."
	if !sawCluster {
		savingsText += " The cluster was not consulted for this report, so a cause may have been mended since."
	}
	return []string{
		period + " Time that was not observed is in no figure, and is not estimated.",
		"Cost is the bytes that crossed zones, in GiB of 1,073,741,824 bytes, times the price. A month is 730 hours at the rate of the observed time. Cents are shared out so that every table adds up to the total. Discounts and taxes are left out.",
		"Measured bytes are a client's own count. Inferred bytes follow from how far a group read or a topic grew, the size of its records and where its copies are. Where a zone or a record size is unknown, the figure is the expected value, within a low-to-high range.",
		"Reading is charged to the team of the consumer group. Writing and copying between brokers are charged to the team of the topic. What no team claims is unattributed.",
		"To explain the change, the earlier period is first scaled to the same observed time. Volume is the effect of more or fewer bytes, crossing as before; placement, that of a larger or smaller share crossing; price, that of the rate since the earlier report was issued.",
		savingsText,
	}
}
