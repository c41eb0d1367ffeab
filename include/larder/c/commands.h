// Commands, each of which runs at most once. docs/firmware/commands.md explains them.
#pragma once

#include "node.h"

// NOLINTBEGIN(modernize-use-using): this is C

// Valid only until the handler returns.
typedef struct larder_command larder_command_t;

// larder_poll() calls it. It returns true for `done` and false for `failed`, and may append.
typedef bool (*larder_handler_t)(void* context, const larder_command_t* command);

// It remembers 32 unexpired ids, and has 768 bytes for commands that wait to run.
typedef struct {
  LARDER_MEMORY(2200, 48);
} larder_commands_t;

// Before larder_begin(). `sectors` of the node's region go to the ids: four at least.
void larder_commands_init(larder_commands_t* commands, larder_node_t* node, larder_handler_t handler, void* context,
                          uint32_t sectors);

bool larder_commands_are_busy(const larder_commands_t* commands);       // one is yet to run, or a result to be sent
uint32_t larder_commands_ignored(const larder_commands_t* commands);    // messages that got no result
bool larder_commands_have_lost_ids(const larder_commands_t* commands);  // damage took both copies, so none runs
void larder_commands_resume(larder_commands_t* commands);               // runs them all the same

const char* larder_command_name(const larder_command_t* command);

// The args as a JSON object, which no NUL ends.
const char* larder_command_args(const larder_command_t* command, size_t* size);

// Each of the others reads one member of the args. If that is absent, of another type, or does not fit, it returns
// false and leaves `value` as it was. This one tells the first case from the rest.
bool larder_command_has(const larder_command_t* command, const char* key);
bool larder_command_int(const larder_command_t* command, const char* key, int64_t least, int64_t most, int64_t* value);
bool larder_command_double(const larder_command_t* command, const char* key, double* value);
bool larder_command_flag(const larder_command_t* command, const char* key, bool* value);
bool larder_command_text(const larder_command_t* command, const char* key, char* value, size_t capacity);

// NOLINTEND(modernize-use-using)
