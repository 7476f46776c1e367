package dispatch_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/channel"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/send"
)

var _ dispatch.MailSender = (*channel.Mail)(nil)

// mailboxes is a mail channel whose readers are "ops" and "lead". The server answers the lead with refusal.
type mailboxes struct {
	dispatch.Sender
	mu       sync.Mutex
	refusal  *send.PartialError
	received map[string][]alert.State
}

func (f *fixture) mailWith(refusal *send.PartialError) *mailboxes {
	m := &mailboxes{refusal: refusal, received: map[string][]alert.State{}}
	f.settings = f.settingsFor(alert.Mail)
	f.settings.Senders["mail"] = m
	f.Apply(f.settings)
	return m
}

func (m *mailboxes) SendToSome(_ context.Context, notices []alert.Notice, only, except []string) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, reader := range []string{"ops", "lead"} {
		switch {
		case len(only) > 0 && !slices.Contains(only, reader), slices.Contains(except, reader):
		case reader == "lead" && m.refusal != nil:
			err = m.refusal
		default:
			for _, n := range notices {
				m.received[reader] = append(m.received[reader], n.State)
			}
		}
	}
	return err
}

func (m *mailboxes) answer(refusal *send.PartialError) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = refusal
}

func (m *mailboxes) want(t *testing.T, want string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if got := fmt.Sprint(m.received); got != want {
		t.Errorf("received %s, want %s", got, want)
	}
}

var mailboxFull = &send.PartialError{Missed: "lead (452)", Addresses: []string{"lead"}, Temporary: true}

func TestADeferredMailboxGetsEachMessageOnceAndInOrder(t *testing.T) {
	run(t, func(f *fixture) {
		mail := f.mailWith(mailboxFull)
		f.stall(1)
		f.wait(11 * time.Minute)
		f.restart()
		f.wait(time.Second / 2)

		// The mailbox has room again, and a second alert comes before its next retry.
		mail.answer(nil)
		f.stall(2)
		f.wait(time.Minute)
		mail.want(f.t, "map[ops:[firing firing]]")
		f.wait(5 * time.Minute)
		f.stall(0)
		f.wait(10 * time.Minute)
		mail.want(f.t, "map[lead:[firing firing resolved resolved] ops:[firing firing resolved resolved]]")
		if queued := f.Status("prod").Channels[0].Queued; queued != 0 {
			f.t.Errorf("%d messages still wait", queued)
		}
	}, alert.Mail)
}

func TestAMailboxThatIsThenRefusedIsGivenUpOn(t *testing.T) {
	run(t, func(f *fixture) {
		mail := f.mailWith(mailboxFull)
		f.stall(1)
		f.wait(2 * time.Second)
		mail.answer(&send.PartialError{Missed: "lead (550)", Addresses: []string{"lead"}})
		f.wait(time.Minute)
		if d := f.latest(); d.Notice.Mailbox != "lead" || d.Outcome != alert.Failed || d.Failure != "not accepted: lead (550)" {
			f.t.Errorf("%+v", d)
		}
	}, alert.Mail)
}
