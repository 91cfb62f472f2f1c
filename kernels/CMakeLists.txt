# Every folder here is a kernel family. The tile layer's headers are public, so that a user's kernel
# can do whatever these do.
tiksim_layer(tiksim_kernels FOLDERS . INCLUDE tiles/include USES tiksim_dsl
  PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tiksim_kernels PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tiksim_kernels SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})

# The tutorial's steps are users' kernels, which `tiksim run` compiles.
file(GLOB_RECURSE tutorial CONFIGURE_DEPENDS tutorial/*.cpp)
set_source_files_properties(${tutorial} PROPERTIES HEADER_FILE_ONLY ON)
