package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/cuda"
	"github.com/tenon/tenon/internal/cuda/driver"
	"github.com/tenon/tenon/internal/spec"
)

// deviceScale returns how many times larger batches are made, to be worth a trip to the GPU, as far as the memory limit allows.
func deviceScale(settings spec.Settings, limit int64) int {
	const mostTimes, bytesEachTime = 32, 32 << 20
	if settings.Device != spec.GPU || settings.BatchRows != 0 || settings.MorselBytes != 0 {
		return 1
	}
	return int(min(max(limit/int64(max(settings.Threads, 1))/bytesEachTime, 1), mostTimes))
}

// openDevice returns nil for the CPU.
func openDevice(settings spec.Settings) (*cuda.Device, error) {
	if err := settings.Device.Check(); err != nil || settings.Device != spec.GPU {
		return nil, err
	}
	card, err := driver.Card()
	if card == nil {
		return nil, err
	}
	return card.Open(settings.DeviceMemory), nil
}

// describeLaunches tells what really ran on the card.
func describeLaunches(device *cuda.Device) string {
	launches := device.Launches()
	if len(launches) == 0 {
		return "no kernel ran on the GPU\n"
	}
	var counts []string
	for _, kernel := range slices.Sorted(maps.Keys(launches)) {
		counts = append(counts, fmt.Sprintf("%s %d", kernel, launches[kernel]))
	}
	return fmt.Sprintf("kernels that ran on the GPU: %s\n", strings.Join(counts, ", "))
}
