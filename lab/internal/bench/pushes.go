package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const pushes, pointsPerPush = 16, 1_000_000

// PushCosts is the effect of small pushes that unpack to very many points, sent at once.
type PushCosts struct {
	BodyBytes   int
	AddedMemory int64       // to the peak RSS
	Statuses    map[int]int // how many answers had each
}

func (r *run) measurePushes(ctx context.Context) (_ *PushCosts, err error) {
	kafka, err := r.cluster.Serve(func(int64) {})
	if err != nil {
		return nil, err
	}
	defer kafka.Close()
	server, err := product.Start(ctx, product.Config{YAML: r.configuration(kafka.Addr(), features{}), Dir: r.dir})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if err := server.AwaitReady(ctx); err != nil {
		return nil, err
	}
	before, err := memoryOf(server.PID())
	if err != nil {
		return nil, err
	}
	body, err := emptyPoints()
	if err != nil {
		return nil, err
	}

	var statuses [pushes]int
	var pushing errgroup.Group
	for i := range statuses {
		pushing.Go(func() (err error) { statuses[i], err = push(ctx, server.URL+"/v1/metrics", body); return })
	}
	if err := pushing.Wait(); err != nil {
		return nil, err
	}
	after, err := memoryOf(server.PID())
	c := PushCosts{BodyBytes: len(body), AddedMemory: after.PeakMemory - before.PeakMemory, Statuses: map[int]int{}}
	for _, status := range statuses {
		c.Statuses[status]++
	}
	return &c, err
}

// emptyPoints returns a gzipped OTLP request with one gauge that Rackpulse reads.
func emptyPoints() ([]byte, error) {
	field := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	const resourceMetrics, scopeMetrics, metrics, name, gauge, dataPoints = 1, 2, 2, 1, 5, 1
	metric := append(field(name, []byte("kafka.consumer.last_poll_seconds_ago")), field(gauge, bytes.Repeat(field(dataPoints, nil), pointsPerPush))...)

	var body bytes.Buffer
	w := gzip.NewWriter(&body)
	_, err := w.Write(field(resourceMetrics, field(scopeMetrics, field(metrics, metric))))
	err = errors.Join(err, w.Close())
	return body.Bytes(), err
}

func push(ctx context.Context, url string, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Content-Encoding", "gzip")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
