# Something that happened in a task. The kinds and their data are those of a log.
builtin_interfaces/Time stamp
string kind
# A JSON object.
string data
# The seconds since the node started, as in a log.
float64 time
# Each is one more than the last, so a gap shows. A restarted node begins higher.
uint64 number
