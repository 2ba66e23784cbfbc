# Defines Vizir::vizir, the C library, wherever this folder has been unpacked.

if(TARGET Vizir::vizir)
  return()
endif()

get_filename_component(_vizir_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(Vizir::vizir SHARED IMPORTED)
set_target_properties(Vizir::vizir PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_vizir_prefix}/include")
if(WIN32)
  # The import library is there under the names that MinGW and MSVC each expect.
  set_target_properties(Vizir::vizir PROPERTIES
    IMPORTED_LOCATION "${_vizir_prefix}/bin/vizir_c.dll"
    IMPORTED_IMPLIB "${_vizir_prefix}/lib/${CMAKE_IMPORT_LIBRARY_PREFIX}vizir_c${CMAKE_IMPORT_LIBRARY_SUFFIX}")
else()
  # Rust gives a library no SONAME. Unless CMake is told, a program keeps the library's whole path.
  set_target_properties(Vizir::vizir PROPERTIES
    IMPORTED_LOCATION "${_vizir_prefix}/lib/libvizir_c.so"
    IMPORTED_NO_SONAME TRUE)
endif()
unset(_vizir_prefix)
