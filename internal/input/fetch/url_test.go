package fetch

import "testing"

func TestSpellingsOfOneRepository(t *testing.T) {
	const plain = "https://git.example.com/shop/deploy"
	for _, c := range []struct {
		url          string
		ours, argoCD bool
	}{
		{" https://Git.Example.com/Shop/Deploy.git ", true, true},
		{plain + "/", true, false},
		{plain + ".git/", true, false},
		{"http://me:pass@git.example.com:8080/shop/deploy", true, false},
		{"git@git.example.com:shop/deploy.git", true, false},
		{"git@git.example.com/shop/deploy", true, false},
		{"ssh://git@git.example.com:22/shop/deploy", true, false},
		{"ssh://git@git.example.com:shop/deploy", true, false},
		{plain + "2", false, false},
		{"oci://git.example.com/shop/deploy", false, false},
		{"https://git.example.com@other.example.com/shop/deploy", false, false},
	} {
		ours := repositoryKey(plain) == repositoryKey(c.url)
		argoCD := ArgoCDRepositoryKey(plain) == ArgoCDRepositoryKey(c.url)
		if ours != c.ours || argoCD != c.argoCD {
			t.Errorf("%s: same for us %v and for Argo CD %v, want %v and %v", c.url, ours, argoCD, c.ours, c.argoCD)
		}
	}
	if ArgoCDRepositoryKey("git@git.example.com:shop/deploy.git") != ArgoCDRepositoryKey("ssh://git@git.example.com/shop/deploy") {
		t.Error("Argo CD takes both ssh spellings for one")
	}
}

func TestOnlyNetworkURLsAreFetched(t *testing.T) {
	for _, url := range []string{"", "/srv/repo", "../repo", "repo", "file:///srv/repo", "ext::true", "fd::1", "--version", "ssh://-v/a", "git@host:-v", `C:\repo`, "https://a/b\nc"} {
		_, err := untrustedOrigin(url)
		wantError[*RefusedError](t, err, "is not an https")
	}
	if got, _ := untrustedOrigin("git@example.com/a/b"); got.url != "git@example.com:a/b" {
		t.Errorf("got %q", got.url)
	}
}

func TestRelativeSubmoduleURL(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/a/b.git", "../c.git", "https://example.com/a/c.git"},
		{"git@example.com:a/b", "../../c/d", "git@example.com:c/d"},
		{"https://example.com/a", "../../other.example.com/c", "https://example.com/../other.example.com/c"},
	} {
		if got := relativeTo(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s = %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
