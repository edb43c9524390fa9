// Package guard decides who may reach a command's HTTP server.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// TokenVariable is the environment variable that holds the token.
	TokenVariable = "WEIR_TOKEN"
	shortestToken = 16
	// maxBody is the bound of last resort; routes set lower ones.
	maxBody   = 32 << 20
	maxHeader = 64 << 10
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A Site is an open port whose every request passes the guard.
type Site struct {
	listener net.Listener
	server   http.Server
	token    string
}

// Open listens on an address. Without a token it must be a loopback address.
func Open(address, token string) (*Site, error) {
	if token != "" && len(token) < shortestToken {
		return nil, fmt.Errorf("the token is too short; give at least %d characters, as from `openssl rand -hex 16`", shortestToken)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("other machines can reach %s, so it needs a token; set %s or --token, or listen on 127.0.0.1", address, TokenVariable)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, err
	}
	return &Site{listener: listener, token: token, server: http.Server{
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, MaxHeaderBytes: maxHeader,
	}}, nil
}

// URL returns the site's address.
func (s *Site) URL() string { return "http://" + s.listener.Addr().String() }

// Serve answers with handler in the background, until Close.
func (s *Site) Serve(handler http.Handler) {
	s.server.Handler = Wrap(handler, s.token)
	go func() { _ = s.server.Serve(s.listener) }()
}

// Close closes the port and its connections.
func (s *Site) Close() {
	s.server.Close()
	s.listener.Close()
}

// Wrap guards a handler. An empty token is for a server on loopback.
func Wrap(next http.Handler, token string) http.Handler {
	next = http.MaxBytesHandler(next, maxBody)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		switch {
		// A name that a foreign page has pointed at this machine gets no token from the browser.
		case token == "" && !isLocal(r.Host):
			http.Error(w, "this host name is not served; use localhost or 127.0.0.1, or start with a token", http.StatusForbidden)
		case isForeign(r):
			http.Error(w, "requests from other sites' pages are refused", http.StatusForbidden)
		case token != "" && r.URL.Path != "/healthz" && r.URL.Path != "/readyz" && !presents(r, token):
			header.Set("WWW-Authenticate", `Basic realm="Weir", charset="UTF-8"`)
			http.Error(w, `the token is missing or wrong; send "Authorization: Bearer TOKEN", or give it as the password with any user name`, http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

var origins http.CrossOriginProtection

// isForeign lets other sites link to the first page, and do nothing else.
func isForeign(r *http.Request) bool {
	if r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Mode") == "navigate" {
		return false
	}
	// The library checks only requests that write.
	asWrite := *r
	asWrite.Method = http.MethodPost
	return origins.Check(&asWrite) != nil
}

func presents(r *http.Request, token string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
