package company

import "net/netip"

// Zone is an availability zone with the subnet of its hosts.
type Zone struct {
	Name   string
	Subnet netip.Prefix
}

// Zones holds one broker each; the index is the broker's id.
var Zones = []Zone{
	{"us-east-1a", netip.MustParsePrefix("10.20.0.0/20")},
	{"us-east-1b", netip.MustParsePrefix("10.20.16.0/20")},
	{"us-east-1c", netip.MustParsePrefix("10.20.32.0/20")},
}

// unmapped is a network that is missing from the demo's zone config.
var unmapped = netip.MustParsePrefix("172.31.64.0/20")

// host returns an address in a /20 subnet. Serials below 250 get distinct ones.
func host(subnet netip.Prefix, serial int) string {
	addr := subnet.Addr().As4()
	addr[2] += byte(serial * 7 % 16)
	addr[3] = byte(4 + serial*83%250)
	return netip.AddrFrom4(addr).String()
}
