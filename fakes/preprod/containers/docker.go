package containers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const dockerTimeout = 4 * time.Second

// ErrNoDocker reports that no Docker engine answers.
var ErrNoDocker = errors.New("no Docker engine answers")

// findDocker gives up within seconds. testcontainers itself panics if it finds no
// engine, and waits for ever on one that hangs.
func findDocker(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, dockerTimeout, fmt.Errorf("it was silent for %s", dockerTimeout))
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answer <- fmt.Errorf("%v", cause)
			}
		}()
		answer <- askDocker(ctx)
	}()
	var err error
	select {
	case err = <-answer:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNoDocker, err)
}

func askDocker(ctx context.Context) error {
	// testcontainers would pass over a DOCKER_HOST that is down, and use another engine.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err != nil {
			return err
		}
		defer named.Close()
		if _, err := named.Ping(ctx, client.PingOptions{}); err != nil {
			return err
		}
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return err
	}
	defer provider.Close()
	return provider.Health(ctx)
}
