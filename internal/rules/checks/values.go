package checks

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// The functions of this file are for [Condition.Valid].

// IsDuration takes a Go duration.
func IsDuration(text string) string {
	if _, err := time.ParseDuration(text); err != nil {
		return fmt.Sprintf("%q is not a duration in h, m and s", text)
	}
	return ""
}

// IsRegexp takes a regular expression of Go, which is RE2.
func IsRegexp(text string) string {
	if _, err := regexp.Compile(text); err != nil {
		return fmt.Sprintf("this is no RE2 expression (%.120s)", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return ""
}

// IsCIDR takes a CIDR or a single address.
func IsCIDR(text string) string {
	_, prefixErr := netip.ParsePrefix(text)
	if _, err := netip.ParseAddr(text); err != nil && prefixErr != nil {
		return fmt.Sprintf("%q is no CIDR or address", text)
	}
	return ""
}

// IsAmong takes some words, in any case.
func IsAmong(words string) func(string) string {
	return func(text string) string {
		valid := strings.Fields(words)
		if slices.ContainsFunc(valid, func(word string) bool { return strings.EqualFold(word, text) }) {
			return ""
		}
		return fmt.Sprintf("%q is none of %s", text, strings.Join(valid, ", "))
	}
}

// CronFields are the five usual ones.
const CronFields = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow

// IsCron takes a schedule with these fields. It does not look up a time zone, since that depends on the local database.
func IsCron(fields cron.ParseOption) func(string) string {
	return func(text string) string {
		if strings.HasPrefix(text, "TZ=") || strings.HasPrefix(text, "CRON_TZ=") {
			_, text, _ = strings.Cut(text, " ")
		}
		err := errors.New("it has a time zone in the wrong place")
		if !strings.Contains(text, "TZ=") {
			_, err = cron.NewParser(fields).Parse(strings.TrimSpace(text))
		}
		if err != nil {
			return fmt.Sprintf("the schedule does not parse (%.120s)", err)
		}
		return ""
	}
}
