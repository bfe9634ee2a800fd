# The ROS wheels name include folders that do not exist, which CMake refuses.
function(forget_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  if(targets)
    set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endfunction()
cmake_language(DEFER CALL forget_missing_includes)
