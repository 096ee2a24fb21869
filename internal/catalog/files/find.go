package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/catalog/lake"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/registry"
	"github.com/tenon/tenon/internal/format/xlsx"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

// This file finds what a scan's paths name.

// found is one input, the files of a set, or a lake table.
type found struct {
	in      *storage.Input
	members []storage.Member
	lake    *lake.Table
}

// find spools a stream that the query reads twice, even one that could start again, since the two scans may be under way at once.
func (c *Catalog) find(ctx context.Context, scan *spec.Scan) (all found, err error) {
	if in, ok := c.inputs[scan]; ok {
		return found{in: in}, c.env.Store.Spool(ctx, in)
	}
	switch {
	case scan.Reader != nil:
		all.in, err = storage.Stream(scan.Path, scan.Reader)
	case scan.More == nil:
		all, err = c.findPath(ctx, scan.Path, scan.Options)
	default:
		all.members, err = c.findAll(ctx, append([]string{scan.Path}, scan.More...), scan.Options)
	}
	if all.in != nil {
		c.inputs[scan] = all.in
	}
	c.notePassedOver(all.members)
	return all, err
}

// findAll lists the files of several paths, in their order.
func (c *Catalog) findAll(ctx context.Context, paths []string, options spec.Read) (members []storage.Member, _ error) {
	for _, path := range paths {
		own, err := c.findPath(ctx, path, options)
		if err != nil {
			return nil, err
		} else if own.lake != nil {
			return nil, diag.Errorf(diag.UsageError, "a lake table must be a source's only input").In(path)
		} else if own.in != nil {
			own.in.Close()
			member, err := storage.MemberAt(path)
			if own.members = []storage.Member{member}; err != nil {
				return nil, err
			}
		}
		members = append(members, own.members...)
	}
	return members, nil
}

func (c *Catalog) findPath(ctx context.Context, path string, options spec.Read) (f found, err error) {
	container, part := c.places.Split(path)
	isVersion := strings.HasPrefix(part, "version=") && !storage.HasExtension(container, ".zip", ".xlsx", ".xlsm")
	if !isVersion && (!lake.IsMetadata(container) || options.Format != "") {
		f.in, f.members, err = c.places.Find(ctx, container)
		if err == nil {
			return c.findParts(ctx, f, container, part, options)
		} else if !errors.Is(err, storage.ErrLogged) {
			return f, err
		}
	}
	table, failure := lake.Open(ctx, c.env, c.places, container, part)
	if table == nil && failure == nil {
		failure = cmp.Or(err, error(diag.Errorf(diag.UsageError, "this is no Delta Lake or Iceberg table, so it has no versions").In(container)))
	} else if failure == nil {
		c.releases = append(c.releases, table.Release)
	}
	return found{lake: table}, failure
}

// findParts puts the parts of each container in its place.
func (c *Catalog) findParts(ctx context.Context, whole found, container, part string, options spec.Read) (parts found, _ error) {
	isArchive := func(path string) bool {
		if !storage.HasExtension(path, ".zip") || options.Format == "xlsx" && part == "" {
			return false
		} else if whole.in == nil || options.Format == "" {
			return true
		}
		head, _ := whole.in.Peek(ctx, len("PK")) // a failure comes again when it is read
		return string(head) == "PK"
	}
	if whole.in != nil && !isArchive(container) && !isPattern(part) {
		whole.in.Part = part
		return whole, nil
	} else if whole.in != nil {
		defer whole.in.Close()
		whole.members = []storage.Member{{Path: container}}
	}
	if at := slices.IndexFunc(whole.members, func(m storage.Member) bool { return isArchive(m.Path) }); at >= 0 &&
		slices.ContainsFunc(whole.members, func(m storage.Member) bool { return !isArchive(m.Path) }) {
		return parts, diag.Errorf(diag.UsageError, "this archive lies among other files, and may be a copy of them").In(whole.members[at].Path).Hintf("choose the files with a glob")
	}
	for _, member := range whole.members {
		own, err := []storage.Member{member}, error(nil)
		if isArchive(member.Path) {
			own, err = c.places.Unpack(ctx, member.Path, part, isTableName)
		} else if own[0].IsWhole = part == ""; part != "" {
			own[0].Path += "#" + part
		}
		for i := 0; i < len(own) && err == nil; i++ {
			if own[i].Path != member.Path && isArchive(member.Path) {
				own[i].Keys = slices.Concat(member.Keys, own[i].Keys)
			}
			parts.members, err = c.appendSheets(ctx, parts.members, own[i])
		}
		if err != nil {
			return parts, err
		}
	}
	return parts, nil
}

// isPattern reports whether a part is one, since no sheet's name has such a character.
func isPattern(part string) bool { return strings.ContainsAny(part, "*?[") }

func isTableName(name string) bool {
	isNote := slices.Contains([]string{"readme", "license", "licence"}, strings.TrimSuffix(strings.ToLower(name), ".txt"))
	return !isNote && slices.ContainsFunc(registry.Formats(), func(f format.Format) bool { return slices.Contains(f.Extensions, registry.Extension(name)) })
}

// appendSheets appends a member or, if it ends in a pattern of sheets, each that matches.
func (c *Catalog) appendSheets(ctx context.Context, members []storage.Member, member storage.Member) ([]storage.Member, error) {
	at := strings.LastIndexByte(member.Path, '#')
	book, pattern := member.Path[:max(at, 0)], member.Path[at+1:]
	if member.IsWhole || !storage.HasExtension(book, ".xlsx", ".xlsm") && !strings.HasSuffix(strings.ToLower(book), ".xlsx") || !isPattern(pattern) {
		return append(members, member), nil
	}
	in, err := c.places.Open(ctx, &storage.Member{Path: book})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	names, hidden, err := xlsx.Sheets(ctx, c.env, in, pattern)
	if hidden != nil {
		c.notes.Addf("%s: hidden sheets were passed over: %s", in.Path, diag.List(hidden))
	}
	for _, name := range names {
		members = append(members, storage.Member{Path: book + "#" + name, Keys: member.Keys, MayBeEmpty: true})
	}
	return members, err
}

// withSources gives each member a key that tells where its rows came from: the part, if all are of one container, and else the path.
func withSources(members []storage.Member, name string) []storage.Member {
	first, _ := storage.SplitPart(members[0].Path)
	isOne := !slices.ContainsFunc(members, func(m storage.Member) bool { return !strings.HasPrefix(m.Path, first+"#") })
	for i := range members {
		m := &members[i]
		container, part := storage.SplitPart(m.Path)
		source := strings.TrimSuffix(storage.Shown(container)+"#"+part, "#")
		if isOne {
			source = part
		}
		m.Keys = append(slices.Clip(m.Keys), storage.Key{Column: name, Value: source, IsSource: true})
	}
	return members
}
