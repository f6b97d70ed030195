package explain

import (
	"regexp"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
)

// A Warning is something about a read that deserves a second look.
type Warning struct {
	Kind    string `json:"kind"` // "never-evicted", "secret-field" or "secret-key"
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
		for _, path := range append(part.Shape.FieldPaths(), part.Source) {
			if !entry.Secret && looksSecret(path) {
				r.Warnings = append(r.Warnings, Warning{"secret-key", path + " looks like a secret and is readable " +
					"in the key; add the secret option"})
			}
		}
	}
	for _, result := range entry.Results {
		for _, path := range result.FieldPaths() {
			if looksSecret(path) {
				r.Warnings = append(r.Warnings,
					Warning{"secret-field", path + " looks like a secret and is stored in Redis"})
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
	pagingToken = regexp.MustCompile(`(page|continuation|next)_token$`)
)

// looksSecret judges each field on a path such as User.Login.Password.String,
// or a lone name.
func looksSecret(path string) bool {
	names := strings.Split(path, ".")
	for _, name := range names[min(1, len(names)-1):] {
		name = strings.ToLower(wordStart.ReplaceAllString(strings.Trim(name, "[]()*"), "$1${3}_$2$4"))
		if secretName.MatchString(name) && !pagingToken.MatchString(name) {
			return true
		}
	}
	return false
}
