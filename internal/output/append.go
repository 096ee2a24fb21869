package output

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
	"github.com/tenon/tenon/internal/format/registry"
	"github.com/tenon/tenon/internal/spec"
	"github.com/tenon/tenon/internal/storage"
)

var partNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + partPrefix + `(\d+)`) })

// findFirstPart looks at the files that a folder has, so that those which are added are like them and are read after them.
func (o *Output) findFirstPart(ctx context.Context) error {
	in, members, err := o.set.places.Find(ctx, strings.TrimSuffix(o.spec.Path, "/")+"/")
	if o.set.places.TakePassedOver(); in != nil {
		in.Close()
		return diag.Errorf(diag.IOError, "cannot write a folder: a file is in the way").In(o.spec.Path)
	} else if errors.Is(err, storage.ErrLogged) {
		return diag.Errorf(diag.UsageError, "this is a table that has a log, which Tenon does not write").In(o.spec.Path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	by := o.folder.incoming.Select(o.folder.by).Names()
	for _, member := range members {
		var keys []string
		for _, folder := range strings.Split(strings.TrimPrefix(member.Path, strings.TrimSuffix(filepath.ToSlash(o.spec.Path), "/")), "/") {
			if name, _, isKey := strings.Cut(folder, "="); isKey {
				keys = append(keys, name+"=")
			}
		}
		if !slices.EqualFunc(keys, by, func(key, name string) bool { return key == string(storage.AppendKeyName(nil, name)) }) {
			return diag.Errorf(diag.UsageError, "the folder is not partitioned by %s, as %s shows", diag.List(by), member.Path).In(o.spec.Path).Hintf("change %v", opt.PartitionBy)
		} else if own := registry.Extension(member.Path); !slices.ContainsFunc(o.format.Extensions, func(e string) bool { return registry.Extension("x"+e) == own }) {
			return diag.Errorf(diag.UsageError, "the folder has files such as %s, and these would be %s", member.Path, o.format.Name).In(o.spec.Path).Hintf("%v", opt.To.Pass())
		}
		if found := partNumber().FindStringSubmatch(path.Base(member.Path)); found != nil {
			number, _ := strconv.Atoi(found[1])
			o.firstPart = max(o.firstPart, number+1)
		}
	}
	if len(members) == 0 {
		return nil
	}
	return o.takeColumns(ctx, &members[0])
}

// takeColumns gives the rows the types that a file has, which must have the same columns. Other programs go by any one file.
func (o *Output) takeColumns(ctx context.Context, member *storage.Member) error {
	options := o.spec.Options
	own, err := o.set.inputs.SchemaOf(ctx, member, spec.Read{Delimiter: options.Delimiter, NoHeader: options.NoHeader, NoPreamble: true})
	if err != nil {
		return err
	} else if len(own) != len(o.schema) || !options.NoHeader && !slices.Equal(own.Names(), o.schema.Names()) {
		return diag.Errorf(diag.DataError, "the folder's files have the columns %s, and these rows have %s", diag.List(own.Names()), diag.List(o.schema.Names())).
			In(o.spec.Path).Hintf("put them in that order, with %v", opt.Select)
	} else if o.format.Typed && !o.format.Spelt {
		o.convertTo(own)
	}
	return nil
}

func (o *Output) convertTo(types column.Schema) {
	for _, field := range o.schema {
		field.Type.Spelling.Want()
	}
	o.decided, o.converts = types, true
}
