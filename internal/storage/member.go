package storage

// SavedMember is a Member that has been opened, as plain data for another process. That too will refuse it if it changes.
type SavedMember struct {
	Path          string
	Keys          []Key
	Size          int64
	Tag, Modified string
	IsWhole       bool
}

// Save returns a member that has been opened as plain data.
func (m *Member) Save() SavedMember {
	return SavedMember{m.Path, m.Keys, m.version.size, m.version.tag, m.version.modified, m.IsWhole}
}

// Restore undoes Save.
func (m SavedMember) Restore() Member {
	return Member{Path: m.Path, Keys: m.Keys, IsWhole: m.IsWhole, version: &version{m.Size, m.Tag, m.Modified}}
}

// IsShareable reports whether another process could open a path and find the same bytes. A pipe or a device is not.
func (p *Places) IsShareable(path string) bool {
	if path, _ = p.Split(path); isWeb(path) || isS3(path) {
		return true
	}
	info, err := p.store.FS.Stat(path)
	return err == nil && info.Mode().IsRegular() && !isDescriptor(path) && path != "/dev/stdin"
}
