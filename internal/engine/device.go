package engine

import (
	"cmp"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/cuda/driver"
	"github.com/tenon/tenon/internal/spec"
)

// enlargeForDevice makes batches large enough to be worth a trip to the GPU, as far as the memory limit allows.
func enlargeForDevice(settings *spec.Settings, limit int64) {
	const mostTimes, bytesEachTime = 32, 32 << 20
	times := int(min(max(limit/int64(max(settings.Threads, 1))/bytesEachTime, 1), mostTimes))
	settings.BatchRows = cmp.Or(settings.BatchRows, times*column.BatchRows)
	settings.MorselBytes = cmp.Or(settings.MorselBytes, times*morselBytes)
}

// openDevice returns nil for the CPU.
func openDevice(settings spec.Settings) (*cuda.Device, error) {
	if err := settings.Device.Check(); err != nil || settings.Device != spec.GPU {
		return nil, err
	}
	card, err := driver.Card()
	if err != nil {
		return nil, err
	}
	return card.Open(settings.DeviceMemory), nil
}
