package kafka

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weirlab/weir/engine/project"
)

// maxResponseBytes is the most that the client allows, since one record that exceeds
// it could never be read past.
const maxResponseBytes = 1 << 30

// ClientOptions returns what a client needs to reach the brokers and log in. It
// expands the ${VARIABLES} and reads the certificates.
func ClientOptions(c project.Kafka) ([]kgo.Opt, error) {
	list, err := project.Expand(strings.Join(c.Brokers, ","))
	if err != nil {
		return nil, err
	}
	brokers := strings.FieldsFunc(list, func(char rune) bool { return char == ',' || unicode.IsSpace(char) })
	if len(brokers) == 0 {
		return nil, errors.New(`no Kafka broker is named; give --brokers, or "brokers" under "kafka" in weir.yaml`)
	}
	if strings.ContainsAny(list, "/@") {
		return nil, errors.New(`a Kafka broker is just host:port; ask for encryption with "tls" and log in with "sasl"`)
	}
	options := []kgo.Opt{kgo.SeedBrokers(brokers...), kgo.ClientID("weir"), kgo.BrokerMaxReadBytes(maxResponseBytes)}
	if c.TLS != nil {
		config, err := c.TLS.Config()
		if err != nil {
			return nil, fmt.Errorf("kafka: %w", err)
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if c.SASL != nil {
		login, err := mechanism(*c.SASL)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(login))
	}
	// Cut to size, so that callers that each append to it do not share the result.
	return options[:len(options):len(options)], nil
}

func mechanism(login project.SASL) (sasl.Mechanism, error) {
	if err := project.ExpandAll(&login.Username, &login.Password); err != nil {
		return nil, err
	}
	switch login.Mechanism {
	case project.ScramSHA256:
		return scram.Auth{User: login.Username, Pass: login.Password}.AsSha256Mechanism(), nil
	case project.ScramSHA512:
		return scram.Auth{User: login.Username, Pass: login.Password}.AsSha512Mechanism(), nil
	default:
		return plain.Auth{User: login.Username, Pass: login.Password}.AsMechanism(), nil
	}
}
