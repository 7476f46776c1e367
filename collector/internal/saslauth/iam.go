package saslauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

// sessionName is fixed because MSK refuses to renew a session under another name,
// and the SDK's default changes with every renewal.
const sessionName = "rackpulse"

// iam authenticates to MSK with keys from the AWS SDK's credential chain.
type iam struct {
	credentials.AWS
	trackSecret func(string, error) (string, error)

	mu       sync.Mutex
	provider aws.CredentialsProvider // nil until first needed
}

func (*iam) Name() string { return string(credentials.MSKIAM) }

func (m *iam) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	keys, err := m.keys(ctx, address)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		err = errors.New("the profile's credential_process failed") // the SDK's error quotes its output
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the AWS credential chain gave no credentials: %s", sanitize(err.Error()))
	}
	token, _ := m.trackSecret(keys.SessionToken, nil)
	auth := msk.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: token, UserAgent: sessionName}
	session, message, err := auth.AsManagedStreamingIAMMechanism().Authenticate(ctx, address)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: set AWS_REGION", err)
	}
	return session, message, nil
}

func (m *iam) keys(ctx context.Context, address string) (aws.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, issuerTimeout)
	defer cancel()
	provider, err := m.chain(ctx, address)
	if err != nil {
		return aws.Credentials{}, err
	}
	return provider.Retrieve(ctx)
}

var regionOfBroker = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:amazonaws|api)\.`)

func (m *iam) chain(ctx context.Context, address string) (aws.CredentialsProvider, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.provider != nil {
		return m.provider, nil
	}
	var brokerRegion string
	if match := regionOfBroker.FindStringSubmatch(address); match != nil {
		brokerRegion = match[1]
	}
	renewEarly := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }
	name := func(given *string) { *given = cmp.Or(m.SessionName, *given, sessionName) }
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(m.Profile),
		config.WithRegion(m.STSRegion),
		config.WithDefaultRegion(brokerRegion),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(renewEarly),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { name(&o.RoleSessionName) }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { name(&o.RoleSessionName) }),
	)
	if err != nil {
		return nil, err
	}
	m.provider = loaded.Credentials
	if m.RoleARN != "" {
		m.provider = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), m.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			name(&o.RoleSessionName)
			if m.ExternalID != "" {
				o.ExternalID = &m.ExternalID
			}
		}), renewEarly)
	}
	return m.provider, nil
}
