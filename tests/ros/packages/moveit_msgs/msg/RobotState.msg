bool is_diff
