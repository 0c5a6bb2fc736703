package standin

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"slices"
	"text/template"
	"time"
)

// certificate has the fields of sprig's own type. That is private, so all functions that take or give one are replaced together.
type certificate struct{ Cert, Key string }

// subject is what a chart asks of a certificate.
type subject struct {
	name         string
	ips, domains []any
	days         int
	isCA         bool
	// key and signer are the chart's own, where it gives them.
	key    *string
	signer *certificate
}

func (s *Set) addCertificates(functions template.FuncMap) {
	functions["genPrivateKey"] = func(kind string) string {
		if !slices.Contains([]string{"", "rsa", "dsa", "ecdsa", "ed25519"}, kind) {
			return "Unknown type " + kind
		}
		// The kind goes into the seed, so that a change of it shows.
		seed := sha256.Sum256(append(s.bytes("genPrivateKey", ed25519.SeedSize), kind...))
		return keyText(ed25519.NewKeyFromSeed(seed[:]))
	}
	functions["buildCustomCert"] = buildCustomCert
	functions["genCA"] = func(name string, days int) (certificate, error) {
		return s.issue("genCA", subject{name: name, days: days, isCA: true})
	}
	functions["genCAWithKey"] = func(name string, days int, key string) (certificate, error) {
		return s.issue("genCAWithKey", subject{name: name, days: days, isCA: true, key: &key})
	}
	functions["genSelfSignedCert"] = func(name string, ips, domains []any, days int) (certificate, error) {
		return s.issue("genSelfSignedCert", subject{name: name, ips: ips, domains: domains, days: days})
	}
	functions["genSelfSignedCertWithKey"] = func(name string, ips, domains []any, days int, key string) (certificate, error) {
		return s.issue("genSelfSignedCertWithKey", subject{name: name, ips: ips, domains: domains, days: days, key: &key})
	}
	functions["genSignedCert"] = func(name string, ips, domains []any, days int, ca certificate) (certificate, error) {
		return s.issue("genSignedCert", subject{name: name, ips: ips, domains: domains, days: days, signer: &ca})
	}
	functions["genSignedCertWithKey"] = func(name string, ips, domains []any, days int, ca certificate, key string) (certificate, error) {
		return s.issue("genSignedCertWithKey", subject{name: name, ips: ips, domains: domains, days: days, signer: &ca, key: &key})
	}
}

// keyText is always that of an Ed25519 key, which costs a thousandth of an RSA key and signs without a random number.
func keyText(key ed25519.PrivateKey) string {
	encoded, _ := x509.MarshalPKCS8PrivateKey(key) // It knows the type.
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// issue makes a certificate that signs itself. A signer only gives it the issuer's name.
func (s *Set) issue(function string, of subject) (certificate, error) {
	key := ed25519.NewKeyFromSeed(s.bytes(function, ed25519.SeedSize))
	wanted, err := of.template()
	if err != nil {
		return certificate{}, err
	}
	issuer := *wanted
	if of.signer != nil {
		ca, err := parseCertificate(of.signer.Cert)
		if err != nil {
			return certificate{}, err
		}
		issuer.Subject = ca.Subject
	}
	signed, err := x509.CreateCertificate(nil, wanted, &issuer, key.Public(), key)
	issued := certificate{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), Key: keyText(key)}
	if of.key != nil {
		issued.Key = *of.key
	}
	return issued, errors.Join(err, checkKey(issued.Key))
}

func (of subject) template() (*x509.Certificate, error) {
	start := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	wanted := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: of.name},
		NotBefore: start, NotAfter: start.Add(time.Duration(of.days) * 24 * time.Hour),
		IsCA: of.isCA, BasicConstraintsValid: true,
	}
	for _, ip := range of.ips {
		text, _ := ip.(string)
		parsed := net.ParseIP(text)
		if parsed == nil {
			return nil, fmt.Errorf("error parsing ip: %v", ip)
		}
		wanted.IPAddresses = append(wanted.IPAddresses, parsed)
	}
	for _, domain := range of.domains {
		text, isText := domain.(string)
		if !isText {
			return nil, fmt.Errorf("error processing alternate dns name: %v is not a string", domain)
		}
		wanted.DNSNames = append(wanted.DNSNames, text)
	}
	return wanted, nil
}

// buildCustomCert draws nothing.
func buildCustomCert(encodedCert, encodedKey string) (certificate, error) {
	cert, certErr := base64.StdEncoding.DecodeString(encodedCert)
	key, keyErr := base64.StdEncoding.DecodeString(encodedKey)
	_, parseErr := parseCertificate(string(cert))
	return certificate{string(cert), string(key)}, errors.Join(certErr, keyErr, parseErr, checkKey(string(key)))
}

func parseCertificate(text string) (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("unable to decode certificate")
	}
	return x509.ParseCertificate(block.Bytes)
}

func checkKey(text string) error {
	if block, _ := pem.Decode([]byte(text)); block == nil {
		return errors.New("no PEM data in input")
	}
	return nil
}
