# Builds two of the examples against an unpacked archive:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=ARCHIVE && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(VizirExamples C)

find_package(Vizir 0.2 REQUIRED)

foreach(example crane from_memory)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Vizir::vizir)
  if(WIN32)
    # Windows looks for a DLL beside the program.
    add_custom_command(TARGET ${example} POST_BUILD VERBATIM
      COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:Vizir::vizir> $<TARGET_FILE_DIR:${example}>)
  endif()
endforeach()
