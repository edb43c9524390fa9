package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/dashboards"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

func grafanaCommand() *cobra.Command {
	var options dashboards.Options
	cmd := group("grafana", "Generate the dashboards and alerts of a project", exportCommand(&options), pushCommand(&options))
	flags := cmd.PersistentFlags()
	flags.StringVar((*string)(&options.Datasource.Database), "datasource", string(alerts.InfluxDB), "where the metrics are: influxdb or prometheus")
	flags.StringVar(&options.Datasource.UID, "datasource-uid", "", "use this data source, which Grafana already has")
	flags.StringVar(&options.Folder, "folder", dashboards.DefaultFolder, "the title of Grafana's folder")
	return cmd
}

func loadAlerts(args []string) (*project.Project, *alerts.Set, error) {
	p, _, err := loadProject(folderArgument(args))
	if err != nil {
		return nil, nil, err
	}
	set, err := alerts.For(p)
	return p, set, err
}

func exportCommand(options *dashboards.Options) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export [folder] --out D",
		Short: "Write them as files",
		Long: `Writes D/dashboards/*.json, for import or provisioning, and D/provisioning/ with the
data source, the dashboards' provider and the alerts. For Prometheus it also writes the same
alerts as a rule file in D/prometheus/.`,
		Example: "  weir grafana export --out grafana\n  weir grafana export shop --out grafana --datasource prometheus",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, set, err := loadAlerts(args)
			if err != nil {
				return err
			}
			if options.Datasource.Database == alerts.InfluxDB {
				settings, err := monitor.ReadSettings(p)
				if err != nil {
					return err
				}
				options.DatabaseURL, options.Bucket = cmp.Or(options.DatabaseURL, settings.InfluxDB.URL), settings.InfluxDB.Bucket
			}
			files, err := dashboards.Files(set, *options)
			if err != nil {
				return err
			}
			if err := dashboards.Write(out, files); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %d files to %s\nmount its provisioning at /etc/grafana/provisioning and its dashboards at %s\n", len(files), out, options.Path)
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the folder to write to")
	cmd.Flags().StringVar(&options.DatabaseURL, "datasource-url", "", "where Grafana reaches the database (default: as in weir.yaml, else localhost)")
	cmd.Flags().StringVar(&options.Path, "dashboards-path", dashboards.DefaultPath, "where Grafana will find D/dashboards")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func pushCommand(options *dashboards.Options) *cobra.Command {
	var grafana dashboards.Grafana
	cmd := &cobra.Command{
		Use:     "push [folder]",
		Short:   "Store them in a running Grafana",
		Long:    "Creates or replaces the folder, the dashboards and the project's group of alerts. It is safe to repeat.",
		Example: "  GRAFANA_TOKEN=... weir grafana push --url https://grafana.example.com --folder Triggers",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, set, err := loadAlerts(args)
			if err != nil {
				return err
			}
			grafana.Token = cmp.Or(grafana.Token, os.Getenv("GRAFANA_TOKEN"))
			if grafana.URL = cmp.Or(grafana.URL, set.Grafana); set.Grafana == alerts.DefaultGrafana {
				set.Grafana = grafana.URL
			}
			pushed, err := grafana.Push(cmd.Context(), set, *options)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "pushed %d dashboards and %d alerts: %s\n", pushed.Dashboards, pushed.Rules, pushed.Overview)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&grafana.URL, "url", "", "Grafana's address (default: alerts.grafana in weir.yaml, else "+alerts.DefaultGrafana+")")
	cmd.Flags().StringVar(&grafana.Token, "token", "", "a service account's token (default: $GRAFANA_TOKEN)")
	return cmd
}
