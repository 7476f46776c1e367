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

	socket *socket        // nil while closed
	broker *sarama.Broker // nil while closed
	proven bool           // the open connection has answered a call
	opens  int
	// renewAt is shortly before the broker ends the SASL session; zero if it never does.
	renewAt time.Time
}

// Link returns a link to address. It does not connect.
func (s *Settings) Link(address string) *Link { return &Link{settings: s, address: address} }

// Address returns the host and port that the link dials.
func (l *Link) Address() string { return l.address }

// Opens counts the connections made so far. Each costs a handshake.
func (l *Link) Opens() int { return l.opens }

// Call sends one request by a method of [sarama.Broker], and returns as soon as
// ctx ends. The error is an [*Error] when the broker did not answer. Any other
// means that the request was not sent, because the broker is too old for it.
func Call[Request, Response any](
	ctx context.Context, l *Link, method func(*sarama.Broker, Request) (Response, error), request Request,
) (response Response, err error) {
	send := func() (err error) {
		response, err = method(l.broker, request)
		return err
	}
	// A restart or an idle timeout ends a connection silently, between calls.
	mayBeStale := l.proven
	err = l.try(ctx, send)
	if Unanswered(err) && mayBeStale && ctx.Err() == nil {
		err = l.try(ctx, send)
	}
	return response, err
}

func (l *Link) try(ctx context.Context, send func() error) error {
	if err := l.open(ctx); err != nil {
		return err
	}
	err := l.interruptibly(ctx, send)
	if err == nil {
		l.proven = true
	}
	if err == nil || unsent(err) {
		return err
	}
	return l.fail(ctx, err, afterHandshake)
}

func unsent(err error) bool {
	_, unencodable := errors.AsType[sarama.PacketEncodingError](err)
	return unencodable || errors.Is(err, sarama.ErrUnsupportedVersion)
}

func (l *Link) open(ctx context.Context) error {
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
	if err := l.signIn(ctx); err != nil {
		return l.fail(ctx, err, inHandshake)
	}
	config := l.settings.saramaConfig(socket)
	if err = l.broker.Open(config); err == nil {
		err = l.interruptibly(ctx, func() error {
			_, err := l.broker.Connected() // waits for the handshake
			return err
		})
	}
	if err != nil {
		return l.fail(ctx, err, inHandshake)
	}
	config.Version = sarama.MaxVersion // each request is lowered to the broker's version
	return nil
}

func (l *Link) signIn(ctx context.Context) error {
	if l.settings.mechanism == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, backstop)
	defer cancel()
	began := time.Now()
	lifetime, err := l.socket.signIn(ctx, l.settings.mechanism, l.address)
	if lifetime > 0 {
		l.renewAt = began.Add(lifetime / 5 * 4)
	}
	return err
}

// interruptibly runs call, and closes the connection under it if ctx ends.
func (l *Link) interruptibly(ctx context.Context, call func() error) error {
	socket, broker := l.socket, l.broker
	stop := context.AfterFunc(ctx, func() { hangUp(socket, broker) })
	err := call()
	if !stop() {
		return ctx.Err()
	}
	return err
}

func (l *Link) fail(ctx context.Context, err error, at stage) error {
	if ctx.Err() != nil && !SignInFailed(err) {
		err = ctx.Err()
	}
	failure := &Error{Address: l.address, Cause: l.diagnose(err, at), stage: at, err: err}
	l.Close()
	return failure
}

// Close ends the connection. The next call opens another.
func (l *Link) Close() {
	if l.broker != nil {
		hangUp(l.socket, l.broker)
	}
	l.socket, l.broker, l.proven, l.renewAt = nil, nil, false, time.Time{}
}

// hangUp closes the socket first, because sarama's Close waits for a call in
// flight. Either may be closed already.
func hangUp(socket *socket, broker *sarama.Broker) {
	_ = socket.Close()
	_ = broker.Close()
}
