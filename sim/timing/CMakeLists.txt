tiksim_layer(tiksim_timing FOLDERS . PRIVATE tiksim_sim_internals PkgConfig::systemc)
