find_package(OpenSSL 1.1.1 REQUIRED COMPONENTS Crypto)

add_kernels(aes cipher/gpu/kernels.cu)
target_sources(aes-kernels PRIVATE
  cipher/cipher.cpp cipher/tables.cpp
  files/conversion.cpp files/guards.cpp files/ledger.cpp files/listing.cpp files/output_folder.cpp
  files/parcel.cpp files/parts.cpp files/source.cpp files/stream.cpp files/units.cpp
  keys/key.cpp keys/password.cpp keys/scheme.cpp keys/secret.cpp
  convert.cpp)
target_include_directories(aes-kernels PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(aes-kernels PRIVATE OpenSSL::Crypto)
set_source_files_properties(cipher/gpu/kernels.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_program(aes main.cpp request.cpp)
target_link_libraries(spillway-aes PRIVATE aes-kernels)
set_target_properties(aes-kernels spillway-aes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
