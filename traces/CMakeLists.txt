# Traces: the store, what is worked out from it, the views of `inspect` and `diff`, and the exports.
tiksim_layer(tiksim_traces FOLDERS . INCLUDE include
  PRIVATE tiksim_run tiksim_run_internals SQLite::SQLite3 nlohmann_json::nlohmann_json)
target_include_directories(tiksim_traces PRIVATE .)

tiksim_embed(tiksim_traces trace_schema.inc ${CMAKE_CURRENT_SOURCE_DIR}/store/schema.sql)

# A trace holds the source of its kernel, and an installed tiksim has no tree to read that from.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*pp)
list(FILTER library_sources EXCLUDE REGEX /kernels/tutorial/)
tiksim_embed(tiksim_traces library_sources.inc RELATIVE ${PROJECT_SOURCE_DIR} ${library_sources})

tiksim_embed(tiksim_traces msprof_columns.inc ${CMAKE_CURRENT_SOURCE_DIR}/export/msprof_columns.txt)

file(GLOB page_files CONFIGURE_DEPENDS report/*.html report/*.css report/*.js)
tiksim_embed(tiksim_traces page_files.inc RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/report ${page_files})
