package record

import (
	"encoding/json"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// EncodeDeparture returns a departure as JSON.
func EncodeDeparture(d *insight.Departure) (string, error) {
	body, err := json.Marshal(toDeparture(*d))
	return string(body), err
}

// DecodeDeparture reads what EncodeDeparture wrote.
func DecodeDeparture(body []byte) (insight.Departure, error) {
	var stored departure
	err := json.Unmarshal(body, &stored)
	return fromDeparture(stored), err
}
