target_compile_definitions(${name} PRIVATE TIKSIM_BIN="$<TARGET_FILE_DIR:tiksim_cli>")
add_dependencies(${name} tiksim_cli)
