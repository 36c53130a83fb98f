package helm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"

	"gitops-build/internal/render/generated"
)

// sprigFunctions are the functions that Helm takes from sprig.
var sprigFunctions = sprig.GenericFuncMap()

// volatileFunctions lists the functions whose answer is left to chance or the clock.
var volatileFunctions = []string{
	"now", "randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// callID names a call within one version of a release. It is never stored.
type callID struct {
	template, function string
	// ordinal counts the template's earlier calls of the function.
	ordinal int
}

// call is one call of a volatile function.
type call struct {
	callID
	arguments []reflect.Value
}

// digest is equal for calls with equal arguments.
func (c call) digest() string {
	hash := sha256.New()
	for _, argument := range c.arguments {
		_ = json.NewEncoder(hash).Encode(argument.Interface()) // The function itself refuses what is no string, number or list of them.
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// hasFewAnswers reports whether two answers of the function may well give the same output.
func (c callID) hasFewAnswers() bool { return c.function == "randInt" || c.function == "shuffle" }

// isRandom reports whether a function's answer is left to chance alone, unlike a hash, a key or a time.
func isRandom(function string) bool {
	return strings.HasPrefix(function, "rand") || function == "uuidv4" || function == "shuffle"
}

// isShort reports whether a template is likely to make one character or one choice of the answer.
func (c call) isShort() bool {
	const shortLength = 4
	isText := strings.HasPrefix(c.function, "rand") && c.function != "randInt"
	return c.hasFewAnswers() || c.function == "randNumeric" || isText && c.arguments[0].Int() <= shortLength
}

// isServedBy reports whether a value that was recorded for other arguments still answers the call. A password does,
// whatever its length. A certificate or a hash must follow its arguments.
func (c call) isServedBy(recorded generated.Value) bool {
	switch c.function {
	case "randInt":
		number, err := strconv.ParseInt(recorded.Text, 10, 64)
		return recorded.IsSecret() || err == nil && c.arguments[0].Int() <= number && number < c.arguments[1].Int()
	case "shuffle":
		return recorded.IsSecret()
	}
	return recorded.IsRandomText() || c.function == "genPrivateKey"
}

// fresh returns what Helm would.
func (c call) fresh() (generated.Answer, error) { return invoke(c.function, c.arguments...) }

// clockShift changes a time's year, month, day, weekday, hour, minute, second and fraction.
const clockShift = 9601*time.Hour + time.Minute + 1_111_111_111*time.Nanosecond

// unlike returns an answer that differs from another, for a render that only shows where
// the answer lands. It is never output, so it spends no time on an RSA key or on bcrypt.
func (c call) unlike(other generated.Answer) (generated.Answer, error) {
	switch c.function {
	case "now":
		if before, err := time.Parse(time.RFC3339Nano, other.Text); err == nil {
			return answerOf(reflect.ValueOf(before.Add(clockShift))), nil
		}
	case "randInt":
		if lowest := strconv.FormatInt(c.arguments[0].Int(), 10); other.Text != lowest {
			return generated.Answer{Text: lowest}, nil
		}
		return generated.Answer{Text: strconv.FormatInt(c.arguments[1].Int()-1, 10)}, nil
	case "bcrypt", "htpasswd":
		hash, err := invoke("randAlphaNum", reflect.ValueOf(53))
		if hash.Text = "$2a$10$" + hash.Text; c.function == "htpasswd" {
			hash.Text = c.arguments[0].String() + ":" + hash.Text
		}
		return hash, err
	case "genPrivateKey":
		return quickKey()
	case "genCA", "genSelfSignedCert", "genSignedCert":
		key, err := quickKey()
		if err != nil {
			return key, err
		}
		return invoke(c.function+"WithKey", append(c.arguments[:len(c.arguments):len(c.arguments)], reflect.ValueOf(key.Text))...)
	}
	// Even the first character differs, since a template may keep no more. Some calls have only one answer.
	const attempts = 64
	for attempt := 1; ; attempt++ {
		answer, err := c.fresh()
		if err != nil || attempt == attempts || answer.Certificate != "" || answer.Text == "" || !strings.HasPrefix(other.Text, answer.Text[:1]) {
			return answer, err
		}
	}
}

func quickKey() (generated.Answer, error) { return invoke("genPrivateKey", reflect.ValueOf("ecdsa")) }

func invoke(function string, arguments ...reflect.Value) (generated.Answer, error) {
	results := reflect.ValueOf(sprigFunctions[function]).Call(arguments)
	if len(results) > 1 && !results[1].IsNil() {
		return generated.Answer{}, results[1].Interface().(error)
	}
	return answerOf(results[0]), nil
}

// answerOf turns a function's result into text. Sprig's certificate type is private, and has the fields Cert and Key.
func answerOf(result reflect.Value) generated.Answer {
	switch value := result.Interface().(type) {
	case string, int:
		return generated.Answer{Text: fmt.Sprint(value)}
	case time.Time:
		return generated.Answer{Text: value.Format(time.RFC3339Nano)}
	}
	return generated.Answer{Text: result.FieldByName("Key").String(), Certificate: result.FieldByName("Cert").String()}
}

// resultOf is the reverse of answerOf. Its errors do not quote the answer, which may be secret.
func resultOf(answer generated.Answer, resultType reflect.Type) (reflect.Value, error) {
	result := reflect.New(resultType)
	var err error
	switch pointer := result.Interface().(type) {
	case *string:
		*pointer = answer.Text
	case *int:
		*pointer, err = strconv.Atoi(answer.Text)
	case *time.Time:
		*pointer, err = time.Parse(time.RFC3339Nano, answer.Text)
	default:
		result.Elem().FieldByName("Key").SetString(answer.Text)
		result.Elem().FieldByName("Cert").SetString(answer.Certificate)
	}
	if err != nil {
		return result, fmt.Errorf("its recorded value is no %s; renew it with gitops-build generate --rotate", resultType)
	}
	return result.Elem(), nil
}
