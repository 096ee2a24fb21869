package column

import "encoding/json"

// savedProfile is a Profile as it goes from one process to another.
type savedProfile struct {
	Seen                uint32
	Examples            map[property][]byte
	WholeDigits, Places int
	Doubt               []byte
}

// MarshalJSON implements json.Marshaler.
func (p Profile) MarshalJSON() ([]byte, error) {
	saved := savedProfile{p.seen, map[property][]byte{}, p.wholeDigits, p.places, []byte(p.doubt)}
	for t := range propertyCount {
		if p.has(t) {
			saved.Examples[t] = []byte(p.example(t))
		}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Profile) UnmarshalJSON(text []byte) error {
	var saved savedProfile
	err := json.Unmarshal(text, &saved)
	*p = Profile{wholeDigits: saved.WholeDigits, places: saved.Places, doubt: string(saved.Doubt)}
	for t := range propertyCount {
		if saved.Seen&(1<<t) != 0 {
			p.add(t, string(saved.Examples[t]))
		}
	}
	return err
}
