package project

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/weirlab/weir/engine/yamldoc"
)

// TLS names the PEM files of a secure connection, each of which may be left
// out. ${VARIABLES} are not yet expanded.
type TLS struct {
	// CA replaces the system's authorities. Cert and Key identify the client.
	CA, Cert, Key string
	// Dir is the folder that the paths are relative to.
	Dir string
}

// tls reads true, false, or the files.
func (l *loader) tls(n *yamldoc.Node) *TLS {
	if n == nil || n.Kind == yamldoc.Scalar && !l.Bool(n) {
		return nil
	}
	if n.Kind != yamldoc.Scalar {
		l.Keys(n, "ca", "cert", "key")
	}
	t := &TLS{CA: l.filled(n.Get("ca")), Cert: l.filled(n.Get("cert")), Key: l.filled(n.Get("key")), Dir: l.Dir}
	if (t.Cert == "") != (t.Key == "") {
		l.Fail(n, `a client certificate needs both "cert" and "key"`)
	}
	return t
}

// Config expands the paths and reads the files.
func (t TLS) Config() (*tls.Config, error) {
	if err := ExpandAll(&t.CA, &t.Cert, &t.Key); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		authorities, err := t.read("ca", t.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New(`tls: the "ca" file holds no certificate in PEM form`)
		}
	}
	if t.Cert != "" {
		cert, certErr := t.read("cert", t.Cert)
		key, keyErr := t.read("key", t.Key)
		if err := errors.Join(certErr, keyErr); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// read leaves the path out of its error: people put the key itself in the variable.
func (t TLS) read(role, name string) ([]byte, error) {
	data, err := os.ReadFile(pathIn(t.Dir, name))
	if err != nil {
		return nil, fmt.Errorf("tls: cannot read the %q file: %w", role, errors.Unwrap(err))
	}
	return data, nil
}
