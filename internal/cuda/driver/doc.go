// Package driver loads the NVIDIA driver and holds the kernels, in a build with the cuda tag. Loading a library makes a
// binary dynamic, which is why the default build leaves it out.
package driver
