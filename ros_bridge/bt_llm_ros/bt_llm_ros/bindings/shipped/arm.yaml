# Servers of bt_llm_interfaces' Pick and Place, such as a wrapper around MoveIt.
version: 1
skills:
  pick:
    action: pick
    type: bt_llm_interfaces/action/Pick
    goal: {item: $item, pose: $pose(item)}
    unseen: not_found
    result:
      - {fail: $code, message: $message, facts: [$facts]}
  place:
    action: place
    type: bt_llm_interfaces/action/Place
    goal: {item: $item, place: $place}
    result:
      - {fail: $code, message: $message, facts: [$facts]}
