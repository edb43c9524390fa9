package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

func among(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// fromProject completes with names from the project's files. It connects to
// nothing, and offers nothing while those have mistakes.
func fromProject(names func(*project.Project) []string, otherwise cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
		dir := "."
		if flag := cmd.Flag("project"); flag != nil {
			dir = flag.Value.String()
		}
		p, _ := loadPlatform(dir)
		if p == nil {
			return nil, otherwise
		}
		return slices.DeleteFunc(names(p), func(name string) bool { return slices.Contains(given, name) }), otherwise
	}
}

func triggerIDs(p *project.Project) (ids []string) {
	files, _ := trigger.LoadDir(p)
	for _, file := range files {
		ids = append(ids, file.Program.ID)
	}
	return ids
}

// addCompletions tells shells what each command's arguments and flags can be.
func addCompletions(root *cobra.Command) {
	const orFiles, only = cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveNoFileComp
	arguments := map[string]cobra.CompletionFunc{
		"weir init": completeFolders, "weir check": completeFolders, "weir up": completeFolders, "weir run": completeFolders,
		"weir grafana export": completeFolders, "weir grafana push": completeFolders,
		"weir test":             cobra.FixedCompletions([]string{"feature"}, cobra.ShellCompDirectiveFilterFileExt),
		"weir trigger submit":   fromProject(triggerIDs, orFiles),
		"weir trigger withdraw": fromProject(triggerIDs, only),
		"weir steps":            cobra.NoFileCompletions,
		"weir generate":         fromProject(inputNames, only),
		"weir audit":            fromProject(inputNames, only),
	}
	flags := map[string]map[string]cobra.CompletionFunc{
		"weir test":    {"on": among(slices.Sorted(maps.Keys(targetFlags))...), "format": among("pretty", "progress", "junit", "cucumber", "html")},
		"weir replay":  {"format": among("jsonl", "csv"), "compare": fromProject(triggerIDs, orFiles), "trigger": fromProject(triggerIDs, orFiles)},
		"weir grafana": {"datasource": among("influxdb", "prometheus")},
		"weir up":      {"without": among("kafka", "influxdb", "grafana", "opensearch", "opensearch-dashboards"), "data": completeFolders, "inbox": completeFolders},
		"weir run":     {"data": completeFolders},
	}
	root.InitDefaultCompletionCmd()
	eachCommand(root, func(cmd *cobra.Command) {
		cmd.ValidArgsFunction = arguments[cmd.CommandPath()]
		for name, complete := range flags[cmd.CommandPath()] {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
		}
		if cmd.HasParent() && cmd.Parent().Name() == "completion" {
			cmd.Example = "  " + cmd.CommandPath() + " > weir." + cmd.Name()
		}
	})
}
