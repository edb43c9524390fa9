package main

import (
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/spf13/pflag"
	dockerlog "github.com/testcontainers/testcontainers-go/log"

	"github.com/weirlab/weir/fakes/preprod/containers"
)

// dockerFlags are those of the commands that can run the real servers.
type dockerFlags struct {
	isOn    bool
	images  map[string]string
	without []string
}

func (f *dockerFlags) addFlags(flags *pflag.FlagSet, usage string) {
	flags.BoolVar(&f.isOn, "containers", false, usage)
	flags.StringToStringVar(&f.images, "image", nil, "with --containers, another image for a part, as `part=image`; repeatable")
	flags.Lookup("image").DefValue = "" // The help would show "(default [])".
}

// options returns nil without --containers.
func (f *dockerFlags) options(progress io.Writer) (*containers.Options, error) {
	if !f.isOn && len(f.images)+len(f.without) > 0 {
		return nil, errors.New("--image and --without need --containers")
	} else if !f.isOn {
		return nil, nil
	}
	// Its own log would repeat the progress, at length.
	dockerlog.SetDefault(log.New(io.Discard, "", 0))
	options := &containers.Options{Images: map[containers.Part]string{}, Progress: progress}
	for part, image := range f.images {
		options.Images[containers.Part(part)] = image
	}
	for _, part := range f.without {
		options.Without = append(options.Without, containers.Part(part))
	}
	return options, nil
}

func withDockerRemedy(err error) error {
	if errors.Is(err, containers.ErrNoDocker) {
		return fmt.Errorf("%w\nStart Docker, or leave out --containers: the embedded mode needs no Docker", err)
	}
	return err
}
