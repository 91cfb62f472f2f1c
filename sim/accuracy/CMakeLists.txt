tiksim_layer(tiksim_accuracy FOLDERS . PRIVATE tiksim_sim_internals nlohmann_json::nlohmann_json)
tiksim_embed(tiksim_accuracy measured.inc ${CMAKE_CURRENT_SOURCE_DIR}/data/measured.csv)
