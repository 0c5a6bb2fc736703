package testenv

import (
	"errors"
	"os"
	"strconv"
)

// RedirectGit makes every git below this process fetch from another URL in place of one, whatever Git config file a test sets.
func RedirectGit(from, to string) error {
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	return errors.Join(
		os.Setenv("GIT_CONFIG_KEY_"+strconv.Itoa(count), "url."+to+".insteadOf"),
		os.Setenv("GIT_CONFIG_VALUE_"+strconv.Itoa(count), from),
		os.Setenv("GIT_CONFIG_COUNT", strconv.Itoa(count+1)),
	)
}

// NoRepository is a Git URL that fails at once, with no connection.
const NoRepository = "file:///no/such/repository"
