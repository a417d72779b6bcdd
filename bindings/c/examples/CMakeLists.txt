cmake_minimum_required(VERSION 3.16)
project(dependences CXX)

find_package(omega 0.1 REQUIRED)

add_executable(dependences dependences.cpp)
target_compile_features(dependences PRIVATE cxx_std_17)
target_link_libraries(dependences PRIVATE omega::omega)  # or omega::static
