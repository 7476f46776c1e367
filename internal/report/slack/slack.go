// Package slack posts a report's summary to an incoming webhook.
package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"github.com/rackpulse/rackpulse/internal/report"
)

// Channel is a webhook.
type Channel struct {
	Webhook string // a secret
	BaseURL string // where readers reach Rackpulse; no link without it
}

// A redirect would turn the post into a GET that succeeds and says nothing.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// errorCode matches Slack's own answers. Any other might quote the webhook.
var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// Name is part of report.Channel.
func (*Channel) Name() string { return "slack" }

// Send posts one message.
func (c *Channel) Send(ctx context.Context, r *report.Report) error {
	body, err := json.Marshal(compose(r, r.URL(c.BaseURL)))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Webhook, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err
		}
		return fmt.Errorf("the webhook cannot be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}

	refusal := fmt.Sprintf("the webhook answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if answer, err := io.ReadAll(io.LimitReader(response.Body, 64)); err == nil && errorCode.Match(answer) {
		refusal += ": " + string(answer)
	}
	return errors.New(refusal)
}
