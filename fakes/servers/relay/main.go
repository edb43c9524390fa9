// Relay carries TCP connections from one address to another, so that a test can
// break a route between two servers by ending it.
//
//	relay LISTEN=TARGET...
package main

import (
	"io"
	"log"
	"net"
	"os"
	"strings"
)

func main() {
	routes := os.Args[1:]
	if len(routes) == 0 {
		log.Fatal("usage: relay LISTEN=TARGET...")
	}
	failures := make(chan error)
	for _, route := range routes {
		address, target, _ := strings.Cut(route, "=")
		go func() { failures <- serve(address, target) }()
	}
	log.Fatal(<-failures)
}

func serve(address, target string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	for {
		caller, err := listener.Accept()
		if err != nil {
			return err
		}
		go connect(caller, target)
	}
}

// connect hangs up on the caller if the target is down, as the target's port would.
func connect(caller net.Conn, target string) {
	callee, err := net.Dial("tcp", target)
	if err != nil {
		caller.Close()
		return
	}
	go carry(caller, callee)
	carry(callee, caller)
}

// carry closes its destination at the end, which also ends the opposite direction.
func carry(to, from net.Conn) {
	defer to.Close()
	// Both sides learn of a failure from the closed connection.
	_, _ = io.Copy(to, from)
}
