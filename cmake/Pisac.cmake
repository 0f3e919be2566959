# Compiles PISA kernels as part of a CMake build. `pisac cmake` prints this file.
#
#   pisac_add_library(<name> TARGET <processor>... SOURCES <file>...
#                     [SIGNATURES <signature>...] [DEFINES <name>=<type>:<value>...]
#                     [SYMBOL_PREFIX <prefix>] [OPTIONS <flag>...])
#
# What links <name> can include "<name>.h". For AArch64 it is a static library. For AMD it is
# header-only, and the header embeds the code object, or a bundle of those for several processors.
# `install(TARGETS)` installs the header too.

include_guard(GLOBAL)
cmake_policy(SET CMP0057 NEW)
find_program(PISAC_EXECUTABLE pisac REQUIRED)

include(CheckSourceCompiles)

# Stops if a target in or below the folder links the library. The linker would only say "file in wrong format".
function(_pisac_refuse_link library folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(linked TARGET ${target} PROPERTY LINK_LIBRARIES)
    if(library IN_LIST linked)
      message(FATAL_ERROR
        "${target} links ${library}, which is AArch64 code, but this build's compiler is for another architecture. "
        "Cross-compile with `cmake --toolchain`, choose an AMD processor as the TARGET, or try the kernel on this "
        "machine with `pisac run`.")
    endif()
  endforeach()
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _pisac_refuse_link(${library} "${inner}")
  endforeach()
endfunction()

function(pisac_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SYMBOL_PREFIX" "TARGET;SOURCES;SIGNATURES;DEFINES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TARGET OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: pisac_add_library(<name> TARGET <processor>... SOURCES <file>... ...)")
  endif()

  list(JOIN arg_TARGET "," arg_TARGET)
  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  list(TRANSFORM arg_SIGNATURES PREPEND "--signature=")
  list(TRANSFORM arg_DEFINES PREPEND "--define=")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.pisac")
  file(MAKE_DIRECTORY "${folder}")
  set(outputs "${folder}/${name}.h")
  set(emit "--emit=header=${folder}/${name}.h")
  if(arg_TARGET MATCHES "^(gfx|amdgcn)")
    add_library(${name} INTERFACE ${outputs})
  else()
    list(APPEND outputs "${folder}/${name}.o")
    list(APPEND emit "--emit=obj=${folder}/${name}.o")
    add_library(${name} STATIC ${outputs})
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
    list(GET languages 0 language)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})

    # Only the compiler knows: CMAKE_SYSTEM_PROCESSOR is the host's unless a toolchain file sets it.
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    check_source_compiles(${language} "#ifndef __aarch64__\n#error\n#endif\nextern int unused;" PISAC_BUILD_IS_AARCH64)
    if(NOT PISAC_BUILD_IS_AARCH64)
      # The arguments of a deferred call are evaluated only when it runs.
      cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
                                               CALL _pisac_refuse_link [[${name}]] [[${CMAKE_SOURCE_DIR}]])")
    endif()
  endif()
  set(installed_headers include)
  if(CMAKE_INSTALL_INCLUDEDIR)
    set(installed_headers "${CMAKE_INSTALL_INCLUDEDIR}")
  endif()
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${folder}>" "$<INSTALL_INTERFACE:${installed_headers}>")
  set_target_properties(${name} PROPERTIES PUBLIC_HEADER "${folder}/${name}.h")

  # A generator expression may give several options or none, so the list is split only afterwards.
  list(APPEND arg_OPTIONS ${arg_DEFINES})
  list(JOIN arg_OPTIONS ";" options)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${PISAC_EXECUTABLE}" compile ${sources} "--target=${arg_TARGET}" ${emit}
            "--symbol-prefix=${arg_SYMBOL_PREFIX}" ${arg_SIGNATURES} "${options}"
    DEPENDS ${sources} "${PISAC_EXECUTABLE}"
    COMMENT "Compiling PISA library ${name} for ${arg_TARGET}"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
