# Servers of bt_llm_interfaces' Pick and Place, which you write. For MoveIt, include `moveit` instead.
version: 1
skills:
  pick:
    action: pick
    type: bt_llm_interfaces/action/Pick
    goal: {item: $item, pose: $pose(item)}
    feedback: $state
    unseen: not_found
    result:
      - {fail: $code, message: $message, facts: [$facts]}
  place:
    action: place
    type: bt_llm_interfaces/action/Place
    goal: {item: $item, place: $place}
    feedback: $state
    result:
      - {fail: $code, message: $message, facts: [$facts]}
