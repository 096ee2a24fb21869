package xlsx

import (
	"bytes"
	"context"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/storage"
)

// compoundMagic begins a compound file, in which Excel keeps both an .xls workbook and one that it has encrypted.
const compoundMagic = "\xd0\xcf\x11\xe0"

// refuseCompound tells the two apart by the names of their streams, which begin entries of a directory that may lie anywhere.
func refuseCompound(ctx context.Context, in *storage.Input) error {
	const entryBytes = 128
	kinds := []struct{ stream, problem, hint diag.Text }{
		{"EncryptedPackage", "the workbook is protected by a password", "open it in a spreadsheet, and save a copy without one"},
		{"Workbook", "this is an .xls workbook, which Tenon does not read", "save it as xlsx or CSV"},
	}
	block := make([]byte, 8192*entryBytes)
	for offset := int64(0); offset < in.Size(); offset += int64(len(block)) {
		n, err := in.Fill(ctx, block, offset)
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			name, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(kind.stream + "\x00")) // ASCII always encodes
			for at := 0; at < n; at += entryBytes {
				if bytes.HasPrefix(block[at:n], name) {
					return diag.Errorf(diag.DataError, "%s", kind.problem).In(in.Path).Hintf("%s", kind.hint)
				}
			}
		}
	}
	return diag.Errorf(diag.DataError, "this is an old Office file, such as an .xls workbook, or one that is protected by a password").
		In(in.Path).Hintf("save its table as xlsx without a password, or as CSV")
}
