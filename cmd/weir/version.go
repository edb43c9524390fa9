package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/wire"
)

// release is set by `make dist` and the Dockerfile. Other builds have Go's own stamp.
var release string

func version() string {
	stamp := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		stamp = cmp.Or(build.Main.Version, stamp)
	}
	return fmt.Sprintf("%s (%s, %s/%s, storage format %d)", cmp.Or(release, stamp), runtime.Version(), runtime.GOOS, runtime.GOARCH, wire.Format)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the format of the data that it stores",
		Example: "  weir version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "weir version", version())
			return err
		},
	}
}
