file(GLOB steps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/tutorial/*.cpp)
target_sources(${name} PRIVATE ${steps})
