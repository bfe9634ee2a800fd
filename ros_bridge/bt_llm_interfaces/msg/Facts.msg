# What sensors report, such as "not open(fridge)" or "battery() == 80".
string[] facts
