package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// A Warning is something about a read that deserves a second look.
type Warning struct {
	Kind    string `json:"kind"` // "never-evicted", "unshown-rows", "secret-field" or "secret-key"
	Message string `json:"message"`
}

func (r *Read) warnIfNeverEvicted() {
	if r.EvictedBy != nil || r.Of != "" {
		return
	}
	message := "no write evicts this, so it can be " + r.TTL + " out of date"
	if r.TTL == "forever" {
		message = "no write evicts this, and it never expires"
	}
	r.Warnings = append(r.Warnings, Warning{"never-evicted", message})
}

func (r *Read) warnOfSecrets(entry *model.Read) {
	for _, part := range entry.Key {
		for _, field := range append(part.Shape.FieldPaths(), shape.FieldPath{Path: part.Source}) {
			if !entry.Secret && looksSecret(field) {
				message := field.Path + " looks like a secret and is readable in the key; add the secret option"
				r.Warnings = append(r.Warnings, Warning{"secret-key", message})
			}
		}
	}
	for _, result := range entry.Results {
		for _, field := range result.FieldPaths() {
			if looksSecret(field) {
				message := field.Path + " looks like a secret and is stored in Redis"
				r.Warnings = append(r.Warnings, Warning{"secret-field", message})
			}
		}
	}
}

var (
	wordStart = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	// The word must end the name, but for a few suffixes: PasswordHash is a
	// secret and PasswordChangedAt is not.
	secretName = regexp.MustCompile(`(^|_)(password|passwd|pwd|passphrase|secret|token|` +
		`credential|ssn|cvv|otp|totp|salt|pin|` +
		`(api|private|secret|access|signing|encryption)_?key|card_number|recovery_code)s?` +
		`(_(hash|digest|salt|enc|encrypted|plaintext))?$`)
	describingName = regexp.MustCompile(`(^|_)(id|name|kind|type|scope|description|version|at|by|` +
		`created|updated|expires|expiry|valid)s?$`)
	pagingToken = regexp.MustCompile(`(page|continuation|next)_token$`)
)

// looksSecret judges each field on a path such as User.Login.Password.String,
// or a lone name. It judges the types on the way too, as in Secret.Value, but
// not for fields that only describe a secret, such as Secret.CreatedAt.
func looksSecret(field shape.FieldPath) bool {
	names := strings.Split(field.Path, ".")
	if slices.ContainsFunc(names[min(1, len(names)-1):], isSecretName) {
		return true
	}
	return slices.ContainsFunc(field.Types, isSecretName) && !describingName.MatchString(snakeCase(names[len(names)-1]))
}

func isSecretName(name string) bool {
	name = snakeCase(name)
	return secretName.MatchString(name) && !pagingToken.MatchString(name)
}

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(strings.Trim(name, "[]()*"), "$1${3}_$2$4"))
}
