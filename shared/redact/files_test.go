package redact

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestOnlySecretValuesOfFileAreRedacted(t *testing.T) {
	const file = `# Settings for development
DEBUG=true
PORT=5432
NODE_ENV=development
HOST=127.0.0.1
API_URL=http://localhost:3000/api
EMPTY_SETTING=
export API_TOKEN="quoted \"value\" one" # a comment
SIGNING=unnamed-value-2 # another
DB_PASSWORD=swordfish
DB_PASS=tiny1
DATABASE_URL='postgres://app:in-the-url-3@db/app'
# OLD_KEY=commented-out-4
  client_secret: from-yaml-5
{"user": "app", "private_key": "first-line-6\nsecond-line-7"}
machine example.com login app password from-netrc-8
bWFkZSB1cCBrZXkgbGluZQ==
AWS_REGION=eu-central-1
TZ=America/New_York
DB_NAME=shop_test
MAIL_DRIVER=smtp://app:in-a-driver-9@mail
TABBED=before-a-tab-10	# a comment
HASHED=before-a-hash-11#note
export const apiKey = "from-code-12";
define( 'DB_PASSWORD', 'from-php-13' );
<server><password>from-xml-14</password></server>
` + "TICKED=`in-backticks-15`\n"
	hidden := []string{
		`quoted "value" one`, "unnamed-value-2", "swordfish", "DB_PASS=tiny1", "in-the-url-3", "commented-out-4", "from-yaml-5",
		"first-line-6", "second-line-7", "from-netrc-8", "bWFkZSB1cCBrZXkgbGluZQ==",
		"in-a-driver-9", "before-a-tab-10", "before-a-hash-11", "from-code-12", "from-php-13", "from-xml-14", "in-backticks-15",
	}
	const nonSecretText = "true 5432 development 127.0.0.1 http://localhost:3000/api EMPTY_SETTING= API_TOKEN a comment eu-central-1 America/New_York shop_test"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), utf16} {
		var secrets []string
		for _, value := range ExtractFileSecrets([]byte(saved)) {
			secrets = append(secrets, value.Text)
		}
		r := New(secrets...).WithSecrets(ListJSONEncodings(secrets)...)
		for _, secret := range append(hidden, `quoted \"value\" one`) {
			if actual := r.String(secret); actual != Placeholder {
				t.Errorf("%s is redacted as %s", secret, actual)
			}
		}
		if actual := r.String(nonSecretText); actual != nonSecretText {
			t.Errorf("non-secret text was redacted as %s", actual)
		}
	}
}
