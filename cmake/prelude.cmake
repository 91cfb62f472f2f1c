# Ascend C is compiled with these flags, and its headers are precompiled with the same.
# The sanitizer's calls are how tiksim sees loads and stores through pointers.
string(JOIN " " ascendc_flags
  -std=c++20 -O1 -g1 -fPIC -w -fpermissive -ffp-contract=off -fno-strict-aliasing -fno-gnu-unique
  -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0
  --param=asan-stack=0 --param=asan-globals=0)

# Where the precompiled header does not fit the compiler, g++ reads the plain one beside it.
set(prelude ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tiksim/prelude.h)
set(sdk ${CMAKE_CURRENT_SOURCE_DIR}/ascendc/include/tiksim/ascendc/sdk)
configure_file(${sdk}/prelude.h ${prelude} COPYONLY)

find_program(TIKSIM_GXX g++)
if(TIKSIM_GXX)
  separate_arguments(flags UNIX_COMMAND ${ascendc_flags})
  add_custom_command(OUTPUT ${prelude}.gch
    COMMAND ${TIKSIM_GXX} ${flags} -I${sdk}
      "-I$<JOIN:$<TARGET_PROPERTY:tiksim,TIKSIM_HEADER_FOLDERS>,;-I>"
      -MD -MF prelude.d -x c++-header ${prelude} -o ${prelude}.gch
    DEPENDS ${prelude} DEPFILE prelude.d COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(tiksim_prelude DEPENDS ${prelude}.gch)
  add_dependencies(tiksim tiksim_prelude)
endif()
