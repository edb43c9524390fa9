package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed all:starter
var starter embed.FS

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [folder]",
		Short:   "Start a project whose scenarios pass at once",
		Long:    "Writes weir.yaml, two triggers, their features, schemas for editors and a CI workflow. It overwrites nothing.",
		Example: "  weir init shop\n  cd shop\n  weir test",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := folderArgument(args)
			files, err := fs.Sub(starter, "starter")
			if err != nil {
				return err
			}
			paths, err := freePaths(files, dir)
			if err != nil {
				return err
			}
			if err := os.CopyFS(dir, files); err != nil {
				return err
			}
			schemas, err := writeSchemas(dir)
			if err != nil {
				return err
			}
			paths = append(paths, schemas...)
			// A repository's own .gitignore is no reason to refuse, and stays as it is.
			ignore := filepath.Join(dir, ".gitignore")
			if _, err := os.Lstat(ignore); err != nil {
				if err := os.WriteFile(ignore, []byte(".weir/\n"), 0o644); err != nil {
					return err
				}
				paths = append(paths, ignore)
			}
			for _, path := range paths {
				fmt.Fprintln(cmd.OutOrStdout(), "wrote", path)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "\nNow run `weir test` in that folder.")
			return nil
		},
	}
}

// freePaths returns where the files would go in dir, and fails if one is taken,
// so that no project is left half written.
func freePaths(files fs.FS, dir string) (paths []string, err error) {
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, so nothing was written; name another folder, as in `weir init shop`", path)
		}
		paths = append(paths, path)
		return nil
	})
	return paths, err
}
