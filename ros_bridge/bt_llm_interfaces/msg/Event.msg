# Something that happened in a task. The kinds and their data are those of a log.
builtin_interfaces/Time stamp
string kind
# A JSON object.
string data
