string id
int32 priority
# The instruction, or a summary of the tree.
string text
# running, waiting, held (only a person may start it) or ended.
string state
# Of a task that has ended, as in ExecuteTask's result.
string status
# For that status, or why the task is held.
string reason
