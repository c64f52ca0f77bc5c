cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(Foveadent)

set(EXTENSION_CATEGORY "Dental")
set(EXTENSION_CONTRIBUTORS "The foveadent authors")
set(EXTENSION_DESCRIPTION "Traces cephalograms and matches panoramic radiographs through a foveadent server. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(Foveadent)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
