# The library compiles users' kernels against the folders named in a list that lies beside it.
get_target_property(header_folders tiksim TIKSIM_HEADER_FOLDERS)
list(JOIN header_folders "\n" lines)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:tiksim>/tiksim/header_folders.txt CONTENT "${lines}\n")
