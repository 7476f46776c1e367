package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

const (
	hashCost    = 12
	maxHashCost = 15 // at which each sign-in takes seconds
	minPassword = 10 // characters
	maxPassword = 72 // bytes, beyond which bcrypt reads nothing

	// maxQueueing is the longest that a sign-in waits for other password checks.
	maxQueueing = 15 * time.Second
)

// ErrWrongPassword is returned for both a wrong password and an unknown name.
var ErrWrongPassword = errors.New("the name or password is wrong")

// ThrottledError means that the password was not checked.
type ThrottledError struct{ Wait time.Duration }

func (e *ThrottledError) Error() string {
	return fmt.Sprintf("too many attempts: wait %v", e.Wait)
}

// HashPassword returns a bcrypt hash for the config file.
func HashPassword(password string) (string, error) {
	switch {
	case utf8.RuneCountInString(password) < minPassword:
		return "", fmt.Errorf("a password needs at least %d characters", minPassword)
	case len(password) > maxPassword:
		return "", fmt.Errorf("a password may take up to %d bytes", maxPassword)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), hashCost)
	return string(hash), err
}

var bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)

// ParseHash never quotes its text, which may be the password itself.
func ParseHash(text string) (credentials.Redacted, error) {
	cost, err := bcrypt.Cost([]byte(text))
	switch {
	case err != nil || !bcryptHash.MatchString(text):
		return "", errors.New(`this is not a bcrypt hash: make one with "rackpulse hash-password"`)
	case cost > maxHashCost:
		return "", fmt.Errorf("a cost of %d makes signing in too slow: use up to %d", cost, maxHashCost)
	}
	return credentials.Redacted(text), nil
}

// SignInByPassword starts a session for the sender of r. It fails with
// [ErrWrongPassword] or a [*ThrottledError].
func (a *Authenticator) SignInByPassword(r *http.Request, name, password string) (SessionCookie, error) {
	user, err := a.checkPassword(r.Context(), a.clientOf(r), strings.TrimSpace(name), password)
	if err != nil {
		return SessionCookie{}, err
	}
	return a.start(r, Session{Name: user.Name, Proof: user.proof()}), nil
}

func (a *Authenticator) checkPassword(ctx context.Context, from client, name, password string) (*User, error) {
	if len(a.Users) == 0 {
		return nil, ErrWrongPassword
	}
	ctx, cancel := context.WithTimeout(ctx, maxQueueing)
	defer cancel()
	select {
	case a.passwordLock <- struct{}{}:
		defer func() { <-a.passwordLock }()
	case <-ctx.Done():
		return nil, &ThrottledError{maxQueueing}
	}

	limits := limitsFor(from, name)
	if wait := a.failures.wait(limits); wait > 0 {
		return nil, &ThrottledError{wait}
	}
	// An unknown name is checked against a real hash, so that it takes as long as a known
	// one. It is not logged, since people type passwords into that field.
	user, hash, logged := a.User(name), a.Users[0].Hash, "(unknown)"
	if user != nil {
		hash, logged = user.Hash, user.Name
	}
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil || user == nil || len(password) > maxPassword {
		a.failures.count(limits)
		a.log.WarnContext(ctx, "a sign-in failed", "name", logged, "from", from.String())
		return nil, ErrWrongPassword
	}
	return user, nil
}
