target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/traces)
target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
