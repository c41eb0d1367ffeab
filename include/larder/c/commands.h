// Commands, each of which runs at most once. docs/firmware/commands.md explains them.
#pragma once

#include "node.h"

// NOLINTBEGIN(modernize-use-using): this is C

// A command, as the handler sees it. It is valid only until the handler returns.
typedef struct larder_command larder_command_t;

// larder_poll() calls the handler for each command. It returns true for `done` or false for `failed`, and may append.
typedef bool (*larder_handler_t)(void* context, const larder_command_t* command);

// It remembers 32 unexpired ids, and has 768 bytes for commands that wait to run.
typedef struct {
  LARDER_MEMORY(2200, 48);
} larder_commands_t;

// Gives the node commands. Call it before larder_begin(). The ids take `sectors` of the region, four at least.
void larder_commands_init(larder_commands_t* commands, larder_node_t* node, larder_handler_t handler, void* context,
                          uint32_t sectors);

// Returns true while a command is waiting to run, or a result is waiting to be sent.
bool larder_commands_are_busy(const larder_commands_t* commands);
// Returns how many messages got no result, because they had no usable id or the inbox had no room.
uint32_t larder_commands_ignored(const larder_commands_t* commands);
// Returns true if both copies of the ids were damaged. Commands are then answered `unknown`, and do not run.
bool larder_commands_have_lost_ids(const larder_commands_t* commands);
// Lets commands run again after the ids were lost, at the risk that one runs twice.
void larder_commands_resume(larder_commands_t* commands);

const char* larder_command_name(const larder_command_t* command);

// Returns the text of the args, which is a JSON object, and sets `size`. The text does not end in a NUL.
const char* larder_command_args(const larder_command_t* command, size_t* size);

// Returns true if the args have this key, whatever its value.
bool larder_command_has(const larder_command_t* command, const char* key);
// Each of these reads one member of the args. If the member is absent, has another type or does not fit, the call
// returns false and leaves `value` unchanged.
bool larder_command_int(const larder_command_t* command, const char* key, int64_t least, int64_t most, int64_t* value);
bool larder_command_double(const larder_command_t* command, const char* key, double* value);
bool larder_command_flag(const larder_command_t* command, const char* key, bool* value);
bool larder_command_text(const larder_command_t* command, const char* key, char* value, size_t capacity);

// NOLINTEND(modernize-use-using)
