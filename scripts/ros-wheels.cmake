# The ROS wheels name include folders that do not exist, which CMake refuses.
function(forget_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  if(targets)
    set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endfunction()
cmake_language(DEFER CALL forget_missing_includes)

# Only Python uses these interfaces, and their C++ type support takes most of a build's time.
function(drop_cpp_type_support variable access value)
  if(access STREQUAL "MODIFIED_ACCESS")
    list(FILTER value EXCLUDE REGEX "^rosidl_typesupport_.*cpp:")
    set(${variable} "${value}" PARENT_SCOPE)
  endif()
endfunction()
variable_watch(AMENT_EXTENSIONS_rosidl_generate_idl_interfaces drop_cpp_type_support)
