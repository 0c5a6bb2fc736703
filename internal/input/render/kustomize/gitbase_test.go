package kustomize

import (
	"testing"
)

func TestParseGitBase(t *testing.T) {
	for entry, want := range map[string]string{
		"github.com/a/b/c/d?ref=v1":                   "https://github.com/a/b v1 c/d",
		"git::https://GitHub.com/a/b.git?version=v2":  "https://github.com/a/b.git v2 ",
		"ssh://git@github.com/a/b//c":                 "git@github.com:a/b  c",
		"git@host:a/b/c":                              "git@host:a/b  c",
		"ssh://git@host:22/a/b/c.git//d?timeout=9":    "ssh://git@host:22/a/b/c.git  d",
		"https://host/org/project/_git/repo/c?ref=v1": "https://host/org/project/_git/repo v1 c",
	} {
		if base, ok := parseGitBase(entry); !ok || !looksRemote(entry) || base.repository+" "+base.revision+" "+base.path != want {
			t.Errorf("%s: got %+v", entry, base)
		}
	}
}
