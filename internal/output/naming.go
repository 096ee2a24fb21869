package output

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/internal/storage"
	"github.com/tenon/tenon/internal/tessellate/statement"
)

// createNamed starts a file in a folder below the output's, which is empty or ends in a slash. So many came before it.
func (o *Output) createNamed(ctx context.Context, folder string, earlier int) (*storage.Output, error) {
	naming := o.spec.Naming
	base, create := folder+naming.Prefix, func(name string) (*storage.Output, error) {
		return o.set.places.CreateWithin(ctx, o.spec.Path, strings.TrimSuffix(o.spec.Path, "/")+"/"+name)
	}
	if staged := o.spec.Attempt; staged != nil { // which has one file in each folder
		earlier, create = staged.Task, func(name string) (*storage.Output, error) {
			return o.set.places.CreateStaged(ctx, staged.Place, o.spec.Path, name, false)
		}
	}
	if naming.HashesColumns {
		sum := crc32.NewIEEE()
		for _, field := range o.schema {
			sum.Write([]byte(field.Name + "|" + statement.TypeName(field.Type) + "\x00"))
		}
		base += fmt.Sprintf("-%08x", sum.Sum32())
	}
	if !naming.TakesFreeNumber {
		// A cluster numbers its files otherwise than one machine does, and neither may add the same rows beside the other's.
		stem := strings.TrimSuffix(o.spec.Path, "/") + "/" + base + naming.Suffix
		if err := o.set.places.CheckNoneNumbered(stem, naming.Extension); err != nil {
			return nil, err
		}
	}
	for attempt := 0; ; attempt++ {
		number := ""
		if naming.TakesFreeNumber {
			number = fmt.Sprintf("-%05d-%05d", attempt, earlier)
		} else if naming.Partitioned || o.spec.Attempt != nil {
			number = fmt.Sprintf(".%05d", earlier)
		}
		file, err := create(base + naming.Suffix + number + naming.Extension)
		if !naming.TakesFreeNumber || !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}
