package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)

// splitAddress reports whether text is HOST:PORT. The host may be empty.
func splitAddress(text string) (host string, port uint64, ok bool) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return "", 0, false
	}
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
		return "", 0, false
	}
	port, err = strconv.ParseUint(portText, 10, 16)
	return host, port, err == nil
}

func parseListen(text string) (string, error) {
	if _, _, ok := splitAddress(text); !ok {
		return "", fmt.Errorf("%q is not an address: write HOST:PORT with a port up to 65535, such as 127.0.0.1:8080", text)
	}
	return text, nil
}

// parseEach reads items that commas or spaces separate.
func parseEach[T any](text string, parse parser[T]) ([]T, error) {
	var all []T
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		parsed, err := parse(item)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	if all == nil {
		return nil, errors.New("this cannot be empty")
	}
	return all, nil
}

func parseBrokers(text string) ([]string, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("a broker's address takes no user or password: write HOST:PORT")
	}
	return parseEach(text, parseBroker)
}

var listenerPrefix = regexp.MustCompile(`(?i)^(sasl_)?(plaintext|ssl)://`)

// parseBroker also takes a prefix such as SASL_SSL://, and ignores it as Java does.
func parseBroker(text string) (string, error) {
	address := listenerPrefix.ReplaceAllString(text, "")
	if host, port, ok := splitAddress(address); !ok || host == "" || port == 0 {
		return "", fmt.Errorf("%q is not a broker's address: write HOST:PORT with a port from 1 to 65535, such as localhost:9092", text)
	}
	return address, nil
}

// nextURL finds where another URL begins. A comma alone may be part of a query.
var nextURL = regexp.MustCompile(`(?i)[,\s]+(https?://)`)

func parseTargets(text string) ([]string, error) {
	targets := strings.Split(nextURL.ReplaceAllString(strings.Trim(text, ", "), "\n$1"), "\n")
	for i, target := range targets {
		u, err := url.Parse(target)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return nil, fmt.Errorf("%q is not a URL to scrape: write it in full, such as http://app-1:9404/metrics", redacted(target))
		}
		targets[i] = u.String()
	}
	return targets, nil
}

// redacted hides the parts of a malformed URL that may hold a secret.
func redacted(target string) string {
	if at := strings.LastIndexByte(target, '@'); at >= 0 {
		target = "…" + target[at:]
	}
	if before, _, found := strings.Cut(target, "?"); found {
		target = before + "?…"
	}
	return target
}

func parseSubnets(text string) ([]netip.Prefix, error) { return parseEach(text, parseSubnet) }

func parseSubnet(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%q is not a subnet: write an address with its prefix length, such as 10.0.0.0/20", text)
	}
	return prefix.Masked(), nil
}
