# The library compiles users' kernels against the folders named in a list that lies beside it.
get_target_property(header_folders tiksim TIKSIM_HEADER_FOLDERS)
list(JOIN header_folders "\n" lines)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:tiksim>/tiksim/header_folders.txt CONTENT "${lines}\n")

# It also finds the Python package there. PYTHONPATH=build/python is the short way for users.
set(python_sources ${PROJECT_SOURCE_DIR}/tools/python)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tiksim)
foreach(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tiksim/python ${PROJECT_BINARY_DIR}/python)
  file(CREATE_LINK ${python_sources} ${link} SYMBOLIC)
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# An installation finds its parts by relative paths, so it works under any prefix and can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_target_properties(tiksim_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(tiksim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(staged ${PROJECT_BINARY_DIR}/to_install)
file(CONFIGURE OUTPUT ${staged}/header_folders.txt CONTENT "${lib_to_include}\n")

install(TARGETS tiksim tiksim_cli EXPORT tiksim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
list(TRANSFORM header_folders APPEND /)
install(DIRECTORY ${header_folders} TYPE INCLUDE)
install(FILES ${staged}/header_folders.txt DESTINATION ${CMAKE_INSTALL_LIBDIR}/tiksim)
set(prelude ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tiksim/prelude.h)
install(FILES ${prelude} ${prelude}.gch DESTINATION ${CMAKE_INSTALL_LIBDIR}/tiksim OPTIONAL)
# One copy is the library's own, and serves any Python. Debian's Python finds the other by itself.
set(TIKSIM_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package is installed")
set(leftovers REGEX "/(__pycache__|\\.[^/]*_cache|build|[^/]*egg-info)$" EXCLUDE)
install(DIRECTORY ${python_sources} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tiksim ${leftovers})
install(DIRECTORY ${python_sources}/tiksim DESTINATION ${TIKSIM_PYTHON_DIR} ${leftovers})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY kernels/tutorial DESTINATION ${CMAKE_INSTALL_DOCDIR}/kernels)

# The public headers need only the standard library, so the package has nothing else to find.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tiksim)
install(EXPORT tiksim NAMESPACE tiksim:: FILE tiksimConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staged}/tiksimConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/tiksimConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tiksim developers")
set(CPACK_PACKAGE_DESCRIPTION
  "One run of a kernel gives its values, its hazards with source lines, and its timing.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# To compile users' kernels, to place their crashes on a line, for host references, and for Python.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12), binutils, libopenblas0, python3 (>= 3.9), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libgmock-dev, python3-pytest")
include(CPack)
