package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/cmd/weir/internal/editor"
	"github.com/weirlab/weir/engine/diag"
)

// schemaFolder is where the first lines of the starter's files send an editor.
const schemaFolder = ".schemas"

func schemaKinds() []string { return slices.Sorted(maps.Keys(editor.Kinds)) }

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema project | trigger",
		Short: "Print the JSON Schema of weir.yaml or of a trigger, for an editor",
		Long: `Prints a JSON Schema. "weir init" writes both to ` + schemaFolder + `/, and starts each file with a
line that names its schema, which editors with the YAML language server follow.`,
		Example:   "  weir schema project > .schemas/project.json\n  weir schema trigger > .schemas/trigger.json",
		Args:      cobra.ExactArgs(1),
		ValidArgs: schemaKinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			build := editor.Kinds[args[0]]
			if build == nil {
				return fmt.Errorf("there is no schema %s%s", diag.Quote(args[0]), diag.Suggest(args[0], schemaKinds()))
			}
			file, err := build().File()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(file)
			}
			return err
		},
	}
}

// writeSchemas adds the schemas that a project lacks, and returns their paths.
func writeSchemas(dir string) (paths []string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, schemaFolder), 0o755); err != nil {
		return nil, err
	}
	for _, kind := range schemaKinds() {
		path := filepath.Join(dir, schemaFolder, kind+".json")
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		file, err := editor.Kinds[kind]().File()
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, file, 0o644); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
