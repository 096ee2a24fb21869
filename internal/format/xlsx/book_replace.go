package xlsx

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
)

// This file takes a sheet's old content out of a workbook.

// afterCalculation are the elements of a workbook that must follow its calcPr.
var afterCalculation = []string{
	"oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes", "webPublishing", "fileRecoveryPr", "webPublishObjects", "extLst",
}

// IsStale reports whether formulas refer to a sheet that has been replaced since they were calculated.
func (b *Book) IsStale() bool { return b.stale }

// clear drops a sheet's comments and drawings, shows it, and has the formulas of the others worked out anew when the workbook is opened.
func (b *Book) clear(t tab) error {
	dropped := []string{relationsOf(t.part), path.Join(path.Dir(b.main), "calcChain.xml")}
	for _, r := range b.attached[t.part] {
		if r.kind == "table" || r.kind == "pivotTable" {
			return diag.Errorf(diag.UsageError, "the sheet %q has a table of Excel's, which other sheets may refer to", t.name).Hintf("write to a new sheet, or convert the table to a range")
		} else if slices.Contains([]string{"comments", "threadedComment", "vmlDrawing", "drawing"}, r.kind) {
			dropped = append(dropped, r.target, relationsOf(r.target))
		}
	}
	for _, name := range dropped {
		b.parts[name] = ""
	}
	links := relationsOf(b.main)
	b.parts[links] = b.parts[links].without("Relationship", func(e *element) bool { return strings.Contains(e.attribute("Type"), "calcChain") })
	b.parts[contentTypes] = b.parts[contentTypes].without("Override", func(e *element) bool {
		return slices.Contains(dropped, strings.TrimPrefix(e.attribute("PartName"), "/"))
	})
	for _, s := range b.parts[b.main].all("sheet") {
		if main, state := b.parts[b.main], s.attribute("state"); s.attribute("name") == t.name && t.hidden {
			b.parts[b.main] = main[:s.start] + document(strings.Replace(string(main[s.start:]), `state="`+state+`"`, `state="visible"`, 1))
		}
	}
	switch main, settings := b.parts[b.main], b.parts[b.main].all("calcPr"); {
	case !slices.ContainsFunc(b.tabs, func(other tab) bool { return other != t && !other.isOwn }):
	case settings == nil:
		b.parts[b.main] = main.before(`<calcPr`+mainSpace+` fullCalcOnLoad="1"/>`, afterCalculation...)
	case settings[0].attribute("fullCalcOnLoad") == "":
		at := settings[0].start + len(strings.Fields(strings.TrimRight(string(main[settings[0].start:settings[0].inside]), "/>"))[0])
		b.parts[b.main] = main[:at] + ` fullCalcOnLoad="1"` + main[at:]
	}
	b.stale = b.stale || b.isReferredTo(t)
	return nil
}

// isReferredTo reports whether a name or another sheet may refer to a sheet. It goes by the end of its name, which needs no escapes.
func (b *Book) isReferredTo(t tab) bool {
	end := t.name[strings.LastIndexAny(t.name, `'"&<>`)+1:]
	refers := func(text []byte) bool {
		return slices.ContainsFunc([]string{"!", "'!", "&apos;!"}, func(mark string) bool { return bytes.Contains(text, []byte(end+mark)) })
	}
	if refers([]byte(b.parts[b.main].without("definedName", func(e *element) bool { return strings.HasPrefix(e.attribute("name"), "_xlnm.") }))) {
		return true
	}
	for _, f := range b.old.File {
		if !slices.ContainsFunc(b.tabs, func(other tab) bool { return other != t && !other.isOwn && other.part == f.Name }) {
			continue
		}
		const overlap = 256
		window := make([]byte, 1<<16)
		part, err := f.Open()
		for n := 0; err == nil; copy(window, window[n:]) {
			if n, err = io.ReadFull(part, window[overlap:]); refers(window[:overlap+n]) {
				return true
			}
		}
	}
	return false
}
