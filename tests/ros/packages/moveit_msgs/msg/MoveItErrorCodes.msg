int32 val
