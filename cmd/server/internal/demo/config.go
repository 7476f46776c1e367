package demo

import (
	"cmp"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/config"
)

// interval is the demo's default collection interval. It is short, as its faults are.
const interval = 5 * time.Second

// Configure returns cfg with the demo as its only cluster, and with the demo's teams.
func (d *Demo) Configure(cfg config.Config) config.Config {
	c := config.DefaultCluster(d.kafka.Addrs()...)
	c.Name, c.ScrapeTargets = "demo", d.targets
	c.ConnectURLs = []string{d.metricsURL + connectPath}
	c.CompressionBytes = 256 << 10 // so that a what-if can predict compression
	for _, zone := range company.Zones {
		c.Zones.Subnets = append(c.Zones.Subnets, attribution.Subnet{Prefix: zone.Subnet, Zone: zone.Name})
	}
	for _, group := range company.Groups {
		if group.Every > 0 {
			c.Jobs = append(c.Jobs, analysis.Job{Group: group.Name, Every: group.Every})
		}
	}
	cfg.Clusters, cfg.Teams, cfg.Interval = []config.Cluster{c}, teams, cmp.Or(cfg.Interval, interval)
	return cfg
}

// teams leaves legacy-price-sync and its topic without an owner, on purpose.
var teams = attribution.Teams{
	{
		Name:    "Checkout",
		Groups:  []string{"fraud-*", "loyalty-*"},
		Topics:  []string{"orders"},
		Clients: []string{"checkout-*"},
	},
	{
		Name:    "Payments",
		Groups:  []string{"payment-*", "invoice-*", "settlement-*"},
		Topics:  []string{"payments", "invoices"},
		Clients: []string{"payment-*", "billing-*"},
	},
	{
		Name:    "Fulfilment",
		Groups:  []string{"order-fulfilment", "shipment-*", "stock-*", "delivery-*"},
		Topics:  []string{"shipments", "inventory-*", "delivery-*"},
		Clients: []string{"warehouse-*", "carrier-*", "delivery-*"},
	},
	{
		Name:    "Discovery",
		Groups:  []string{"search-*", "recommendations"},
		Topics:  []string{"product-*"},
		Clients: []string{"catalog-*"},
	},
	{
		Name:    "Marketing",
		Groups:  []string{"ad-*", "email-*", "push-*"},
		Topics:  []string{"notifications"},
		Clients: []string{"notification-*"},
	},
	{
		Name:    "Data Platform",
		Groups:  []string{"clickstream-*", "privacy-*", "connect-*"},
		Topics:  []string{"clickstream", "account-deletions"},
		Clients: []string{"web-tracker*"},
	},
}
