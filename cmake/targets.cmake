set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(
  -Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local> -Wnon-virtual-dtor
  $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>  # libstdc++ 12's stable_sort trips it.
  $<$<BOOL:${TIKSIM_WERROR}>:-Werror>
  -ffp-contract=off  # A fused multiply-add is always spelt out, so the bits match on every host.
  -fno-semantic-interposition
  -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)  # Findings name our files from the project's root.

# Inside a user's project the library is built once and never edited, so it should build and run fast.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD ON)
  add_compile_options($<$<CONFIG:>:-O2>)
endif()

# A unity build compiles each folder as one translation unit, since most of a small file's time goes
# to the standard headers. So file-local names must differ within a folder.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
function(tiksim_group_by_folder target)
  set_property(TARGET ${target} PROPERTY UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# tiksim_layer(NAME FOLDERS folder... [INCLUDE folder] [USES target...] [PRIVATE target...])
#
# A layer of libtiksim, from the sources under FOLDERS. It sees only the public headers of the
# layers that it USES, so a wrong-way include fails to build.
function(tiksim_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "INCLUDE" "FOLDERS;USES;PRIVATE")
  list(TRANSFORM layer_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer_FOLDERS})
  add_library(${name} OBJECT ${sources})
  tiksim_group_by_folder(${name} ${sources})
  target_link_libraries(${name} PUBLIC ${layer_USES} PRIVATE fmt::fmt ${layer_PRIVATE})
  target_link_libraries(tiksim PRIVATE ${name})
  if(layer_INCLUDE)
    set(headers ${CMAKE_CURRENT_SOURCE_DIR}/${layer_INCLUDE})
    target_include_directories(${name} PUBLIC ${headers})
    target_include_directories(tiksim PUBLIC $<BUILD_INTERFACE:${headers}>)
    set_property(TARGET tiksim APPEND PROPERTY TIKSIM_HEADER_FOLDERS ${headers})
  endif()
endfunction()

# tiksim_folder(NAME USES folder... [PRIVATE target...])
#
# The target tiksim_NAME, from sim/NAME. Its public headers lie in NAME/include. Its other headers
# are included as "NAME/file.hpp", by itself and by whatever links tiksim_NAME_internals.
#
# With sim/ on the include path, every folder would see every other. So each is reached through a
# link in a directory of its own, and only those of the folders that it USES are on its path.
function(tiksim_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;PRIVATE")
  list(TRANSFORM folder_USES PREPEND tiksim_)
  set(links ${CMAKE_CURRENT_BINARY_DIR}/links/${name})
  file(MAKE_DIRECTORY ${links})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${links}/${name} SYMBOLIC)

  add_library(tiksim_${name}_internals INTERFACE)
  target_include_directories(tiksim_${name}_internals INTERFACE ${links})
  foreach(used IN LISTS folder_USES)
    target_link_libraries(tiksim_${name}_internals INTERFACE $<TARGET_NAME_IF_EXISTS:${used}_internals>)
  endforeach()

  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/include)
    set(public INCLUDE ${name}/include)
  endif()
  tiksim_layer(tiksim_${name} FOLDERS ${name} ${public} USES ${folder_USES}
    PRIVATE tiksim_${name}_internals ${folder_PRIVATE})
endfunction()

# tiksim_embed(TARGET NAME [RELATIVE folder] file...)
#
# Lets TARGET include NAME: a list of {"key", "text"} pairs, one for each file. The key is the file's
# stem, or its path from the RELATIVE folder.
function(tiksim_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 embed "" "RELATIVE" "")
  set(pairs "")
  foreach(path IN LISTS embed_UNPARSED_ARGUMENTS)
    cmake_path(GET path STEM key)
    if(embed_RELATIVE)
      file(RELATIVE_PATH key ${embed_RELATIVE} ${path})
    endif()
    file(READ ${path} text)
    string(APPEND pairs "{\"${key}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embed_UNPARSED_ARGUMENTS})
  file(CONFIGURE OUTPUT embedded/${name} CONTENT "@pairs@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
