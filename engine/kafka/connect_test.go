package kafka_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
)

// selfSigned writes one file that serves as authority, certificate and key, and
// returns the settings of a server that demands it of its clients.
func selfSigned(t *testing.T, path string) *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(both)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: private}}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
}

func TestClientOptionsLogInOverTLS(t *testing.T) {
	dir := t.TempDir()
	server, mutual := selfSigned(t, filepath.Join(dir, "all.pem")), &project.TLS{CA: "all.pem", Cert: "all.pem", Key: "all.pem", Dir: dir}
	for _, mechanism := range []project.Mechanism{project.Plain, project.ScramSHA256, project.ScramSHA512} {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(string(mechanism)), "weir", "secret"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(cluster.Close)
		t.Setenv("WEIR_BROKERS", cluster.ListenAddrs()[0]+", ")
		ping := func(files *project.TLS, password string) error {
			t.Setenv("WEIR_PASSWORD", password)
			options, err := kafka.ClientOptions(project.Kafka{Brokers: []string{"${WEIR_BROKERS}"}, TLS: files, SASL: &project.SASL{Mechanism: mechanism, Username: "weir", Password: "${WEIR_PASSWORD}"}})
			if err != nil {
				t.Fatal(err)
			}
			client, _ := kgo.NewClient(options...)
			defer client.Close()
			return client.Ping(t.Context())
		}
		if err := ping(mutual, "secret"); err != nil {
			t.Errorf("%s: %v", mechanism, err)
		}
		if ping(mutual, "wrong") == nil || ping(&project.TLS{Cert: "all.pem", Key: "all.pem", Dir: dir}, "secret") == nil {
			t.Errorf("%s: a wrong password or an unknown authority was accepted", mechanism)
		}
	}
}

func TestClientOptionsNameWhatIsWrongWithoutSecrets(t *testing.T) {
	t.Setenv("WEIR_KEY", "secret")
	brokers := []string{"127.0.0.1:9092"}
	for want, settings := range map[string]project.Kafka{
		"no Kafka broker":            {},
		"just host:port":             {Brokers: []string{"sasl://u:secret@host"}},
		"needs WEIR_UNSET":           {Brokers: brokers, SASL: &project.SASL{Username: "${WEIR_UNSET}", Password: "secret"}},
		`cannot read the "key" file`: {Brokers: brokers, TLS: &project.TLS{Cert: "absent.pem", Key: "${WEIR_KEY}"}},
	} {
		if _, err := kafka.ClientOptions(settings); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
