package world

import (
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/features/internal/script"
)

// TakeSent settles, and returns the notifications sent since the last check on them.
func (w *World) TakeSent() ([]engine.Notification, error) {
	if err := w.settle(); err != nil {
		return nil, err
	}
	return take(w.platform.Results().Sent, &w.seenSent), nil
}

// TakeWithheld is TakeSent for the notifications that were withheld.
func (w *World) TakeWithheld() ([]engine.Notification, error) {
	if err := w.needWeir("show what it withholds"); err != nil {
		return nil, err
	}
	if err := w.settle(); err != nil {
		return nil, err
	}
	return slices.Concat(take(w.platform.Results().Withheld, &w.seenWithheld), take(w.post.withheld, &w.post.seenWithheld)), nil
}

// TakeSentSoFar is TakeSent without settling.
func (w *World) TakeSentSoFar() ([]engine.Notification, error) {
	if err := w.requireTrigger(); err != nil {
		return nil, err
	}
	if w.isForeign() {
		w.Expecting(0)
		return w.TakeSent()
	}
	if err := w.sync(); err != nil {
		return nil, err
	}
	return take(w.platform.Results().Sent, &w.seenSent), nil
}

func take(all []engine.Notification, seen *int) []engine.Notification {
	fresh := slices.Clip(all[*seen:])
	*seen = len(all)
	return fresh
}

// ExpectCount checks the number of notifications that were taken.
func (w *World) ExpectCount(got []engine.Notification, want int64) error {
	if int64(len(got)) == want {
		return nil
	}
	var found report
	found.add(0, fmt.Sprintf("expected %d, but %d came", want, len(got)))
	found.addSome(0, len(got), func(i int) string { return "came: " + w.showNotification(got[i], nil) })
	if int64(len(got)) > want {
		w.explain(&found, w.causesOf(got[want:]))
	} else {
		w.explain(&found, w.candidates("", got))
		w.listWaiting(&found)
	}
	return found.err()
}

// ExpectTable checks that the notifications that were taken are a table's rows,
// in any order.
func (w *World) ExpectTable(got []engine.Notification, table *script.Table) error {
	if err := w.checkNotificationColumns(table.Columns); err != nil {
		return err
	}
	missing, surplus, err := w.pair(table, got)
	if err != nil || len(missing)+len(surplus) == 0 {
		return err
	}
	var found report
	if len(table.Rows) > len(missing) {
		found.add(0, fmt.Sprintf("expected %d, and %d of those came", len(table.Rows), len(table.Rows)-len(missing)))
	}
	found.addSome(0, len(missing), func(i int) string { return "missing: " + showCells(table.Columns, missing[i].Cells) })
	found.addSome(0, len(surplus), func(i int) string { return "surplus: " + w.showNotification(surplus[i], table.Columns) })
	causes := w.causesOf(surplus)
	for _, row := range missing[:min(len(missing), maxListed)] {
		recipient := ""
		if i := slices.Index(table.Columns, "to"); i >= 0 {
			recipient = row.Cells[i]
		}
		candidates := w.candidates(recipient, got)
		if len(candidates) == 0 && recipient != "" {
			found.add(0, fmt.Sprintf("no event of this scenario mentions %q", recipient))
		}
		causes = append(causes, candidates...)
	}
	w.explain(&found, causes)
	if len(missing) > 0 {
		w.listWaiting(&found)
	}
	return found.err()
}

// pair matches each row with a notification of its own.
func (w *World) pair(table *script.Table, got []engine.Notification) (missing []script.Row, surplus []engine.Notification, err error) {
	surplus = slices.Clone(got)
	for _, row := range table.Rows {
		if i := slices.Index(table.Columns, "time"); i >= 0 {
			if _, err := w.parseCell(row.Cells[i], timestampType, w.stepStart); err != nil {
				return nil, nil, at(row.Place, fmt.Errorf(`column "time": %w`, err))
			}
		}
		i := slices.IndexFunc(surplus, func(n engine.Notification) bool { return w.matches(n, table.Columns, row.Cells) })
		if i < 0 {
			missing = append(missing, row)
		} else {
			surplus = slices.Delete(surplus, i, i+1)
		}
	}
	return missing, surplus, nil
}
