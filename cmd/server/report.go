package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/form"
	"github.com/rackpulse/rackpulse/store"
)

// reportArgs is the command line of "rackpulse report", tagged for kong.
type reportArgs struct {
	Cluster  string `help:"The cluster, if there are several." placeholder:"NAME"`
	Week     string `help:"Any day of the week to print, or so-far for this week (default: the latest issued report)." placeholder:"DATE"`
	Revision string `help:"Print an earlier revision of that week's report." placeholder:"N"`
	From     string `help:"First day of a range, in place of a week." placeholder:"DATE"`
	To       string `help:"Last day of that range (default: today)." placeholder:"DATE"`
	Team     string `help:"Print the report for this team only." placeholder:"NAME"`
	Format   string `help:"text, html, csv or json (default: the extension of --output, or else text)." placeholder:"FORMAT"`
	Output   string `help:"Write to this file." placeholder:"FILE"`
	List     bool   `help:"List the reports that have been issued."`
	Revise   string `help:"Issue the report for --week again with today's price and teams, and record this reason." placeholder:"REASON"`
}

// run reads only the database, which a server may have open, and never Kafka.
func (a reportArgs) run(ctx context.Context, flags config.Flags, getenv func(string) string, stdout io.Writer) error {
	cfg, err := flags.LoadOffline(getenv)
	format, formatErr := a.format()
	if err := cmp.Or(err, formatErr, a.check()); err != nil {
		return usageError{err}
	}
	err = a.write(ctx, cfg, format, stdout)
	if _, ok := errors.AsType[*report.RequestError](err); ok {
		return usageError{err}
	}
	return err
}

func (a reportArgs) format() (form.Form, error) {
	if format, ok := form.ByName[strings.ToLower(a.Format)]; ok {
		return format, nil
	}
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(a.Output), "."))
	switch format, ok := form.ByName[extension]; {
	case strings.EqualFold(cmp.Or(a.Format, extension), "pdf"):
		return format, errors.New("for a PDF, write html and print it from a browser")
	case a.Format != "":
		return format, fmt.Errorf("--format: %q is not text, html, csv or json", a.Format)
	case ok:
		return format, nil
	}
	return form.Text, nil
}

func (a reportArgs) check() error {
	switch {
	case a.List && a != reportArgs{List: true, Cluster: a.Cluster}:
		return errors.New("--list cannot be combined with any report flag but --cluster")
	case a.To != "" && a.From == "":
		return errors.New("--to needs --from")
	case a.From != "" && a.Week != "":
		return errors.New("give either --week or --from")
	case a.Revise != "" && (a.Week == "" || strings.EqualFold(a.Week, report.SoFar) || a.Revision != ""):
		return errors.New("--revise needs --week, with a day of an issued week, and cannot be combined with --revision")
	case a.Revise != "" && a.Team != "":
		return errors.New("--revise issues the week again for all teams: leave out --team")
	}
	return nil
}

func (a reportArgs) write(ctx context.Context, cfg config.Config, format form.Form, stdout io.Writer) (err error) {
	if sameFile(a.Output, cfg.DB) {
		return errors.New("--output is the database file: choose another file")
	}
	db, err := store.OpenForReports(ctx, cfg.DB)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	name, err := a.cluster(ctx, db)
	if err != nil {
		return err
	}
	if a.List {
		return listReports(ctx, db, name, stdout)
	}

	generator := &report.Generator{Archive: db, Schedule: cfg.Report.Schedule, Price: cfg.Price}
	r, err := a.find(ctx, generator, &insight.Cluster{Name: name, Teams: cfg.Teams, Services: cfg.Services})
	if err != nil {
		return err
	}
	file, err := format.Write(r)
	if err != nil {
		return err
	}
	if a.Output == "" {
		_, err = stdout.Write(file)
		return err
	}
	return os.WriteFile(a.Output, file, 0o644)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (a reportArgs) cluster(ctx context.Context, db *store.Store) (string, error) {
	names, err := db.ReportedClusters(ctx)
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", errors.New("the database holds no cluster yet")
	case slices.Contains(names, a.Cluster):
		return a.Cluster, nil
	case a.Cluster == "" && len(names) == 1:
		return names[0], nil
	}
	return "", &report.RequestError{Name: "--cluster", Value: a.Cluster, Want: "one of " + strings.Join(names, ", ")}
}

func (a reportArgs) find(ctx context.Context, generator *report.Generator, c *insight.Cluster) (*report.Report, error) {
	q := report.Request{Which: cmp.Or(a.Week, report.Latest), Revision: a.Revision, From: a.From, To: a.To, Team: a.Team}
	if a.From != "" {
		q.Which = report.Between
	}
	r, err := generator.Find(ctx, c, q, time.Now())
	if err != nil || a.Revise == "" {
		return r, err
	}
	return generator.Revise(ctx, c, r.Period.FirstDay, a.Revise, time.Now())
}

func listReports(ctx context.Context, db *store.Store, cluster string, stdout io.Writer) error {
	entries, err := db.Reports(ctx, cluster)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "FIRST DAY\tLAST DAY\tREVISION\tCOST\tOBSERVED\tDELIVERY\tREASON")
	for _, e := range entries {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%s\t%s\n", e.Period.FirstDay, e.Period.LastDay, e.Revision, e.Total(), report.Percent(e.Observed), e.Delivery(), e.Reason)
	}
	return w.Flush()
}
