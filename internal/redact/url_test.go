package redact

import "testing"

func TestURLsLoseTheirCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://shop:pw@db:5432/shop":               "postgres://(secret)@db:5432/shop",
		"redis://:pw@cache":                             "redis://(secret)@cache",
		"https://token@host/a":                          "https://(secret)@host/a",
		"https://token:x-oauth-basic@host/a@v1":         "https://(secret)@host/a@v1",
		"oci://me:ps/s#?'@host/a":                       "oci://(secret)@host/a",
		"amqp://me:p@ss@host":                           "amqp://(secret)@host",
		"ssh://me:pw@host/a":                            "ssh://(secret)@host/a",
		"https://me@example.com:pw@host/a":              "https://(secret)@host/a",
		`url: "https://me:p\"w@host"`:                   `url: "https://(secret)@host"`,
		"--to=http://a:80,http://me:pw@b --v=2":         "--to=http://a:80,http://(secret)@b --v=2",
		"repoURL: me:pw@registry.example.com/charts":    "repoURL: (secret)@registry.example.com/charts",
		"dsn=me:pw@tcp(db:3306)/shop":                   "dsn=(secret)@tcp(db:3306)/shop",
		"https://host/a?ref=v1&private_token=x&b=c":     "https://host/a?ref=v1&private_token=(secret)&b=c",
		"https://host/a?X-Amz-Signature=x%2F: refused":  "https://host/a?X-Amz-Signature=(secret): refused",
		`{"u":"https://host?a=b\u0026sig=x","c":"d"}`:   `{"u":"https://host?a=b\u0026sig=(secret)","c":"d"}`,
		"jdbc:sqlserver://db:1433;user=me;password=x;a": "jdbc:sqlserver://db:1433;user=me;password=(secret);a",
		"https://a?next=https://b&token=x":              "https://a?next=https://b&token=(secret)",
	} {
		if got := URLs(text); got != want || URLs(got) != got {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestURLsWithNoCredentialsStay(t *testing.T) {
	for _, text := range []string{
		"git@host:a/b.git", "ssh://git@host:22/a", "git+ssh://deploy@host/a", "https://host:8080/a@b", "https://host/@scope/a", "https://host?mail=a@b",
		"oci://host/a:1@sha256:ab", "docker://nginx:1@sha256:ab", "image: nginx:1@sha256:ab", "user:alice@example.com", "http://[::1]:80/a@b",
		`{"a":"http://host:80","b":"me@host"}`, "postgres://shop:$(PASSWORD)@db?token=${TOKEN}", "https://host?design=a&token=(secret, changed)",
	} {
		if got := URLs(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestAnAddressHasNoCredentialsAndNoQuery(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p@ss@example.com/a?token=x":     "https://example.com/a",
		"https://me:pa/ss@example.com/a":            "https://example.com/a",
		"failed: 'https://token@example.com/a' now": "failed: 'https://example.com/a' now",
		"me:pass@example.com":                       "example.com",
		"me:pass@example.com/charts":                "example.com/charts",
		"git@example.com:a/b":                       "git@example.com:a/b",
		"https://example.com:8080/a@b":              "https://example.com:8080/a@b",
	} {
		if got := Address(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestALineKeepsOnlyTheRevisionOfAQuery(t *testing.T) {
	const want = "'https://(secret)@host/a?ref=v1&t=(secret)': no"
	if got := Line("'https://u:hunter/2@host/a?ref=v1&t=hunter2':\n no"); got != want {
		t.Errorf("got %s", got)
	}
}
