package demo

import (
	"github.com/rackpulse/rackpulse/internal/attribution"
)

// Teams returns who owns what in the shop. Nobody claims the old price feed.
func (*Demo) Teams() attribution.Teams {
	return attribution.Teams{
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
			Groups:  []string{"order-fulfilment", "shipment-*", "stock-*"},
			Topics:  []string{"shipments", "inventory-*"},
			Clients: []string{"warehouse-*", "carrier-*"},
		},
		{
			Name:    "Discovery",
			Groups:  []string{"search-*", "recommendations"},
			Topics:  []string{"product-*"},
			Clients: []string{"catalog-*"},
		},
		{
			Name:    "Marketing",
			Groups:  []string{"ad-*", "email-*"},
			Topics:  []string{"notifications"},
			Clients: []string{"notification-*"},
		},
		{
			Name:    "Data Platform",
			Groups:  []string{"clickstream-*", "privacy-*"},
			Topics:  []string{"clickstream", "account-deletions"},
			Clients: []string{"web-tracker*"},
		},
	}
}
