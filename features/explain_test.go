package features_test

import "testing"

func TestFailuresExplainThemselves(t *testing.T) {
	const expectAnn = "* these notifications are sent:\n| to |\n| ann |\n"
	mustAllFail(t, map[string]failure{
		"stopped by a step": {submit("rise") + "* \"orders\" receives:\n| at | user | amount |\n| 09:00 | ann | 6.01 |\n| 09:01 | bob | 1 |\n| 09:03 | ann | 16.01 |\n" + expectAnn, `
a.feature:9: these notifications are sent
  missing: to ann
  ann at 09:00:00 (line 6), trigger rise:
    previous   before = nil
    filter     amount > before + 10 is false: 6.01 > nil
  ann at 09:03:00 (line 8), trigger rise:
    previous   before = 6.01
    filter     amount > before + 10 is false: 16.01 > 16.01
  again: weir test a.feature:2
`},
		"surplus":         {submit("thanks") + order + "* these notifications are sent:\n| to |", "surplus: to ann, trigger thanks, time 00:00:00\n  ann at 00:00:00 (line 6), trigger thanks:\n    notify"},
		"late":            {submit("thanks") + late + "* these notifications are sent:\n| to |\n| ann |\n| bob |", "bob at 00:01:00 (line 7) is late"},
		"waits":           {submit("unpaid") + order + expectAnn, "until the watermark of orders and payments is past 00:10:00"},
		"no such event":   {submit("thanks") + expectAnn, `no event of this scenario mentions "ann"`},
		"unread source":   {submit("thanks") + payment + expectAnn, `is in "payments", which starts no submitted trigger`},
		"submitted after": {order + submit("thanks") + expectAnn, "sees only what arrives after it is submitted"},
		"policy":          {submit("offer") + payment + payment + "* 2 notifications are sent", "policy limit"},
		"channel down":    {submit("text") + "* the channel \"sms\" goes down\n" + payment + "* 1 notification is delivered", "delivery   waits: the channel is down"},
		"no webhook":      {submit("thanks") + order + "* 1 notification is delivered", "delivery   never: the channel has no webhook"},
		"lost":            {submit("thanks") + "* \"orders\" loses the next event\n" + order + expectAnn, "was lost on its way"},
	})
}
