package calendar

import (
	"slices"
	"strings"
)

// shortZones are the names that Java takes besides those of the zone database, as in -Duser.timezone=PST.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
	"CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "EST": "-05:00", "HST": "-10:00", //nolint:misspell // a zone's name
	"IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "MST": "-07:00",
	"NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

// linkedZones lists, for a zone, those that the zone database makes links to it, since they have agreed with it since 1970.
// Java follows the links. Go, like most systems, is built with the earlier history of each.
var linkedZones = map[string]string{
	"Africa/Abidjan": `Africa/Accra Africa/Bamako Africa/Banjul Africa/Conakry Africa/Dakar Africa/Freetown Africa/Lome
		Africa/Nouakchott Africa/Ouagadougou Atlantic/Reykjavik Atlantic/St_Helena`,
	"Africa/Johannesburg": "Africa/Maseru Africa/Mbabane",
	"Africa/Lagos": `Africa/Bangui Africa/Brazzaville Africa/Douala Africa/Kinshasa Africa/Libreville Africa/Luanda
		Africa/Malabo Africa/Niamey Africa/Porto-Novo`,
	"Africa/Maputo": `Africa/Blantyre Africa/Bujumbura Africa/Gaborone Africa/Harare Africa/Kigali Africa/Lubumbashi
		Africa/Lusaka`,
	"Africa/Nairobi": `Africa/Addis_Ababa Africa/Asmara Africa/Dar_es_Salaam Africa/Djibouti Africa/Kampala Africa/Mogadishu
		Indian/Antananarivo Indian/Comoro Indian/Mayotte`,
	"America/Chicago":     "CST6CDT",
	"America/Denver":      "MST7MDT",
	"America/Los_Angeles": "PST8PDT",
	"America/New_York":    "EST5EDT",
	"America/Panama":      "America/Atikokan America/Cayman",
	"America/Phoenix":     "America/Creston",
	"America/Puerto_Rico": `America/Anguilla America/Antigua America/Aruba America/Blanc-Sablon America/Curacao America/Dominica
		America/Grenada America/Guadeloupe America/Montserrat America/Port_of_Spain America/St_Kitts
		America/St_Lucia America/St_Thomas America/St_Vincent America/Tortola`,
	"America/Toronto":      "America/Nassau",
	"Asia/Bangkok":         "Asia/Phnom_Penh Asia/Vientiane Indian/Christmas",
	"Asia/Dubai":           "Asia/Muscat Indian/Mahe Indian/Reunion",
	"Asia/Kuching":         "Asia/Brunei",
	"Asia/Qatar":           "Asia/Bahrain",
	"Asia/Riyadh":          "Antarctica/Syowa Asia/Aden Asia/Kuwait",
	"Asia/Singapore":       "Asia/Kuala_Lumpur",
	"Asia/Yangon":          "Indian/Cocos",
	"Europe/Athens":        "EET",
	"Europe/Belgrade":      "Europe/Ljubljana Europe/Sarajevo Europe/Skopje Europe/Zagreb",
	"Europe/Berlin":        "Europe/Copenhagen Europe/Oslo Europe/Stockholm",
	"Europe/Brussels":      "CET Europe/Amsterdam Europe/Luxembourg MET",
	"Europe/Lisbon":        "WET",
	"Europe/London":        "Europe/Guernsey Europe/Jersey",
	"Europe/Paris":         "Europe/Monaco",
	"Indian/Maldives":      "Indian/Kerguelen",
	"Pacific/Auckland":     "Antarctica/McMurdo",
	"Pacific/Guadalcanal":  "Pacific/Pohnpei",
	"Pacific/Guam":         "Pacific/Saipan",
	"Pacific/Pago_Pago":    "Pacific/Midway",
	"Pacific/Port_Moresby": "Antarctica/DumontDUrville Pacific/Chuuk",
	"Pacific/Tarawa":       "Pacific/Funafuti Pacific/Majuro Pacific/Wake Pacific/Wallis",
}

// asInJava returns the zone whose history Java gives to another.
func asInJava(name string) string {
	for zone, links := range linkedZones {
		if slices.Contains(strings.Fields(links), name) {
			return zone
		}
	}
	return name
}
