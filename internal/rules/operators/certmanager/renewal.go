package certmanager

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

// checkRenewal only warns, since releases before 1.21 have no such field.
func checkRenewal(webhook checks.Webhook, renewal manifest.Field) {
	switch policy, windows := renewal.Get("policy"), renewal.Get("windows"); {
	case renewal.Map() == nil:
	case policy.IsBlankText():
		webhook.NowRefuses(policy, "renewal has no policy")
	case policy.Text() == "Disabled" && windows.Len() > 0:
		webhook.NowRefuses(windows, "there are windows with the policy Disabled")
	}
	for _, window := range renewal.Select("windows[]") {
		zone, schedule := window.Get("timezone"), window.Get("cron")
		if _, err := time.LoadLocation(zone.Text()); err != nil {
			webhook.NowRefuses(zone, "%q is not a time zone", zone.Text())
		}
		// The parser panics on a zone with no schedule after it.
		if schedule.Text() == "" || strings.Contains(schedule.Text(), "TZ=") {
			continue
		}
		if _, err := cron.ParseStandard(schedule.Text()); err != nil {
			webhook.NowRefuses(schedule, "the schedule does not parse (%.120s)", err)
		}
	}
}
