package pipeline

import (
	"strings"
)

const accessLogName = "aws-s3-access-log"

// accessLog returns the fields of Amazon S3's server access log, and the pattern that finds them in a line.
func accessLog() (declared []string, pattern string) {
	const word, digits, quoted = `(\S+)`, `(\d+|-)`, `(?:"(.*?)"|-)`
	const address = `(?:"([^ ]*|[^"]*)"|-)` // which cannot swallow the next field, if a line has one more
	columns := [][2]string{
		{"bucketOwner", word}, {"bucket", word}, {"time|Instant|dd/MMM/yyyy:HH:mm:ss Z", `\[([^\] ]+ \+\d{4})\]`},
		{"remoteIP", `(\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3})`}, {"requester|string|-", word}, {"requestID", word}, {"operation", word},
		{"key|string|-", word}, {"requestURI", `(?:"(\S+ \S+ \S+)"|-)`}, {"httpStatus|Integer|-", digits}, {"errorCode|string|-", word},
		{"bytesSent|Long|-", digits}, {"objectSize|Long|-", digits}, {"totalTime|Long|-", digits}, {"turnAroundTime|Long|-", digits},
		{"referrer|string|-", address}, {"userAgent", quoted}, {"versionID|string|-", word}, {"hostId|string|-", word},
		{"signatureVersion|string|-", word}, {"cipherSuite|string|-", word}, {"authenticationType|string|-", word},
		{"hostHeader|string|-", word}, {"tlsVersion|string|-", word}, {"accessPointArn|string|-", word}, {"aclRequired|string|-", word},
	}
	var groups []string
	for _, c := range columns {
		declared, groups = append(declared, c[0]), append(groups, c[1])
	}
	always := len(groups) - 2 // older lines lack the last two
	return declared, "^" + strings.Join(groups[:always], " ") + "(?: " + strings.Join(groups[always:], " ") + ")?$"
}

// layNamedSchema replaces a schema's name, if it is a known one, by what that stands for.
func layNamedSchema(schema *node, t *templates) error {
	name := schema.get("name")
	if name == nil {
		return nil
	}
	if err := t.expand(name); err != nil || name.text != accessLogName {
		return err
	}
	declared, pattern := accessLog()
	fields := listNode(declared, name.at)
	fields.items = append(schema.get("declared").each(), fields.items...)
	schema.set("declared", fields)
	schema.set("format", &node{kind: text, text: "regex", at: name.at})
	schema.set("pattern", &node{kind: text, text: pattern, at: name.at})
	schema.remove("name")
	return nil
}
