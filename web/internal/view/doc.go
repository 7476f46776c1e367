// Package view holds the body of each page: its typed data, its markup and the columns
// of its tables. It also renders the manual from the Markdown in docs.
package view
