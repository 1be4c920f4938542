find_package(JPEG REQUIRED)
find_package(PNG 1.6 REQUIRED)

add_library(images STATIC image.cpp packed.cpp plain.cpp)
set_target_properties(images PROPERTIES UNITY_BUILD ON)
target_link_libraries(images PUBLIC app-common PRIVATE JPEG::JPEG PNG::PNG)
spillway_warnings(images)
