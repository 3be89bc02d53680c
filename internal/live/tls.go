package live

// This file reads a URL's TLS options. Every client library spells them its own way, and people
// paste the URL that their service uses, so the usual spellings work for all three servers.

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
)

// tlsMode is one of PostgreSQL's sslmode values, or empty if the URL does not say.
type tlsMode string

const (
	tlsDisable    tlsMode = "disable"
	tlsAllow      tlsMode = "allow"
	tlsPrefer     tlsMode = "prefer"
	tlsRequire    tlsMode = "require" // encrypted, whatever the certificate
	tlsVerifyCA   tlsMode = "verify-ca"
	tlsVerifyFull tlsMode = "verify-full" // the host's name too
)

// Both maps have plain spellings as keys.
var (
	tlsModes = map[string]tlsMode{
		"disable": tlsDisable, "disabled": tlsDisable, "allow": tlsAllow, "prefer": tlsPrefer, "preferred": tlsPrefer,
		"require": tlsRequire, "required": tlsRequire, "skipverify": tlsRequire, "noverify": tlsRequire, "trust": tlsRequire,
		"verifyca": tlsVerifyCA, "verifyfull": tlsVerifyFull, "verifyidentity": tlsVerifyFull,
	}
	booleans = map[string]bool{"true": true, "1": true, "yes": true, "on": true, "false": false, "0": false, "no": false, "off": false}
)

// plain makes ssl-mode, ssl_mode and sslMode one word.
func plain(word string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(word))
}

// tlsOptions is what a URL says about TLS.
type tlsOptions struct {
	mode          tlsMode
	ca, cert, key string // files

	on, verify, skipVerify bool // switches, which takeTLS folds into mode
}

// takeTLS removes the TLS options from a URL's. An option such as tls=true, which names no mode, means the mode on.
func takeTLS(options url.Values, schemeAsks bool, on tlsMode) (tlsOptions, error) {
	t := tlsOptions{on: schemeAsks}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		for _, value := range options[name] {
			switch known, err := t.read(plain(name), value); {
			case err != nil:
				return t, fmt.Errorf("the option %s %w", name, err)
			case known:
				options.Del(name)
			}
		}
	}
	t.on = t.on || t.verify && t.mode != tlsDisable
	switch {
	case t.on && t.optional(), t.verify && t.skipVerify, t.skipVerify && (t.mode == tlsVerifyCA || t.mode == tlsVerifyFull):
		return t, errors.New("the URL's TLS options contradict each other; keep only sslmode")
	case (t.cert == "") != (t.key == ""):
		return t, errors.New("a client certificate needs both sslcert and sslkey")
	case t.mode == "" && t.skipVerify:
		t.mode = tlsRequire
	case t.verify && (t.mode == "" || t.mode == tlsRequire), t.mode == "" && t.ca+t.cert != "":
		t.mode = tlsVerifyFull
	case t.mode == "" && t.on:
		t.mode = on
	}
	return t, nil
}

// optional reports whether the mode lets a connection go without TLS.
func (t *tlsOptions) optional() bool {
	return t.mode == tlsDisable || t.mode == tlsAllow || t.mode == tlsPrefer
}

// read takes in one option, and reports whether it is about TLS.
func (t *tlsOptions) read(name, value string) (known bool, err error) {
	yes, isBoolean := booleans[plain(value)]
	switch name {
	case "sslmode", "tlsmode", "ssl", "tls", "usessl":
		return true, t.readMode(value)
	case "requiressl":
		t.on = t.on || yes
	case "verifyservercertificate", "sslverifyservercert":
		t.verify, t.skipVerify = t.verify || yes, t.skipVerify || !yes
	case "skipverify", "trustservercertificate":
		t.skipVerify = t.skipVerify || yes
	case "sslcertreqs":
		none := strings.HasSuffix(plain(value), "none")
		t.verify, t.skipVerify, isBoolean = t.verify || !none, t.skipVerify || none, true
	case "sslrootcert", "sslca", "sslcacerts", "cacert":
		return true, setFile(&t.ca, value)
	case "sslcert", "sslcertfile":
		return true, setFile(&t.cert, value)
	case "sslkey", "sslkeyfile":
		return true, setFile(&t.key, value)
	default:
		return false, nil
	}
	if !isBoolean {
		return true, errors.New("must be true or false")
	}
	return true, nil
}

func setFile(file *string, value string) error {
	if value == "" || *file != "" && *file != value {
		return errors.New("must name one file")
	}
	*file = value
	return nil
}

func (t *tlsOptions) readMode(value string) error {
	mode := tlsModes[plain(value)]
	switch yes, isBoolean := booleans[plain(value)]; {
	case yes:
		t.on = true
		return nil
	case isBoolean:
		mode = tlsDisable
	case mode == "":
		return errors.New("must be true, false, disable, prefer, require, verify-ca or verify-full")
	}
	if t.mode != "" && t.mode != mode {
		return errors.New("contradicts another TLS option; keep only sslmode")
	}
	t.mode = mode
	return nil
}

// config returns the TLS for a host, or nil for none. As in libpq, a CA that is given is always checked.
func (t *tlsOptions) config(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if t.mode == "" || t.mode == tlsDisable {
		return nil, nil
	}
	if t.ca != "" && t.ca != "system" {
		text, err := os.ReadFile(t.ca)
		if err != nil {
			return nil, fmt.Errorf("reading the CA's certificate: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM format", t.ca)
		}
	}
	if t.cert != "" {
		pair, err := tls.LoadX509KeyPair(t.cert, t.key)
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	// Go checks the issuer and the name together or not at all.
	config.InsecureSkipVerify = t.mode != tlsVerifyFull && t.ca != "system"
	if config.InsecureSkipVerify && (t.mode == tlsVerifyCA || t.ca != "") {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyIssuer(state.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

func verifyIssuer(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// cannotConnect adds the fix to an error about a certificate.
func cannotConnect(err error) error {
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("cannot connect: %w; add sslrootcert=FILE to the URL, with your CA's certificate", err)
	}
	if _, otherName := errors.AsType[x509.HostnameError](err); otherName {
		return fmt.Errorf("cannot connect: %w; use the name in the certificate, or sslmode=verify-ca", err)
	}
	return fmt.Errorf("cannot connect: %w", err)
}
