package connect

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"
)

// Link is a sarama connection to one address. It opens on demand, reopens after
// a failure and, unlike sarama, obeys a context. One goroutine at a time may
// use it.
type Link struct {
	settings *Settings
	address  string

	socket   *socket        // nil while closed
	broker   *sarama.Broker // nil while closed
	ready    bool           // the open connection has finished its handshake
	answered bool           // the open connection has answered a call
	opens    int
	// renewAt is shortly before the broker ends the SASL session; zero if it never does.
	renewAt time.Time

	versions Versions
	frame    []byte // the latest of Request, kept for its memory
}

// Link returns a link to address. It does not connect.
func (s *Settings) Link(address string) *Link { return &Link{settings: s, address: address} }

// Address returns the host and port that the link dials.
func (l *Link) Address() string { return l.address }

// Opens counts the connections made so far. Each costs a handshake.
func (l *Link) Opens() int { return l.opens }

// Call sends one request with a method of [sarama.Broker], and returns as soon as ctx
// ends. An error means either that the broker did not respond (see [IsNoResponse]), or
// that the request was not sent, because the broker is too old for it. It first waits out
// the delay that a quota has set.
func Call[Request, Response any](
	ctx context.Context, l *Link, method func(*sarama.Broker, Request) (Response, error), request Request,
) (response Response, err error) {
	err = l.call(ctx, func() (delay time.Duration, err error) {
		response, err = method(l.broker, request)
		if err != nil {
			return 0, err
		}
		return throttleTime(response), nil
	})
	return response, err
}

// call runs exchange on an open connection, and records the quota's delay that it returns.
func (l *Link) call(ctx context.Context, exchange func() (time.Duration, error)) error {
	send := func() error {
		delay, err := exchange()
		if err == nil {
			l.settings.LinkThrottles.record(l.address, delay)
		}
		return err
	}
	throttle := l.settings.LinkThrottles.Of(l.address)
	if throttle.outlasts(ctx) {
		return throttledError(l.address)
	}
	throttle.Wait(ctx)
	// A broker restart or an idle timeout may have closed the connection since the
	// last call, so retry once.
	mayBeStale := l.answered
	err := l.try(ctx, send)
	if IsNoResponse(err) && mayBeStale && ctx.Err() == nil {
		err = l.try(ctx, send)
	}
	if throttle.Delay > 0 && timedOut(err) { // the delays have used up its time
		err = throttledError(l.address)
	}
	return err
}

func (l *Link) try(ctx context.Context, send func() error) error {
	if err := l.open(ctx); err != nil {
		return err
	}
	err := l.runCancelable(ctx, send)
	if err == nil {
		l.answered = true
	}
	if err == nil || notSent(err) {
		return err
	}
	return l.fail(ctx, err)
}

func notSent(err error) bool {
	_, unencodable := errors.AsType[sarama.PacketEncodingError](err)
	return unencodable || errors.Is(err, sarama.ErrUnsupportedVersion)
}

func (l *Link) open(ctx context.Context) error {
	if l.settings.mechanism != nil {
		l.settings.mechanism.RenewIfDue()
	}
	if l.broker != nil && (l.renewAt.IsZero() || time.Now().Before(l.renewAt)) {
		return nil
	}
	l.Close()
	socket, err := l.settings.dial(ctx, l.address)
	if err != nil {
		return err
	}
	l.socket, l.broker = socket, sarama.NewBroker(l.address)
	l.opens++
	if err := l.authenticate(ctx); err != nil {
		return l.fail(ctx, err)
	}
	handshake := &handshakeRecorder{Conn: socket}
	config := l.settings.saramaConfig(handshake)
	err = l.broker.Open(config)
	if err == nil {
		err = l.runCancelable(ctx, func() error {
			_, err := l.broker.Connected() // waits for the handshake
			return err
		})
	}
	if err == nil {
		l.versions, err = handshake.finish()
	}
	if err != nil {
		return l.fail(ctx, err)
	}
	config.Version = sarama.MaxVersion // each request is lowered to the broker's version
	l.ready = true
	return nil
}

func (l *Link) authenticate(ctx context.Context) error {
	if l.settings.mechanism == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	began := time.Now()
	lifetime, err := l.socket.authenticate(ctx, l.settings.mechanism, l.address)
	if lifetime > 0 {
		l.renewAt = began.Add(lifetime / 5 * 4)
	}
	return err
}

// runCancelable runs call, and interrupts it by closing the connection if ctx ends.
func (l *Link) runCancelable(ctx context.Context, call func() error) error {
	socket, broker := l.socket, l.broker
	stop := context.AfterFunc(ctx, func() { closeConnection(socket, broker) })
	err := call()
	if !stop() {
		return ctx.Err()
	}
	return err
}

// fail closes the connection, and returns an error that explains err.
func (l *Link) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil && !IsAuthFailure(err) {
		err = ctx.Err()
	}
	failure := &noResponseError{address: l.address, cause: l.diagnose(err), connecting: !l.ready, err: err}
	l.Close()
	return failure
}

// Close ends the connection. The next call opens another.
func (l *Link) Close() {
	if l.broker != nil {
		closeConnection(l.socket, l.broker)
	}
	l.socket, l.broker, l.renewAt = nil, nil, time.Time{}
	l.ready, l.answered = false, false
}

// closeConnection closes the socket first, because sarama's Close waits for calls in
// flight. Either may be closed already.
func closeConnection(socket *socket, broker *sarama.Broker) {
	_ = socket.Close()
	_ = broker.Close()
}
