idf_component_register(SRCS main.cpp REQUIRES larder mqtt)
