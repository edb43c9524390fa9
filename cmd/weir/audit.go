package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
)

const (
	// auditLead is read ahead of --since, so that its first minutes are seen whole.
	auditLead = 3 * calendar.Minute
	// entitiesShown keeps a row of the table on one line.
	entitiesShown = 5
)

// An auditRow is one minute of one producer of one source.
type auditRow struct {
	Source string `json:"source"`
	audit.Minute
}

func auditCommand() *cobra.Command {
	var flags controlFlags
	var since string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "audit [source]...",
		Short: "Compare what producers sent with what the engine read, minute by minute",
		Long: `Shows each minute of event time as complete, open, missing N or surplus N, for each
producer. Events that name no producer are shown as unaudited. It exits with 1 if any
minute has events missing or in surplus.`,
		Example: "  weir audit\n  weir audit clicks --since 1d --json",
		RunE: flags.with(func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, names []string) error {
			p := topic.Topics.Project
			span, err := calendar.ParseDuration(since)
			if err != nil {
				return fmt.Errorf("--since: %w", err)
			}
			if names, err = auditedSources(p, names); err != nil {
				return err
			}
			from := time.Now().UnixMilli() - span
			ledger, err := topic.Audit(ctx, from-auditLead)
			if err != nil {
				return err
			}
			rows := auditRows(ledger, names, from)
			if len(rows) == 0 {
				cmd.PrintErrln("no event was sent or read in the last " + since)
				return nil
			}
			if asJSON {
				err = writeAuditLines(cmd.OutOrStdout(), rows)
			} else {
				err = writeAuditTable(cmd.OutOrStdout(), rows, p.Zone)
			}
			if err == nil && slices.ContainsFunc(rows, func(r auditRow) bool { return r.State == audit.Mismatch }) {
				return errFailed
			}
			return err
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&since, "since", "15m", "show the minutes with activity within this `duration`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a JSON object for each row, with every entity that differs")
	return cmd
}

func auditedSources(p *project.Project, names []string) ([]string, error) {
	if len(names) == 0 {
		return inputNames(p), nil
	}
	problems := make([]error, len(names))
	for i, name := range names {
		_, problems[i] = p.FindInput(name)
	}
	return names, errors.Join(problems...)
}

func auditRows(ledger *audit.Ledger, sources []string, from int64) (rows []auditRow) {
	for _, source := range sources {
		for _, minute := range ledger.Minutes(source) {
			if minute.Touched >= from {
				rows = append(rows, auditRow{source, minute})
			}
		}
	}
	return rows
}

func writeAuditLines(out io.Writer, rows []auditRow) error {
	for _, row := range rows {
		if err := json.NewEncoder(out).Encode(row); err != nil {
			return err
		}
	}
	return nil
}

func writeAuditTable(out io.Writer, rows []auditRow, zone *time.Location) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "SOURCE\tMINUTE\tPRODUCER\tSENT\tON TIME\tLATE\tFAILED\tVERDICT")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%d\t%s%s\n", r.Source, time.UnixMilli(r.Start).In(zone).Format("2006-01-02 15:04"),
			cmp.Or(printable(r.Producer), "-"), r.Sent, r.OnTime, r.Late, r.Failed, r.Verdict(), entityNote(r.Entities))
	}
	return table.Flush()
}

// entityNote gives read minus sent for the entities that differ most.
func entityNote(differences map[string]int64) string {
	size := func(entity string) int64 { return max(differences[entity], -differences[entity]) }
	var notes []string
	for _, entity := range slices.SortedFunc(maps.Keys(differences), func(a, b string) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b)) }) {
		if len(notes) == entitiesShown {
			notes = append(notes, "...")
			break
		}
		notes = append(notes, fmt.Sprintf("%s %+d", printable(entity), -differences[entity]))
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", ") + ")"
}

// printable keeps what producers wrote from moving the terminal's cursor.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
