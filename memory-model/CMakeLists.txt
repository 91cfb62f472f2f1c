tiksim_layer(tiksim_memory FOLDERS src INCLUDE include)
