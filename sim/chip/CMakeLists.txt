tiksim_layer(tiksim_chip FOLDERS . PRIVATE tiksim_sim_internals PkgConfig::toml)

file(GLOB chip_files CONFIGURE_DEPENDS data/*.toml)
tiksim_embed(tiksim_chip builtin_chips.inc ${chip_files})
