# tiksim_layer(tiksim_chip FOLDERS . PRIVATE tiksim_sim_internals PkgConfig::toml)
