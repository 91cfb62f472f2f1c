# Every folder here is a kernel family. The tile layer's headers are public, so that a user's kernel
# can do whatever these do.
tiksim_layer(tiksim_kernels FOLDERS . INCLUDE tiles/include USES tiksim_dsl
  PRIVATE PkgConfig::openblas)
target_include_directories(tiksim_kernels PRIVATE .)
