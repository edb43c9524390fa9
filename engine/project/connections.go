package project

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/yamldoc"
)

// What services and webhooks get unless weir.yaml says otherwise.
const (
	defaultEngineWait     = 10 * calendar.Second
	DefaultServiceTimeout = 2 * calendar.Second
	DefaultWebhookTimeout = 10 * calendar.Second
	DefaultConcurrency    = 16
	maxConcurrency        = 1024
)

// KeyPlaceholder stands for the key in a service's URL.
const KeyPlaceholder = "{key}"

// ErrNoPlaceholder reports a service's URL that is the same for every key.
var ErrNoPlaceholder = errors.New("the URL does not say where the key goes; put " + KeyPlaceholder + " in its path or query")

// Kafka says how to reach the brokers. ${VARIABLES} are not yet expanded.
type Kafka struct {
	// Brokers holds host:port entries. One entry may list several, with commas.
	Brokers []string
	// ReplicationFactor is that of Weir's own topics; 0 leaves it to the brokers.
	ReplicationFactor int
	// TLS is nil for a plain connection.
	TLS *TLS
	// SASL is nil if the brokers ask for no login.
	SASL *SASL
}

// SASL is a login to Kafka.
type SASL struct {
	Mechanism          Mechanism
	Username, Password string
}

// Mechanism is a way to log in to Kafka.
type Mechanism string

// The mechanisms of SASL.
const (
	Plain       Mechanism = "plain"
	ScramSHA256 Mechanism = "scram-sha-256"
	ScramSHA512 Mechanism = "scram-sha-512"
)

// Registry says how to reach the schema registry. ${VARIABLES} are not yet expanded.
type Registry struct {
	// URL is empty if weir.yaml names no registry.
	URL                string
	Kind               RegistryKind
	Username, Password string
	// TLS is nil unless an https URL needs certificates of its own.
	TLS *TLS
}

// RegistryKind decides the API of a registry and the prefix of its events.
type RegistryKind uint8

// The kinds of registry.
const (
	Confluent RegistryKind = iota
	Hortonworks
)

var variable = regexp.MustCompile(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand replaces each ${NAME} with that environment variable, and $${NAME} with
// "${NAME}". The error names the variables that are not set, and shows no value.
func Expand(text string) (string, error) {
	var missing []string
	expanded := variable.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		content, set := os.LookupEnv(name)
		if !set {
			missing = append(missing, name)
		}
		// A secret read from a file often ends in a line break.
		return strings.TrimRight(content, "\r\n")
	})
	if missing != nil {
		return "", fmt.Errorf("weir.yaml needs %s from the environment, where it is not set", strings.Join(missing, " and "))
	}
	return expanded, nil
}

// ExpandAll expands each text in place.
func ExpandAll(texts ...*string) error {
	var problems diag.Problems
	for _, text := range texts {
		var err error
		*text, err = Expand(*text)
		problems.Include(diag.Place{}, err)
	}
	return problems.Err()
}

// IsAddress reports whether text is an http or https URL.
func IsAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// address returns a URL. It is never quoted back, as it may hold a secret.
func (l *loader) address(n *yamldoc.Node) string {
	text := l.filled(n)
	if text != "" && !variable.MatchString(text) && !IsAddress(text) {
		l.Fail(n, "expected a URL like https://host/path, or a ${VARIABLE}")
	}
	return text
}

var headerForm = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (l *loader) headers(n *yamldoc.Node) map[string]string {
	headers := map[string]string{}
	for _, entry := range l.Entries(n) {
		if !headerForm.MatchString(entry.Key.Text) {
			l.Fail(entry.Key, `a header's name has only letters, digits, "_" and "-"`)
		}
		headers[entry.Key.Text] = l.filled(entry.Value)
	}
	return headers
}

func (l *loader) service(entry yamldoc.Entry) *Service {
	s, n := &Service{Name: entry.Key.Text}, entry.Value
	if !l.Keys(n, "url", "sql", "cache", "fields", "schema", "headers", "timeout", "concurrency", "answers", "on_error") {
		return s
	}
	s.Answers = n.Get("answers")
	s.OnError = OnError(l.oneOf(n.Get("on_error"), "choice", string(WaitOnError), string(FailOnError), string(MissOnError)))
	s.Schema, s.Cache, s.Headers = l.schema(entry, JSON), l.Duration(n.Get("cache")), l.headers(n.Get("headers"))
	s.Timeout = cmp.Or(l.positive(n.Get("timeout")), DefaultServiceTimeout)
	s.Concurrency = cmp.Or(l.count(n.Get("concurrency"), maxConcurrency), DefaultConcurrency)
	address, sql := n.Get("url"), n.Get("sql")
	if (address == nil) == (sql == nil) {
		l.Fail(entry.Key, fmt.Sprintf(`the service %q needs either "url" or "sql", not both or neither`, s.Name))
	}
	if s.URL = l.address(address); IsAddress(s.URL) && !variable.MatchString(s.URL) && !strings.Contains(s.URL, KeyPlaceholder) {
		l.Fail(address, ErrNoPlaceholder.Error())
	}
	if l.Keys(sql, "dsn", "query") {
		s.DSN, s.Query = l.filled(l.Require(sql, "dsn")), l.filled(l.Require(sql, "query"))
	}
	return s
}

func (l *loader) kafka(n *yamldoc.Node) Kafka {
	l.Keys(n, "brokers", "replication_factor", "tls", "sasl")
	k := Kafka{ReplicationFactor: l.count(n.Get("replication_factor"), math.MaxInt16), TLS: l.tls(n.Get("tls"))}
	for _, broker := range l.List(n.Get("brokers")) {
		k.Brokers = append(k.Brokers, l.filled(broker))
	}
	if sasl := n.Get("sasl"); l.Keys(sasl, "mechanism", "username", "password") {
		k.SASL = &SASL{
			Mechanism: Mechanism(l.oneOf(l.Require(sasl, "mechanism"), "mechanism", string(Plain), string(ScramSHA256), string(ScramSHA512))),
			Username:  l.filled(l.Require(sasl, "username")),
			Password:  l.filled(l.Require(sasl, "password")),
		}
	}
	return k
}

func (l *loader) registry(n *yamldoc.Node) Registry {
	l.Keys(n, "url", "kind", "username", "password", "tls")
	r := Registry{URL: l.address(n.Get("url")), Username: l.filled(n.Get("username")), Password: l.filled(n.Get("password")), TLS: l.tls(n.Get("tls"))}
	if l.oneOf(n.Get("kind"), "kind of registry", "confluent", "hortonworks") == "hortonworks" {
		r.Kind = Hortonworks
	}
	if r.Password != "" {
		l.Require(n, "username")
	}
	return r
}

func (l *loader) engine(n *yamldoc.Node) *Engine {
	if !l.Keys(n, "notifications", "wait") {
		return nil
	}
	return &Engine{l.filled(l.Require(n, "notifications")), cmp.Or(l.positive(n.Get("wait")), defaultEngineWait)}
}
