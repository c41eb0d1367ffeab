# The examples of a backend of your own.
add_test(NAME "examples: the Node-RED flow stores each reading once before its receipt"
         COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/node-red/flow_test.js)

# The adapters' suite has nodes on real connections, so the consumer is tested there.
add_subdirectory(${examples}/consumer consumer)
add_dependencies(adapters-tests plain-consumer)
target_compile_definitions(adapters-tests PRIVATE PLAIN_CONSUMER="$<TARGET_FILE:plain-consumer>")
