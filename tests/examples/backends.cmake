# The examples of a backend of your own.
add_test(NAME "examples: the Node-RED flow stores each reading once before its receipt"
         COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/node-red/flow_test.js)
