package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/alert"
)

// AlertChannel is a channel with its address. Each service uses some of the fields.
type AlertChannel struct {
	alert.Channel
	URL   Secret // where messages are posted
	Token Secret // PagerDuty's routing key, or else a bearer token
	To    []string
}

const (
	pagerDutyURL     = "https://events.pagerduty.com/v2/enqueue"
	alertmanagerPath = "/api/v2/alerts"
)

// channelKeys lists what each service takes besides a name and a type.
var channelKeys = map[alert.Service][]string{
	alert.Slack:        {"webhook_file"},
	alert.PagerDuty:    {"routing_key_file", "url"},
	alert.Mail:         {"to"},
	alert.Webhook:      {"webhook_file", "token_file"},
	alert.Alertmanager: {"url", "token_file"},
}

func alertChannel(dst *[]AlertChannel) reader {
	lines := map[string]int{}
	return func(n node) error {
		var c AlertChannel
		var used []string
		fields := keys{
			"webhook_file":     path(&c.URL, secretFile(parseServiceURL)),
			"routing_key_file": path(&c.Token, secretFile(parseRoutingKey)),
			"token_file":       path(&c.Token, secretFile(parseToken)),
			"url":              value(&c.URL, parseServiceURL),
			"to":               values(&c.To, parseMailboxes),
		}
		for key, read := range fields {
			fields[key] = func(n node) error {
				used = append(used, key)
				return read(n)
			}
		}
		fields["name"] = value(&c.Name, parseChannelName)
		fields["type"] = value(&c.Service, oneOf(alert.Slack, alert.PagerDuty, alert.Mail, alert.Webhook, alert.Alertmanager))
		for _, secret := range []string{"webhook", "routing_key", "token"} {
			fields[secret] = refuseSecret(secret+"_file", channelVariable("NAME", secret))
		}
		if err := fields.read(n); err != nil {
			return err
		}

		c.Name = cmp.Or(c.Name, string(c.Service))
		misplaced := slices.IndexFunc(used, func(key string) bool { return !slices.Contains(channelKeys[c.Service], key) })
		switch line, taken := lines[normalizeKey(c.Name)]; {
		case c.Service == "":
			return n.errorf("type is missing: write slack, pagerduty, mail, webhook or alertmanager")
		case misplaced >= 0:
			return n.errorf("%s is not for type %s, which takes %s", used[misplaced], c.Service, strings.Join(channelKeys[c.Service], " and "))
		case taken:
			return n.errorf("the channel on line %d is also named %q: give each its own name", line, c.Name)
		case c.Service == alert.Mail && len(c.To) == 0:
			return n.errorf("to is missing: list at least one address")
		case c.Service == alert.Alertmanager && c.URL == "":
			return n.errorf("url is missing: write Alertmanager's address, such as http://alertmanager:9093")
		case c.Service == alert.Alertmanager:
			c.URL = Secret(strings.TrimSuffix(strings.TrimRight(string(c.URL), "/"), alertmanagerPath) + alertmanagerPath)
		case c.Service == alert.PagerDuty:
			c.URL = cmp.Or(c.URL, pagerDutyURL)
		}
		lines[normalizeKey(c.Name)] = n.Line
		*dst = append(*dst, c)
		return nil
	}
}

// applySecrets overrides the channel's secrets from the environment, and checks that none is missing.
func (c *AlertChannel) applySecrets(env environment) error {
	apply := func(dst *Secret, key string, parse parser[Secret], needed bool) error {
		o := env.option(channelVariable(c.Name, key))
		if !slices.Contains(channelKeys[c.Service], key+"_file") {
			return nil
		}
		if needed && *dst == "" && !o.set() {
			return fmt.Errorf("the alert channel %s has no %s: use %s_file, or set %s", c.Name, strings.ReplaceAll(key, "_", " "), key, o.origin)
		}
		return override(dst, o, parse)
	}
	if err := cmp.Or(
		apply(&c.URL, "webhook", parseServiceURL, true),
		apply(&c.Token, "routing_key", parseRoutingKey, true),
		apply(&c.Token, "token", parseToken, false),
	); err != nil {
		return err
	}
	// A user's own receiver may use plain HTTP, but these two are reached over the internet.
	if c.Service == alert.Slack || c.Service == alert.PagerDuty {
		if _, err := parseWebhook(string(c.URL)); err != nil {
			return fmt.Errorf("the alert channel %s needs an https URL, as plain HTTP would show its secret to the network", c.Name)
		}
	}
	return nil
}

func channelVariable(channel, key string) string {
	return strings.ToUpper("RACKPULSE_ALERTS_" + strings.ReplaceAll(channel, "-", "_") + "_" + key)
}

func channelName(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

var (
	validChannelName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	routingKey       = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)
)

func parseChannelName(text string) (string, error) {
	if !validChannelName.MatchString(channelName(text)) {
		return "", fmt.Errorf("%q cannot name a channel: use up to 64 of a-z, 0-9, '_' and '-', beginning with a letter or digit", text)
	}
	return channelName(text), nil
}

func parseRoutingKey(text string) (Secret, error) {
	if !routingKey.MatchString(text) {
		return "", errors.New("a routing key is the 32 letters and digits that PagerDuty shows as the Integration Key of an Events API v2 integration")
	}
	return Secret(text), nil
}

// parseServiceURL never quotes its text, which may be a secret.
func parseServiceURL(text string) (Secret, error) {
	if _, ok := httpURL(text); !ok || strings.Contains(text, " ") {
		return "", errors.New("one URL belongs here, beginning with https:// or http://")
	}
	return Secret(text), nil
}
