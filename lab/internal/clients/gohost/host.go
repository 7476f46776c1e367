// Package gohost is the process that runs the lab's sarama, franz-go and kafka-go consumers.
package gohost

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
)

const reportEvery = 100 * time.Millisecond

type host struct {
	mu        sync.Mutex
	out       *json.Encoder
	consumers map[string]*consumer
	reported  map[string]wire.State
}

// Serve executes commands until in reaches EOF, then closes every consumer.
func Serve(in io.Reader, out io.Writer) error {
	h := &host{out: json.NewEncoder(out), consumers: map[string]*consumer{}, reported: map[string]wire.State{}}
	go func() {
		for range time.Tick(reportEvery) {
			h.report()
		}
	}()

	var working sync.WaitGroup
	commands := json.NewDecoder(in)
	for commands.More() {
		var command wire.Command
		if err := commands.Decode(&command); err != nil {
			return err
		}
		working.Go(func() { h.answer(command) })
	}
	working.Wait()

	for _, c := range h.consumers {
		working.Go(c.close)
	}
	working.Wait()
	h.report()
	return nil
}

func (h *host) answer(command wire.Command) {
	answer := wire.Event{Ack: command.Seq}
	if err := h.execute(command); err != nil {
		answer.Error = err.Error()
	}
	h.report()
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = h.out.Encode(answer) // fails only when the lab is gone
}

func (h *host) execute(command wire.Command) error {
	h.mu.Lock()
	c, running := h.consumers[command.Client]
	h.mu.Unlock()

	switch {
	case command.Op == wire.Ping:
		return nil
	case command.Op == wire.StartConsumer && running:
		return errors.New("the client id is in use")
	case command.Op == wire.StartConsumer:
		c, err := startConsumer(command)
		if err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.consumers[command.Client] = c
		return nil
	case !running:
		return errors.New("no such client")
	case command.Op == wire.Close:
		c.close()
		h.report()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.consumers, command.Client)
		return nil
	}
	return c.execute(command)
}

func (h *host) report() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, c := range h.consumers {
		if state := c.handler.currentState(); !reflect.DeepEqual(state, h.reported[id]) {
			h.reported[id] = state
			_ = h.out.Encode(wire.Event{Client: id, State: &state})
		}
	}
}
