package saslauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	krbcredentials "github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"

	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/human"
)

// gssapi signs in with Kerberos. It keeps its tickets in memory, and writes to no cache.
type gssapi struct {
	credentials.Kerberos
	logins renewer[*login]
}

// login is a ticket-granting ticket (TGT), and a client that keeps the brokers' tickets
// that it has been granted.
type login struct {
	principal string
	tgt       *krbcredentials.Credential
	client    *client.Client
	inUse     chan struct{} // a lock, since the client is not safe for concurrent use
}

func newGSSAPI(k credentials.Kerberos) *gssapi {
	k.ServiceName = cmp.Or(k.ServiceName, "kafka")
	g := &gssapi{Kerberos: k}
	g.logins.obtain = g.logIn
	return g
}

func (*gssapi) Name() string { return string(credentials.GSSAPI) }

var errKDCSilent = errors.New("the KDC has not answered yet: check the kdc lines of krb5.conf, and that a firewall lets port 88 through")

// Authenticate returns as soon as ctx ends, which gokrb5 does not.
func (g *gssapi) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	address = strings.ToLower(address)       // as host names are in principals
	host, _, _ := net.SplitHostPort(address) // it has just been dialled
	l, err := g.logins.get(ctx)
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, nil, errKDCSilent
	} else if err != nil {
		return nil, nil, err
	}
	select {
	case l.inUse <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, errKDCSilent
	}
	var (
		session sasl.Session
		message []byte
		done    = make(chan error, 1)
	)
	go func() {
		defer func() { <-l.inUse }()
		var err error
		session, message, err = kerberos.Auth{Client: l.client, Service: g.ServiceName}.AsMechanism().Authenticate(ctx, address)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			g.logins.makeDue() // the remedy may be in krb5.conf or the cache
		}
		return session, message, kdcError(err, l.principal, g.ServiceName+"/"+host)
	case <-ctx.Done():
		return nil, nil, errKDCSilent
	}
}

// logIn reads krb5.conf and the keytab or cache again, so each can change while Rackpulse runs.
func (g *gssapi) logIn(previous *login) (l *login, expiry time.Time, err error) {
	config, err := g.ReadConfig()
	switch {
	case err != nil:
	case g.Keytab != "":
		l, err = g.fromKeytab(config)
	default:
		l, err = g.fromCache(config, previous)
	}
	if err != nil {
		return nil, expiry, err
	}
	return l, l.tgt.EndTime, nil
}

func (g *gssapi) fromKeytab(config *credentials.Krb5Config) (*login, error) {
	principal, keys, err := g.ReadKeytab(config)
	if err != nil {
		return nil, err
	}
	// The KDC takes the first type that it has a key for, so the keytab's types go first.
	var offered []int32
	for _, entry := range keys.Entries {
		offered = append(offered, entry.Key.KeyType)
	}
	config.LibDefaults.DefaultTktEnctypeIDs = append(offered, config.LibDefaults.DefaultTGSEnctypeIDs...)
	owner := keys.Entries[0].Principal
	// Active Directory fails the negotiation of FAST, which gokrb5 would not go on to use.
	kdc := client.NewWithKeytab(strings.Join(owner.Components, "/"), owner.Realm, keys, config.Config, client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(owner.Realm, config.Config, kdc.Credentials.CName())
	if err != nil {
		return nil, err
	}
	reply, err := kdc.ASExchange(owner.Realm, request, 0)
	if err != nil {
		return nil, kdcError(err, principal, tgtName(owner.Realm).PrincipalNameString())
	}
	return loginFromReply(config, reply.KDCRepFields)
}

// fromCache takes the cache's TGT if kinit has put a later one there, and otherwise renews
// the previous one for as long as the KDC allows.
func (g *gssapi) fromCache(config *credentials.Krb5Config, previous *login) (*login, error) {
	cache, err := g.ReadTicketCache(config)
	if err != nil {
		return nil, err
	}
	principal, realm := credentials.CacheOwner(cache), cache.GetClientRealm()
	tgt, found := cache.GetEntry(tgtName(realm))
	if !found {
		return nil, fmt.Errorf("the ticket cache %s has no ticket-granting ticket: run kinit", cache.Path)
	}
	unchanged := previous != nil && previous.principal == principal && !tgt.EndTime.After(previous.tgt.EndTime)
	if unchanged {
		tgt = previous.tgt
	}
	if !time.Now().Before(tgt.EndTime) {
		return nil, fmt.Errorf("the Kerberos ticket of %s in %s expired at %s: run kinit, or give a keytab, which does not expire", principal, cache.Path, human.Clock(tgt.EndTime))
	}
	l, err := newLogin(config, tgt)
	if err != nil || !unchanged || !tgt.RenewTill.After(tgt.EndTime) {
		return l, err
	}
	var ticket messages.Ticket
	if err := ticket.Unmarshal(tgt.Ticket); err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(l)
	_, reply, err := l.client.TGSREQGenerateAndExchange(ticket.SName, realm, ticket, tgt.Key, true)
	if err != nil {
		return nil, kdcError(err, principal, ticket.SName.PrincipalNameString())
	}
	return loginFromReply(config, reply.KDCRepFields)
}

func tgtName(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

func loginFromReply(config *credentials.Krb5Config, reply messages.KDCRepFields) (*login, error) {
	ticket, err := reply.Ticket.Marshal()
	if err != nil {
		return nil, err
	}
	granted := reply.DecryptedEncPart
	tgt := &krbcredentials.Credential{Ticket: ticket, Key: granted.Key, EndTime: granted.EndTime, RenewTill: granted.RenewTill}
	tgt.Client.PrincipalName, tgt.Client.Realm, tgt.Server.PrincipalName = reply.CName, reply.CRealm, granted.SName
	return newLogin(config, tgt)
}

// newLogin gives gokrb5 the TGT as a cache in memory, since a client that is made from a
// cache starts no renewal of its own.
func newLogin(config *credentials.Krb5Config, tgt *krbcredentials.Credential) (*login, error) {
	fixed := *tgt
	fixed.AuthTime, fixed.RenewTill = time.Now(), time.Time{}
	cache := &krbcredentials.CCache{DefaultPrincipal: tgt.Client, Credentials: []*krbcredentials.Credential{&fixed}}
	c, err := client.NewFromCCache(cache, config.Config)
	if err != nil {
		return nil, err
	}
	l := &login{principal: credentials.CacheOwner(cache), tgt: tgt, client: c, inUse: make(chan struct{}, 1)}
	runtime.AddCleanup(l, (*client.Client).Destroy, c) // it does renew the TGTs of other realms
	return l, nil
}

// socketFailure matches the network's own error within gokrb5's.
var socketFailure = regexp.MustCompile(`(dial tcp|read tcp|lookup) [^;)]*`)

// kdcError gives the cause of a failed request for a ticket, and its remedy. gokrb5 keeps
// the KDC's error code only in the text of its errors.
func kdcError(err error, principal, service string) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
	}
	switch {
	case has("KRB_AP_ERR_SKEW", "clock skew", "KRB_AP_ERR_TKT_NYV", "KDC_ERR_NEVER_VALID"):
		return errors.New("the clock skew between this host and the KDC is too great: synchronize both clocks, as with NTP")
	case has("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the KDC does not know the principal %s: check its name and realm, or have it created", principal)
	case has("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the KDC does not know the service %s: connect by the host name in the broker's principal, not by an alias or address, and check the service name", service)
	case has("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_NAME_EXP", "KDC_ERR_KEY_EXPIRED"):
		return fmt.Errorf("the KDC has locked, disabled or expired the principal %s: ask its administrator to restore it", principal)
	case has("KDC_ERR_PREAUTH_FAILED", "keytab incorrect", "not found in keytab"):
		return fmt.Errorf("the keytab's key for %s is not the KDC's current one: export the keytab again", principal)
	case has("KRB_AP_ERR_TKT_EXPIRED", "no valid existing session"):
		return fmt.Errorf("the Kerberos ticket of %s has expired: run kinit, and check this host's clock", principal)
	case has("KDC_ERR_ETYPE_NOSUPP"):
		return fmt.Errorf("the KDC has no usable AES key for %s or %s: enable AES for both, and export their keytabs again", principal, service)
	case has("no KDCs defined", "SRV", "lookup _kerberos"):
		return fmt.Errorf("no KDC is known for the realm of %s or of %s: add a kdc line under [realms] in krb5.conf", principal, service)
	case has("Networking_Error"):
		return fmt.Errorf("the KDC cannot be reached: check that it runs, and the kdc lines of krb5.conf (%s)", cmp.Or(socketFailure.FindString(text), sanitize(text)))
	}
	return fmt.Errorf("the KDC gave %s no ticket for %s: %s", principal, service, sanitize(text))
}
